package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/server/placement"
	"github.com/orrery/orrery/internal/server/runner"
	"github.com/orrery/orrery/store"
)

// The placer looks at the leases roundsPerLease times in a lease's time. After news, which may be
// ahead of them, it takes hurriedRounds looks that are each hurriedPause apart.
const (
	roundsPerLease = 20
	hurriedRounds  = 10
	hurriedPause   = 50 * time.Millisecond
)

const waitingForHosts = "orrery: waiting for other hosts to give up their sectors"

// placer carries out this host's part of the plan. One goroutine at a time uses it, but for hurry.
type placer struct {
	*shared
	hurried atomic.Int32
	wake    chan struct{}
	cancel  context.CancelFunc
	running sync.WaitGroup

	// lease is the host's own, and has the value described.
	lease     *placement.Lease
	described []byte
	// others has the members that were last seen. settled means that they have had time to be heard.
	others  []placement.Member
	settled bool
	// free has since when each sector has had no lease.
	free map[string]time.Time
}

func (p *placer) hurry() {
	p.hurried.Store(hurriedRounds)
	server.Signal(p.wake)
}

// start returns when the sectors that the host could take at once have been loaded, or have failed to.
func (p *placer) start(ctx context.Context) error {
	if err := p.retry(ctx, p.register); err != nil {
		return fmt.Errorf("joining the cluster: %w", err)
	}
	// A copy looks for hosts after it has marked the store, so one of the two sees the other.
	if err := history.CheckWhole(ctx, p.store); err != nil {
		return err
	}
	var taken []*tenure
	err := p.retry(ctx, func() error { return p.list(ctx) })
	if err == nil && p.group.Manual {
		err = p.takeAll(ctx)
	} else if err == nil {
		err = p.retry(ctx, func() (err error) { taken, err = p.round(ctx); return err })
	}
	_ = awaitAll(ctx, taken)
	if err != nil || ctx.Err() != nil { // a sector's own failure is in its status
		return cmp.Or(err, ctx.Err())
	}
	p.settled = true
	running, cancel := context.WithCancel(p.group.Context)
	p.cancel = cancel
	p.running.Go(func() { p.run(running) })
	// Peers tell of their sectors. This finds one whose host has died before it could.
	p.running.Go(func() {
		for server.Sleep(running, p.store.LeaseTime()/2) {
			_ = p.list(running) // the next may do better
		}
	})
	// The other hosts get a moment to tell which sectors they have.
	unplaced := func(s runner.Status) bool { return s.State == runner.Unplaced }
	for n := 0; n < 20 && slices.ContainsFunc(p.Statuses(), unplaced); n++ {
		if !server.Sleep(ctx, hurriedPause) {
			return ctx.Err()
		}
	}
	return nil
}

// retry repeats f while it fails, for long enough to outlast an election.
func (p *placer) retry(ctx context.Context, f func() error) error {
	for deadline := time.Now().Add(p.store.LeaseTime()); ; {
		if err := f(); err == nil || errors.Is(err, store.ErrClosed) || time.Now().After(deadline) || !server.Sleep(ctx, hurriedPause) {
			return err
		}
	}
}

func awaitAll(ctx context.Context, tenures []*tenure) (err error) {
	for _, t := range tenures {
		err = errors.Join(err, t.await(ctx))
	}
	return err
}

// takeAll waits until the host has every sector. It has none while it waits, so two that both want
// them all do not wait for each other.
func (p *placer) takeAll(ctx context.Context) error {
	for told := false; ; told = true {
		_, holders, err := placement.ReadLeases(ctx, p.store)
		err = errors.Join(err, p.list(ctx))
		if err != nil {
			return err
		}
		maps.DeleteFunc(holders, func(_, id string) bool { return id == p.id })
		if len(holders) == 0 {
			var taken []*tenure
			for _, name := range p.Names() {
				t, _ := p.take(name, nil)
				taken = append(taken, t)
			}
			if err := awaitAll(ctx, taken); !errors.Is(err, store.ErrLeased) && !errors.Is(err, server.ErrNoSector) {
				return err
			}
			for _, t := range taken {
				t.giveUp()
			}
			p.holding.Wait()
		}
		if !told {
			p.group.Logger.Info(waitingForHosts)
		}
		if pause := p.store.LeaseTime() / roundsPerLease; !server.Sleep(ctx, pause/2+rand.N(pause)) {
			return ctx.Err()
		}
	}
}

func (p *placer) run(ctx context.Context) {
	for failing, reached := false, time.Now(); ; {
		pause := p.store.LeaseTime() / roundsPerLease
		if p.hurried.Load() > 0 {
			p.hurried.Add(-1)
			pause = min(pause, hurriedPause)
		}
		select {
		case <-time.After(pause):
		case <-p.wake:
		case <-ctx.Done():
			return
		}
		_, err := p.round(ctx)
		if logger := p.group.Logger; err != nil && !failing && ctx.Err() == nil {
			logger.Error("orrery: the leases cannot be reached, so no sector is taken", "error", err)
		} else if err == nil && failing {
			logger.Info("orrery: the leases can be reached again")
		}
		failing = err != nil
		if !failing {
			reached = time.Now()
		}
		// Players are sent to other hosts while this one has lost its leases and hears no peer.
		p.mu.RLock()
		cutOff := failing && time.Since(reached) > p.store.LeaseTime() && len(p.incoming) == 0
		p.mu.RUnlock()
		p.cutOff.Store(cutOff)
		if cutOff {
			p.players.Reconnect("the host is cut off from its cluster")
		}
	}
}

// register sees to it that the host has its own lease, with what it has to say of itself.
func (p *placer) register() (err error) {
	if p.lease != nil && p.lease.Context().Err() != nil {
		p.deregister()
	}
	value := p.describe()
	if p.lease == nil {
		p.lease, err = placement.Take(p.group.Context, p.store, placement.MemberPrefix+p.id, value)
	} else if !slices.Equal(value, p.described) {
		p.lease.Set(value)
	}
	p.described = value
	return err
}

// stop ends the rounds, and tells the others to count on this host no more.
func (p *placer) stop() {
	p.cancel()
	p.running.Wait()
	if p.lease != nil {
		p.lease.Set(p.describe())
	}
}

func (p *placer) deregister() {
	if p.lease != nil {
		p.lease.Drop()
		p.lease = nil
	}
}

// isJustMade reports whether a sector has been made on demand a moment ago. Whoever needed it is arriving, and a move
// would make it forget where their trees have come from before their clients have asked.
func (p *placer) isJustMade(t *tenure) bool {
	const settling = 3 * time.Second
	return time.Since(t.made) < settling && p.group.Game.Family(t.name) != nil
}

// round returns the tenures that it has begun.
func (p *placer) round(ctx context.Context) (taken []*tenure, err error) {
	var members []placement.Member
	var holders map[string]string
	err = p.register()
	if err == nil {
		members, holders, err = placement.ReadLeases(ctx, p.store)
	}
	if err == nil {
		p.others = slices.DeleteFunc(members, func(m placement.Member) bool { return m.ID == p.id })
	}
	p.connectAll(p.others)
	// A link that should have told of a key breaks in half a lease, and then its sectors count as unheard.
	p.directory.sweep(p.store.LeaseTime() * 3 / 4)
	if err != nil {
		return nil, err
	}

	// What the host knows of itself is newer than the leases, and a silent member may be dead.
	maps.DeleteFunc(holders, func(_, id string) bool { return id == p.id })
	p.mu.RLock()
	members = []placement.Member{p.self()}
	for _, m := range p.others {
		m.Excluded = m.Excluded || p.settled && p.incoming[m.ID] == nil
		members = append(members, m)
	}
	tenures, names := maps.Clone(p.tenures), slices.Collect(maps.Keys(p.holders))
	p.mu.RUnlock()
	for name := range tenures {
		holders[name] = p.id
	}
	plan, free := placement.Plan(members, names, holders), map[string]time.Time{}
	for _, name := range names {
		if t := tenures[name]; t != nil && plan[name] != p.id {
			// One that cannot commit could not make its last checkpoint either.
			if r := p.group.Find(name); (r == nil || r.Status().State != runner.Stalled) && !p.isJustMade(t) {
				t.giveUp()
			}
		} else if holders[name] == "" {
			free[name] = cmp.Or(p.free[name], time.Now())
		}
	}
	p.free = free
	for name, since := range free {
		// The one that should have taken it may be failing, or see other leases.
		overdue := time.Since(since) > p.store.LeaseTime()/4
		if (plan[name] == p.id || plan[name] == "" || overdue) && p.mayTry(name) {
			t, _ := p.take(name, nil)
			taken = append(taken, t)
		}
	}
	return taken, nil
}
