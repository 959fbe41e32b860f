package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/placement"
	"github.com/orrery/orrery/internal/server/runner"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/store"
)

// tenure is one period in which this host holds a sector: from taking its lease to dropping that.
type tenure struct {
	shared *shared
	name   string
	// seed is nil unless the sector may be new.
	seed   func(*ecs.World) error
	holder *holder
	// made is when the tenure began, if it had a seed then.
	made time.Time
	// ending is closed by giveUp.
	ending chan struct{}
	giveUp func()
	// ready is closed once the sector runs, or err says why it does not.
	ready chan struct{}
	err   error
	// unfinished is why the sector could not make its last checkpoint.
	unfinished error
	// whole means that the sector has run, and ended with all its records known.
	whole bool
	// removed means that its log is gone.
	removed atomic.Bool
}

// take begins a tenure, unless there is one. With a seed, the sector need not exist.
func (c *shared) take(name string, seed func(*ecs.World) error) (t *tenure, begun bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.tenures[name]; t != nil {
		return t, false
	}
	t = &tenure{shared: c, name: name, seed: seed, ending: make(chan struct{}), ready: make(chan struct{})}
	if seed != nil {
		t.made = time.Now()
	}
	t.giveUp = sync.OnceFunc(func() { close(t.ending) })
	if c.left {
		t.err = server.ErrClosed
		close(t.ready)
		return t, true
	}
	c.tenures[name] = t
	c.holding.Go(t.hold)
	return t, true
}

func (t *tenure) await(ctx context.Context) error {
	select {
	case <-t.ready:
		return t.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// LeaseTime implements runner.Tenure.
func (t *tenure) LeaseTime() time.Duration { return t.shared.store.LeaseTime() }

// hold is the tenure's goroutine.
func (t *tenure) hold() {
	c, g := t.shared, t.shared.group
	var lease *placement.Lease
	t.err = server.ErrExited // unless it is overwritten
	defer func() {
		if lease != nil {
			lease.Drop()
		}
		if t.err != nil && t.seed == nil && !t.removed.Load() {
			c.noteFailure(t.name, t.err)
		}
		c.announceEnded(t)
		if t.err != nil {
			close(t.ready)
		}
	}()
	lease, err := placement.Take(g.Context, c.store, placement.SectorPrefix+t.name, []byte(c.id))
	if err != nil {
		t.err = server.Unavailable(t.name, err)
		return
	}
	ctx, cancel := context.WithCancel(lease.Context())
	defer cancel()
	r := g.New(t.name, &runner.Lifetime{Context: ctx, Closing: t.ending}, t, t.seed)
	defer r.ForgetHistory()
	t.holder = &holder{epoch: 1, id: c.id, keys: map[string]sector.Place{}}
	t.err = t.recover(r)
	if t.err != nil {
		return
	}
	t.seed = nil
	t.holder.epoch += r.Incarnation() << handoff.IncarnationShift
	c.announceRunning(t, r)
	r.Resume()
	close(t.ready)

	select {
	case <-t.ending:
	case <-ctx.Done():
		if g.Context.Err() == nil {
			r.Log(slog.LevelError, "a sector is dropped", "error", context.Cause(ctx))
		}
	}
	t.giveUp()
	g.Remove(r)
	r.Close()
	limit, release := server.Outlast(ctx, server.WindDown/2)
	defer release()
	r.AwaitEnd(limit)
	t.unfinished = r.Status().Err
	t.whole = t.unfinished == nil
	if t.whole {
		r.NoteUptime(ctx)
	}
	if r.Abandoned() {
		r.Log(slog.LevelError, "a sector is given up without its last checkpoint", "error", t.unfinished)
		c.reconnectPlayers()
	}
}

// recover is runner.Runner.Recover, for only so many sectors at a time.
func (t *tenure) recover(r *runner.Runner) error {
	select {
	case t.shared.loading <- struct{}{}:
		defer func() { <-t.shared.loading }()
		return r.Recover()
	case <-t.ending:
		return server.Unavailable(t.name, runner.ErrMoving)
	}
}

// add has the host with the sector's lease seed it, should several add it at once.
func (c *shared) add(ctx context.Context, name string, seed func(*ecs.World) error) error {
	if seed == nil {
		seed = func(*ecs.World) error { return nil }
	}
	for told := false; ; told = true {
		if exists, err := c.discover(ctx, name); err != nil || exists && !c.group.Manual {
			return err
		}
		t, begun := c.take(name, seed)
		switch err := t.await(ctx); {
		case err == nil, begun && !errors.Is(err, store.ErrLeased) && !errors.Is(err, store.ErrConflict):
			return err
		case !server.Sleep(ctx, hurriedPause):
			return ctx.Err()
		case !told && c.group.Manual:
			c.group.Logger.Info(waitingForHosts)
		}
	}
}

// Claim makes a sector this host's, unless its types are newer, and returns its state after that.
func (t *tenure) Claim(r *runner.Runner, state *record.State) (*record.State, error) {
	c := t.shared
	if state.Sequence == 0 && t.seed != nil {
		return state, nil // its first record does for a claim
	}
	if state.Sequence == 0 {
		t.removed.Store(true)
		return nil, server.NoSector(t.name)
	}
	ctx, cancel := context.WithTimeout(r.Context, c.store.LeaseTime())
	defer cancel()
	epoch, err := c.claimant.Claim(ctx, c.group.Log(t.name), state, func(rec *record.Record) error { return r.AppendClaim(ctx, rec) })
	if err != nil {
		return nil, fmt.Errorf("sector %q: %w", t.name, err)
	}
	t.holder.epoch = epoch
	if state.Sequence == epoch {
		return state, nil
	}
	// Another host has written meanwhile, perhaps a checkpoint.
	state, err = r.Latest()
	if err != nil {
		return nil, err
	}
	return state, t.CheckOwner(state)
}

// CheckOwner implements runner.Tenure.
func (t *tenure) CheckOwner(state *record.State) error {
	return t.shared.claimant.CheckOwner(t.name, state)
}

// Stamp implements runner.Tenure.
func (t *tenure) Stamp(ledger *record.Ledger) { t.shared.claimant.Stamp(ledger) }

// KeysMoved tells the directory of every host where some of a sector's keys are.
func (t *tenure) KeysMoved(places map[string]sector.Place) {
	c := t.shared
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.moveKeys(t.name, t.holder, places) && len(c.outgoing) > 0 {
		c.broadcastLocked(appendPlaces(newsAbout(newsKeys, t.name), places))
	}
}

// failure is why this host could not run a sector. It may try again at retry, if no other host has,
// and the plan gives the sector to others before avoidUntil. Each failure doubles both waits.
type failure struct {
	err               error
	count             int
	retry, avoidUntil time.Time
}

// The first wait is shortestPause.
const shortestPause, longestPause = 100 * time.Millisecond, 30 * time.Second

// maxDoublings brings the first wait to longestPause, and is also how many there are at once for a
// sector that the program's types cannot take.
const maxDoublings = 9

// incompatible reports whether an error means that this program will not load a sector as it is.
func incompatible(err error) bool {
	causes := []error{save.ErrNewer, save.ErrMismatch, ecs.ErrUnknown, game.ErrUndeclared}
	return runner.IsLoadError(err) && slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// EndsOn ends the tenure if a failure of its sector calls for another host, and reports whether it has.
func (t *tenure) EndsOn(cause error) bool {
	if !runner.IsLoadError(cause) && !errors.Is(cause, store.ErrConflict) {
		return false
	}
	t.shared.noteFailure(t.name, cause)
	t.giveUp()
	return true
}

// noteFailure puts off the next attempt at a sector that this host has failed to run.
func (c *shared) noteFailure(name string, cause error) {
	if errors.Is(cause, store.ErrLeased) || errors.Is(cause, runner.ErrMoving) || c.group.Context.Err() != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	doublings, now := min(c.failures[name].count, maxDoublings), time.Now()
	if incompatible(cause) {
		doublings = maxDoublings
	}
	f := failure{err: cause, count: c.failures[name].count + 1, retry: now.Add(min(shortestPause<<doublings, longestPause))}
	if runner.IsLoadError(cause) {
		f.avoidUntil = now.Add(c.store.LeaseTime() << doublings)
	}
	c.failures[name] = f
	c.group.Logger.Error("orrery: a sector cannot be run here", "sector", name, "error", cause)
}

func (c *shared) mayTry(name string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return time.Now().After(c.failures[name].retry)
}
