package runner

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/claim"
	"github.com/orrery/orrery/internal/server/history"
)

// A recovery has two halves. The first, Runner.read, finds out whether the program can take every sector, and stores
// no world. Only then does the second, driver.commitLoad, store each loaded sector whose types have changed.

// unloadedKey is in the ledger of a sector that has been unloaded, so that it stays so at the next start.
const unloadedKey = "unloaded"

// driverKeys are the keys of a ledger whose changes call for no checkpoint.
var driverKeys = []string{record.KeptKey, history.RetentionKey, claim.OwnerKey, claim.ReleaseKey}

// loadError is a failure to load or seed a sector.
type loadError struct{ error }

func (e *loadError) Unwrap() error { return e.error }

// IsLoadError reports whether a sector has failed before it could run.
func IsLoadError(err error) bool {
	_, is := errors.AsType[*loadError](err)
	return is
}

// StartingAtOnce is how many sectors are recovered at a time, so that their commits group.
const StartingAtOnce = 32

// Recover loads some runners that are new, adds them to the group and runs them. If one fails, or ctx ends, it
// cancels the group. No rule has then run.
func (g *Group) Recover(ctx context.Context, runners []*Runner) error {
	for _, r := range runners {
		r.exists.Store(true)
		g.Insert(r)
		g.List(r.Name)
	}
	stop := context.AfterFunc(ctx, g.Cancel)
	limit, release := server.Outlast(ctx, server.WindDown)
	defer release()
	err := server.Within(limit, math.MaxInt64, "recovering the sectors", func() error { return g.recoverAll(runners) })
	if !stop() {
		return context.Cause(ctx)
	}
	if err != nil {
		return err
	}
	for _, r := range runners {
		r.Resume()
	}
	return nil
}

func (g *Group) recoverAll(runners []*Runner) error {
	failures := make([]error, len(runners))
	var reading errgroup.Group
	reading.SetLimit(StartingAtOnce)
	for n, r := range runners {
		reading.Go(func() error {
			failures[n] = r.read()
			return nil
		})
	}
	_ = reading.Wait() // every failure is reported, not only the first
	err := errors.Join(failures...)
	if err == nil {
		err = server.InParallel(g.Context, len(runners), func(_ context.Context, n int) error { return runners[n].recovered.commitLoad() })
	}
	if err == nil && g.Context.Err() == nil {
		g.keepBudget(g.Context)
		return nil
	}
	g.Cancel()
	for _, r := range runners {
		if d := r.recovered; d != nil {
			d.writer.wait()
			d.background.Wait()
		}
	}
	return err
}

// Recover is both halves of a recovery for one runner, or seeds its sector and waits for the first record. The
// caller then adds it to the group, and calls Resume.
func (r *Runner) Recover() error {
	err := r.read()
	if err == nil {
		err = r.recovered.commitLoad()
	}
	if err != nil {
		return &loadError{err}
	}
	if d := r.recovered; d != nil {
		d.writer.wait()
		err = d.writer.failure()
	} else {
		r.group.keepBudget(r.Context)
	}
	r.exists.Store(err == nil)
	return err
}

// read is the first half of a recovery. It sets recovered, unless the sector stays unloaded.
func (r *Runner) read() error {
	state, err := r.Latest()
	if err == nil {
		state, err = r.tenure.Claim(r, state)
	}
	if err != nil {
		return err
	}
	r.setDurable(state.Sequence)
	needed, err := r.readSummary(state)
	if err == nil && !needed {
		err = sector.CheckLoadable(r.machineConfig(nil), state, sector.Time{Wall: time.Now()})
	}
	if err != nil {
		return fmt.Errorf("sector %q: %w", r.Name, err)
	}
	if needed {
		r.recovered, err = r.build(state)
	}
	return err
}

// readSummary takes in what the host must know of a sector even if that stays unloaded, and reports whether it
// is to be loaded at once.
func (r *Runner) readSummary(state *record.State) (needed bool, err error) {
	summary, err := sector.Summarize(r.Name, state)
	if err != nil || state.Sequence == 0 {
		return true, err
	}
	r.clock = r.group.timing.resumeClock(r, summary, state.At)
	r.tenure.KeysMoved(summary.Keys)
	r.resumeLife(summary)
	r.dozing = bytes.Equal(state.Ledger.Get(unloadedKey), []byte{unloadedIdle})
	hasTimers := !summary.NextTimer.IsZero()
	if hasTimers {
		r.alarm = sector.Earliest(summary.NextTimer, r.clock.StampDue(state.At))
	}
	// A lead that is not stored would be found afresh at each start, and the timers would lose that time.
	newLead := r.clock.Lead != summary.Clock.Lead
	return summary.Unsettled || newLead && hasTimers || state.Ledger.Get(unloadedKey) == nil, nil
}

// load returns the sector as its log has it, or seeds it if that is empty.
func (r *Runner) load() (d *driver, err error) {
	d, r.recovered = r.recovered, nil
	if d != nil {
		return d, nil
	}
	state, err := r.Latest()
	if err == nil && state.Sequence == 0 && r.exists.Load() {
		err = ErrRemoved
	}
	if err == nil {
		err = r.tenure.CheckOwner(state)
	}
	if err == nil {
		err = r.confirmKeys(state)
	}
	if err == nil {
		d, err = r.build(state)
	}
	if err == nil {
		err = d.commitLoad()
	}
	if err != nil {
		return nil, &loadError{err}
	}
	return d, nil
}

// confirmKeys tells the directory where the log has the unconfirmed keys.
func (r *Runner) confirmKeys(state *record.State) error {
	if r.unconfirmedKeys == nil {
		return nil
	}
	summary, err := sector.Summarize(r.Name, state)
	if err != nil {
		return err
	}
	for key := range r.unconfirmedKeys {
		r.unconfirmedKeys[key] = summary.Keys[key]
	}
	r.tenure.KeysMoved(r.unconfirmedKeys)
	r.unconfirmedKeys = nil
	return nil
}

func (r *Runner) machineConfig(plan func(*sector.Watch) sector.Frame) *sector.Config {
	g := r.group
	return &sector.Config{
		Name: r.Name, Game: g.Game, Clock: r.clock, Limits: g.Limits, Memory: &r.memory, Peers: g.Router, Monitor: r, Entropy: rand.Reader,
		Lockstep:   g.timing.isLockstep(),
		Activities: &r.watchdog.sector.activities, Plan: plan, ListEvents: g.OnEvent != nil, DriverKeys: driverKeys,
		ReadBlob: r.readBlob, Sectors: g.Router.Names,
		ShareTypes: func(table *record.Table) { g.tables.Keep(r.Name, table) },
		Listings:   &g.Listings,
		NewRecord:  func() *record.Builder { return g.builders.Get().(*record.Builder) },
	}
}

func (r *Runner) build(state *record.State) (d *driver, err error) {
	d = &driver{runner: r, writer: writer{runner: r}}
	r.changeStored(func(stored *storedHistory) {
		d.checkpoints.retention, d.checkpoints.logged = stored.Retention, stored.Newest().Logged+stored.tail
	})
	if state.Sequence == 0 {
		err = d.seed()
	} else {
		err = d.restore(state)
	}
	if err != nil {
		return nil, fmt.Errorf("sector %q: %w", r.Name, err)
	}
	return d, nil
}

// seed makes a new sector, and starts to write its first record.
func (d *driver) seed() (err error) {
	r := d.runner
	r.clock = r.group.timing.newClock()
	var random [32]byte
	if r.group.RandomSeed != 0 {
		random = sha256.Sum256(fmt.Appendf(nil, "%d %s", r.group.RandomSeed, r.Name))
	} else {
		_, _ = rand.Read(random[:]) // it cannot fail
	}
	d.catchUp()
	config := r.machineConfig(d.planFrame)
	if err := r.beginLife(config); err != nil {
		return err
	}
	d.machine, err = sector.Seed(config, d.now, &random, r.seed)
	if err != nil {
		return err
	}
	d.checkpoints.last = d.now.Game
	r.tenure.Stamp(d.machine.Ledger())
	d.seal()
	return d.failure
}

// restore builds the world. If that calls for a checkpoint, it starts to encode the one that commitLoad will store.
func (d *driver) restore(state *record.State) (err error) {
	r := d.runner
	state.Checkpoint = d.checkpoints.retention.Newest().Ref
	d.catchUp()
	var first *sector.Checkpoint
	config := r.machineConfig(d.planFrame)
	// In a full store, only a checkpoint may make room for the next record.
	config.CheckpointAtLoad = r.group.archive.wasFull.Load()
	d.machine, first, err = sector.Load(config, state, d.now)
	if err != nil {
		return err
	}
	if first != nil {
		d.encodeCheckpoint(first, func(written) error { return nil })
	} else {
		d.checkpoints.resume(state, d.now.Game)
	}
	reason := state.Ledger.Get(unloadedKey)
	d.wasUnloaded = len(reason) > 0
	if d.wasUnloaded {
		d.idle.reason = reason[0]
		state.Ledger.Put(unloadedKey, nil)
	}
	r.tenure.Stamp(state.Ledger)
	return nil
}

// commitLoad stores the checkpoint that was taken as the sector was loaded, if any, and has the next record name
// it. It does nothing for a sector that has just been seeded, or for one that stays unloaded, whose driver is nil.
func (d *driver) commitLoad() error {
	if d == nil || !d.lastRecord.IsZero() {
		return nil
	}
	if d.checkpoints.writing == nil {
		d.runner.changeStored(func(stored *storedHistory) {
			d.checkpoints.retention = stored.catchUp(d.checkpoints.retention)
			d.runner.uptime() // which counts from its first reading
		})
		// There is a record all the same, so that no append of an earlier run can land after this one has begun.
		d.postRetention()
		return nil
	}
	w := <-d.checkpoints.writing
	d.checkpoints.writing = nil
	if w.err == nil {
		w.err = d.runner.putCheckpoint(w)
	}
	err := d.checkpointWritten(w, true)
	if err != nil || d.failure != nil {
		return fmt.Errorf("sector %q: %w", d.runner.Name, errors.Join(err, d.failure))
	}
	// The reserve has room for the record that names the checkpoint, and perhaps not for a tick's changes too.
	if d.runner.group.archive.wasFull.Load() {
		d.seal()
	}
	return nil
}
