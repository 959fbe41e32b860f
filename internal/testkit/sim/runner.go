package sim

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/server/reserve"
	"github.com/orrery/orrery/store"
)

var errCrashed = errors.New("its host has crashed")

// runner is one host's tenure of one sector: from before its claim until it has handed that over or lost it. It has
// one driver after another. It implements sector.Monitor.
type runner struct {
	// plans gathers what the checks must know of each frame, while its driver seals.
	plans *[]plan
	*sim
	host *host
	// name is the sector's, and label is for the trace.
	name, label string
	// claimed is the number of the record with which it has claimed the log, or 0.
	claimed uint64
	// removals is the store's count for its name as it began. invitation is the offer for which it makes an instance.
	removals    int
	invitation  *handoff.Message
	incarnation uint64
	clock       sector.Clock
	memory      sector.Memory
	// keys is the sector's part of the directory.
	keys map[string]sector.Place
	// retention is what the sector durably keeps, and listedFirst the first checkpoint that its ledger lists.
	retention   history.Retention
	listedFirst uint64

	// driver is nil while the sector is being claimed, is unloaded, or waits to be reloaded.
	driver            *driver
	unloaded, leaving bool
	// ended is set once it does nothing more. failure then says why, unless it has handed the sector over.
	ended   bool
	failure error
	// panics counts the machines that have failed.
	panics int
	// Before frozenUntil its appends do not reach the store.
	frozenUntil time.Duration
}

// take begins a tenure and returns it, unless the host has one.
func (h *host) take(name string) *runner {
	if h.stopping || h.runners[name] != nil {
		return nil
	}
	r := &runner{sim: h.sim, host: h, name: name, label: name + "@" + h.ID, removals: h.store.removals[name]}
	h.runners[name] = r
	state := r.latest()
	r.later(h.upTo(2*h.store.latency), func() {
		if err := r.claim(state); err != nil {
			r.end(err)
		}
	})
	return r
}

// later is after for something that only a runner which has not ended does.
func (r *runner) later(delay time.Duration, do func()) {
	r.after(delay, func() {
		if !r.ended {
			do()
		}
	})
}

func (r *runner) log() *history.Log { return &history.Log{Store: r.store, Sector: r.name} }

// latest reads the sector's state and its retention from the store.
func (r *runner) latest() *record.State {
	ctx, log := context.Background(), r.log()
	state, err := log.Latest(ctx)
	r.must(SoundLog, err)
	r.retention, r.listedFirst, err = log.Retention(ctx, state)
	r.must(SoundLog, err)
	return state
}

// claim takes the log, from a state that may be out of date by now, and loads the sector.
func (r *runner) claim(state *record.State) error {
	if r.isOutlived() {
		return errRemoved
	}
	if state.Sequence == 0 {
		r.clock = sector.Clock{Live: true}
		return r.seed()
	}
	ctx := reserve.Allow(context.Background())
	number, err := r.host.Claim(ctx, r.log(), state, func(rec *record.Record) error {
		w := &write{author: r, sequence: rec.Sequence, data: rec.Encode(), isClaim: true}
		err := r.store.append(ctx, w)
		if errors.Is(err, errStore) {
			err = r.store.append(ctx, w)
		}
		return err
	})
	if errors.Is(err, change.ErrNewer) {
		r.reach("a claim by an older release")
	}
	if err != nil {
		return err
	}
	if state.Sequence != number {
		r.reach("a claim that has had to be repeated")
		state = r.latest()
	}
	r.announce(number)
	summary, err := sector.Summarize(r.name, state)
	r.must(Recovery, err)
	if summary.Listing != nil {
		r.sendListing(r.name, summary.Listing)
	}
	r.clock = summary.Clock.Resume(state.At, r.host.time(), !summary.NextTimer.IsZero())
	return r.load(state)
}

// announce tells the cluster that the runner has claimed the log with a record.
func (r *runner) announce(claimed uint64) {
	r.trace("%s has claimed the log with record %d", r.label, claimed)
	r.claimed = claimed
	if last := r.cluster.holders[r.name]; !r.isOutlived() && (last == nil || last.isOutlived() || last.claimed < claimed) {
		r.cluster.holders[r.name] = r
	}
}

func (r *runner) reload() {
	r.unloaded = false
	if r.isOutlived() {
		r.end(errRemoved)
	} else if err := r.load(r.latest()); err != nil {
		r.end(err)
	}
}

// stopped is told when the driver has ended, and why if that has failed.
func (r *runner) stopped(cause error) {
	machine := r.driver.machine
	r.driver = nil
	switch {
	case cause == nil && r.leaving:
		r.end(nil)
	case cause == nil:
		r.trace("%s is unloaded", r.label)
		r.unloaded = true
		wait := stormTime - r.now
		if due := machine.NextDue(); !due.IsZero() {
			wait = min(wait, due.Sub(r.time().Game))
		}
		r.later(max(wait, 0), r.wake)
	case errors.Is(cause, store.ErrConflict):
		r.reach("a deposed host's append")
		r.end(cause)
	case r.claimed == 0:
		r.end(cause)
	default:
		r.later(r.upTo(200*time.Millisecond), r.reload)
	}
}

func (r *runner) wake() {
	if r.unloaded {
		r.reload()
	}
}

func (r *runner) end(cause error) {
	r.trace("%s ends: %v", r.label, cause)
	r.ended, r.failure, r.driver = true, cause, nil
	for _, c := range r.clients {
		if open := c.connections[r.name]; open != nil && open.runner == r {
			open.close()
		}
	}
	delete(r.host.runners, r.name)
	r.host.exitIfDone()
}

func (r *runner) unload() {
	if r.driver != nil {
		r.driver.close()
	}
}

// handOver ends the tenure cleanly. A sector that is not loaded does so after its next load.
func (r *runner) handOver() {
	r.leaving = true
	if r.unloaded {
		r.end(nil)
	} else {
		r.unload()
	}
}

// post gives the sector an input, and reports whether it has taken that.
func (r *runner) post(input sector.Input) bool {
	if !r.ended {
		r.wake()
	}
	return r.driver != nil && r.driver.serve(input)
}

func (r *runner) edit(what string, f func(*ecs.World)) {
	r.trace("%s is given %s", r.label, what)
	r.post(&sector.Edit{Func: func(w *ecs.World) error {
		f(w)
		return nil
	}})
}

func (r *runner) time() sector.Time {
	return sector.Time{Game: r.host.time().Add(r.clock.Lead), Wall: r.host.wall()}
}

func (r *runner) config() *sector.Config {
	return &sector.Config{
		Name: r.name, Game: r.host.program.server, Clock: r.clock, Limits: r.cluster.limits, Memory: &r.memory,
		Peers: r.scenario, Monitor: r, Entropy: r, Plan: r.planFrame, Listings: &r.host.listings,
		Sectors:  func() []string { return slices.Sorted(maps.Keys(r.store.last)) },
		ReadBlob: func(name string) ([]byte, error) { return r.store.Checkpoint(context.Background(), r.name, name) },
	}
}

// planFrame holds frames back when the machine seals in the midst of an input, as the checks cannot see its world then.
// As in a host, the last frame of a player who is being removed is never held back.
func (r *runner) planFrame(w *sector.Watch) sector.Frame {
	if r.plans == nil {
		return w.Plan(!w.IsLast())
	}
	p := w.Watcher.(*watch).plan(w)
	*r.plans = append(*r.plans, p)
	return w.Plan(p.paused)
}

// Read gives random bytes.
func (r *runner) Read(bytes []byte) (int, error) {
	for n := range bytes {
		bytes[n] = byte(r.random.Uint32())
	}
	return len(bytes), nil
}

func (r *runner) Warn(what string, err error) {
	r.trace("%s warns that %s: %v", r.label, what, firstLine{err})
}

func (r *runner) ShowFaults(faults sector.Faults) {
	if len(faults.Aside) > 0 {
		r.reach("an entity that is set aside")
	}
}

func (*runner) Log(slog.Level, string, ...any) {}
func (*runner) CountCommand(game.Status)       {}
func (*runner) CountHandoff(byte)              {}
func (*runner) CountPanic(string)              {}
