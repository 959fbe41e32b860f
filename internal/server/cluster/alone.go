package cluster

import (
	"context"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/server/runner"
)

// alone is a cluster of one host, which has every sector for as long as it runs.
type alone struct{ *base }

func (a alone) newRunner(name string, seed func(*ecs.World) error) *runner.Runner {
	return a.group.New(name, &a.group.Lifetime, &soleTenure{a.base, name}, seed)
}

func (a alone) start(ctx context.Context) error {
	names, err := history.Sectors(ctx, a.group.Store)
	if err != nil {
		return err
	}
	var runners []*runner.Runner
	for _, name := range names {
		runners = append(runners, a.newRunner(name, nil))
	}
	return a.group.Recover(ctx, runners)
}

func (a alone) add(ctx context.Context, name string, seed func(*ecs.World) error) error {
	if a.group.Find(name) != nil {
		return nil
	}
	return a.group.Insert(a.newRunner(name, seed)).Load(ctx)
}

func (a alone) Names() (names []string) {
	for _, r := range a.group.All() {
		names = append(names, r.Name)
	}
	return names
}

func (a alone) Statuses() (all []runner.Status) {
	for _, r := range a.group.All() {
		all = append(all, r.Status())
	}
	return all
}

func (alone) absence(name string) error { return server.NoSector(name) }

// The rest is about other hosts, and there are none.

func (alone) leave(context.Context) error                    { return nil }
func (alone) disconnect(context.Context) error               { return nil }
func (alone) discover(context.Context, string) (bool, error) { return false, nil }
func (alone) holdsAll() error                                { return nil }
func (alone) missesKeys() bool                               { return false }
func (alone) Poll() <-chan time.Time                         { return nil }
func (alone) CutOff() bool                                   { return false }
func (alone) mail(handoff.Message)                           {}
func (alone) motion(sector.Motion)                           {}
func (alone) Broadcast(byte, string, []byte)                 {}

// soleTenure is the runner.Tenure of a sector that no other host can have.
type soleTenure struct {
	*base
	name string
}

func (t *soleTenure) KeysMoved(places map[string]sector.Place) { t.directory.update(t.name, places) }

func (*soleTenure) Claim(_ *runner.Runner, state *record.State) (*record.State, error) {
	return state, nil
}
func (*soleTenure) CheckOwner(*record.State) error { return nil }
func (*soleTenure) Stamp(*record.Ledger)           {}
func (*soleTenure) LeaseTime() time.Duration       { return 0 }
func (*soleTenure) EndsOn(error) bool              { return false }
