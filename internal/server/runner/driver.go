package runner

import (
	"cmp"
	"log/slog"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/schedule"
)

// So much may wait behind an unfinished commit: acknowledgements and messages, and bytes of the next record.
const maxWaiters, maxUnsealed = 1 << 16, 32 << 20

// driver runs a sector's machine from its load until it is unloaded or closed. Only the sector's goroutine uses
// it. If anything goes wrong it is thrown away whole, with all that it has not committed.
type driver struct {
	runner  *Runner
	machine *sector.Machine
	// now is the time of the machine's next inputs.
	now sector.Time
	// failure is the first of the machine's or the store's. The machine gets no input after it.
	failure error
	// unloaded is set when it has been asked to unload, and is told the outcome.
	unloaded func(error)
	// removing means that it has closed, and is removed in place of that.
	removing bool

	writer writer
	// waiters wait for the batch that is being filled.
	waiters []func(error)
	// ticks counts the ticks, and rounds of timers, since the writer was last idle.
	ticks int
	// lastRecord is when a record was last sealed, and durable the last that the machine knows to be durable.
	lastRecord  time.Time
	durable     uint64
	grouping    grouping
	checkpoints checkpoints
	// background counts the goroutines that use the store.
	background sync.WaitGroup

	nextTick time.Time // zero while there is nothing to tick
	// jobTime is how much longer jobs may keep a tick that is due waiting.
	jobTime   time.Duration
	snapshots snapshots
	// heldMail has what the batches since the last round of a manual host would have sent.
	heldMail []handoff.Message
	// heldMotion is the same for motion mail.
	heldMotion []sector.Motion
	// spare takes turns with the contents of the inbox.
	spare *delivery
	// roundUnsealed means that the batch which is being filled has such a round.
	roundUnsealed bool
	// wasUnloaded means that its log said so. unloadAt is when a provisional load is over, and otherwise zero.
	wasUnloaded bool
	unloadAt    time.Time
	idle        idleness

	systemClocks map[*schedule.System]systemClock
}

// fail ends the driver at the next turn of its loop, if there is an error.
func (d *driver) fail(err error) { d.failure = cmp.Or(d.failure, err) }

// catchUp moves the game's time on.
func (d *driver) catchUp() { d.now = sector.Time{Game: d.runner.now(), Wall: time.Now()} }

// step gives the machine an input, and the writer whatever that has sealed.
func (d *driver) step(input sector.Input) {
	if d.failure != nil {
		return
	}
	defer func() { // even if the game's code ends the goroutine
		for _, b := range d.machine.TakeBatches() {
			d.write(b)
		}
	}()
	d.fail(d.machine.Step(d.now, input))
	if mail := d.machine.TakeMotion(); mail != nil {
		d.runner.group.timing.sendMotion(d, mail)
	}
}

// whenDurable has f called, on any goroutine, once all that has happened so far is durable, or with the reason
// why it may not be. Such calls come in order.
func (d *driver) whenDurable(f func(error)) { d.waiters = append(d.waiters, f) }

// seal hands all that has happened to the writer.
func (d *driver) seal() {
	d.runner.mu.Lock()
	durable := d.runner.durable
	d.runner.mu.Unlock()
	if durable > d.durable {
		d.durable = durable
		d.step(sector.Durable(durable))
	}
	d.snapshots.beginPlan()
	d.step(sector.Seal{})
}

func (d *driver) write(b sector.Batch) {
	d.runner.group.timing.holdMail(d, &b)
	now := time.Now()
	onBeat := isDue(d.grouping.until, now) && len(b.Answers) == 0 && !d.isAttended(now)
	d.roundUnsealed, d.grouping.until = false, time.Time{}
	// A checkpoint seals behind an unfinished commit, which gives no leave to run further ahead.
	if d.writer.idle() {
		d.ticks = 0
	}
	if b.IsEmpty() && len(d.waiters) == 0 {
		return
	}
	next := &batch{Batch: b, waiters: d.waiters, sealed: now, patient: onBeat}
	d.waiters = nil
	if b.Record != nil {
		d.lastRecord = next.sealed
		next.urgent = d.checkpoints.countRecord(&b)
	}
	d.writer.push(next)
}

// flush waits until all that has happened is durable.
func (d *driver) flush() {
	d.seal()
	d.writer.wait()
	d.fail(d.writer.failure())
}

// saturated reports whether the world has run as far ahead of its log as it may.
func (d *driver) saturated() bool {
	bytes, deliveries, answers := d.machine.Unsealed()
	if d.ticks >= d.runner.group.RunAhead || len(d.waiters)+deliveries >= maxWaiters {
		return true
	}
	return (answers >= maxWaiters || bytes >= maxUnsealed) && !d.writer.idle()
}

// run serves the sector until it is unloaded or closed, or fails.
func (d *driver) run() error {
	worker := &d.runner.watchdog.sector
	exited := server.ErrExited
	defer func() {
		d.fail(exited)
		d.end()
	}()
	d.fail(persist.Protect(func() error {
		alarm := time.NewTimer(time.Hour)
		defer alarm.Stop()
		d.beginIdleness()
		d.beginProvisional()
		d.openInbox()
		d.step(sector.Start{})
		worker.loadingOrClosing.Store(false)
		for last := false; !last && d.failure == nil && d.unloaded == nil; {
			worker.start()
			if d.saturated() {
				d.writer.wait()
				d.seal()
			}
			last = d.serveJobs()
			if !last && d.unloaded == nil {
				d.turn(alarm)
			}
		}
		worker.loadingOrClosing.Store(true)
		worker.start()
		d.finish()
		return nil
	}))
	exited = nil
	return d.failure
}

// turn does what is due, and waits for more.
func (d *driver) turn(alarm *time.Timer) {
	r := d.runner
	r.watchdog.sector.start()
	r.group.timing.runDue(d)
	if d.unloaded != nil {
		return
	}
	d.step(sector.ReviewWatches{})
	d.checkpointIfDue()
	if d.writer.idle() && !d.holdsRecord() {
		d.seal()
	}
	d.fail(d.writer.failure())
	if d.failure != nil {
		return
	}
	alarm.Reset(r.group.timing.untilDue(d))
	r.watchdog.sector.stop()
	select {
	case <-r.wake:
	case <-alarm.C:
	}
}

// runTimed does the work that the sector's own time has brought due.
func (d *driver) runTimed() {
	d.fireTimers()
	if isDue(d.machine.NextDue(), d.now.Game) {
		d.step(sector.Maintain{})
	}
}

// tendGhosts does for a cell what its ticks would, if it has had none.
func (d *driver) tendGhosts() {
	if isDue(d.machine.GhostsDue(), d.now.Game) {
		d.step(sector.TendGhosts{})
	}
}

// isDue reports whether a time is not zero, and has come.
func isDue(at, now time.Time) bool { return !at.IsZero() && !at.After(now) }

// fireTimers emits the events that are due. What a sector that is closing leaves is taken up after its next load.
func (d *driver) fireTimers() {
	d.keepIfDue()
	if !isDue(d.machine.NextTimer(), d.now.Game) {
		return
	}
	d.ticks++
	d.idle.busy = d.now.Game
	for d.failure == nil {
		var timers sector.FireTimers
		d.step(&timers)
		if !timers.More {
			return
		}
		d.writer.wait()
		d.seal()
		d.fail(d.writer.failure())
		if server.IsClosed(d.runner.Closing) {
			return
		}
	}
}

// tick runs the systems, and reports whether it has. With unlessIdle it does not if they have nothing to do.
func (d *driver) tick(unlessIdle bool) bool {
	started := time.Now()
	tick := sector.Tick{Delta: d.runner.group.Interval, UnlessIdle: unlessIdle, AskIdle: d.idle.unloadAfter > 0}
	d.step(&tick)
	d.measureInputs()
	d.noteTick(&tick)
	if !tick.Skipped {
		d.ticks++
		d.checkpoints.stale = true
		d.measureTick(started)
	}
	return !tick.Skipped
}

// end waits for what was sealed, and answers whoever waits for the rest. Players may come back to the next
// driver, and the jobs that have not run stay in the queue for it.
func (d *driver) end() {
	r := d.runner
	r.inbox.Store(nil)
	d.writer.wait()
	d.background.Wait()
	for _, w := range d.machine.Watches() {
		w.Watcher.(*watch).Interrupt()
	}
	for _, caller := range d.machine.Unanswered() {
		caller.(Caller).Fail(server.ErrUnavailable)
	}
	r.charge(time.Now(), 0, 0) // in case a job has not returned
	if d.failure == nil {
		return
	}
	if d.unloaded != nil {
		d.whenDurable(d.unloaded)
	}
	d.failWaiters()
}

func (d *driver) failWaiters() {
	for _, waiter := range d.waiters {
		waiter(d.runner.unavailable(d.failure))
	}
	d.waiters = nil
}

// finish does the work that waits for systems, and makes everything durable, with a checkpoint.
func (d *driver) finish() {
	if d.failure != nil {
		return
	}
	r := d.runner
	d.removing = d.unloaded != nil && d.isToRemove()
	if d.removing {
		d.finishRemoval()
		return
	}
	if d.machine.IsClosed() {
		r.Log(slog.LevelWarn, "a closed sector is kept until its events have been followed; Host.DropCursor lets it go")
	}
	d.step(sector.Closing{})
	d.checkpointNow() // first, so that a panic in the waiting work rewinds nothing else
	if d.failure != nil || !d.finishWork() {
		return
	}
	if d.unloaded != nil {
		d.machine.Ledger().Put(unloadedKey, []byte{d.idle.reason})
	}
	d.flush()
	// A close that has taken reloads ends with their cause, if they have skipped an Exit or an event.
	if r.reloads != nil && r.memory.HasDroppedWork() {
		r.reloads.left = 0
		d.fail(r.reloads.cause)
	}
	if d.unloaded != nil {
		d.step(sector.ClearQuarantine{})
	}
}

// checkpointNow takes a checkpoint if the sector has changed. The next record names it.
func (d *driver) checkpointNow() {
	_ = d.finishCheckpoint(true) // if that has failed, the next is tried
	d.seal()
	if d.checkpoints.stale && d.failure == nil {
		d.startCheckpoint()
		d.fail(d.finishCheckpoint(true))
	}
}

// finishWork has the systems do their waiting work, and reports whether the world is still fit to be stored.
func (d *driver) finishWork() bool {
	waiting, volatile := d.machine.WaitingWork()
	if !waiting {
		return true
	}
	d.flush()
	if d.failure != nil {
		return false
	}
	d.checkpoints.stale = true
	d.step(sector.FinishWork{})
	if d.failure == nil {
		d.checkpointNow()
		return d.failure == nil
	}
	if d.unloaded == nil && !volatile {
		// The log has all the work that was waiting, so the sector has closed with nothing lost.
		d.runner.Log(slog.LevelError, "waiting work has failed, and is kept for the next start", "error", d.failure)
		d.writer.wait()
		d.failWaiters()
		d.failure = d.writer.failure()
	}
	return false
}
