package runner

import (
	"log/slog"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/sector"
)

// timing is how time passes for a group: by itself, or in the steps of a [Stepper].
type timing interface {
	// now returns the host's time.
	now() time.Time
	// newClock returns the clock of a sector that is being seeded.
	newClock() sector.Clock
	// resumeClock returns the clock with which a sector goes on from its last record, which has some time.
	resumeClock(r *Runner, summary sector.Summary, last time.Time) sector.Clock
	// uptime returns how much a stretch of the host's time ages a sector's history.
	uptime(elapsed time.Duration) time.Duration
	// afterFunc is time.AfterFunc, or returns nil if nothing happens by itself.
	afterFunc(time.Duration, func()) *time.Timer
	// awaitReload is the pause after a failure. It reports whether to load the sector again at once, and
	// whether it is to be stopped.
	awaitReload(r *Runner, cause error, pause time.Duration) (again, stop bool)

	// nextJob moves a driver's time on, and is then Runner.take.
	nextJob(d *driver, now time.Time) (next job, found, closed bool)
	// runDue does what a driver does by itself at each turn, and untilDue returns how long it may then sleep.
	runDue(d *driver)
	untilDue(d *driver) time.Duration
	// holdMail may take the mail out of a batch, to deliver it in its own time.
	holdMail(d *driver, b *sector.Batch)
	// isLockstep is sector.Config.Lockstep.
	isLockstep() bool
	// sendMotion takes motion mail to its sectors, in its own time.
	sendMotion(d *driver, mail []sector.Motion)
	// limitsSnapshots reports whether the first frames of watches get only a share of a sector's time.
	limitsSnapshots() bool
}

// realTime reads the wall clock once, and counts on from there with the monotonic clock.
type realTime struct {
	// wall is that reading, and started that of the monotonic clock at the same moment.
	wall, started time.Time

	mu sync.Mutex
	// someRight means that a sector goes by the wall clock. Until then, foremost is the clock with the most lead.
	someRight bool
	foremost  sector.Clock
	leastLead time.Duration
}

func (t *realTime) now() time.Time { return t.wall.Add(time.Since(t.started)) }

func (*realTime) uptime(elapsed time.Duration) time.Duration { return elapsed }

func (*realTime) afterFunc(d time.Duration, f func()) *time.Timer { return time.AfterFunc(d, f) }

func (*realTime) holdMail(*driver, *sector.Batch) {}

func (*realTime) sendMotion(d *driver, mail []sector.Motion) {
	for _, m := range mail {
		d.runner.group.Router.SendMotion(m)
	}
}

func (*realTime) isLockstep() bool { return false }

func (*realTime) limitsSnapshots() bool { return true }

// newClock gives a sector the time of the others, if they are all off the wall clock in the same way.
func (t *realTime) newClock() sector.Clock {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.someRight || t.foremost.Lead.Abs() <= time.Minute && t.leastLead.Abs() <= time.Minute || t.foremost.Lead-t.leastLead > sector.LongestStop {
		t.someRight = true
		return sector.Clock{Live: true}
	}
	return t.foremost
}

// noteClock takes a sector's clock into account for newClock.
func (t *realTime) noteClock(clock sector.Clock) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.someRight = t.someRight || clock.Lead == 0
	if t.leastLead == 0 {
		t.leastLead, t.foremost = clock.Lead, clock
	}
	t.leastLead = min(t.leastLead, clock.Lead)
	if clock.Lead > t.foremost.Lead {
		t.foremost = clock
	}
}

func (t *realTime) resumeClock(r *Runner, summary sector.Summary, last time.Time) sector.Clock {
	now := t.now()
	clock := summary.Clock.Resume(last, now, !summary.NextTimer.IsZero())
	t.noteClock(clock)
	if clock.Lead.Abs() > time.Minute {
		r.Log(slog.LevelWarn, "the wall clock is far from a sector's time, which goes on from its last record", "time", now.Add(clock.Lead), "wall", now)
	}
	return clock
}

func (*realTime) awaitReload(r *Runner, cause error, pause time.Duration) (again, stop bool) {
	r.setState(Reloading, cause)
	select {
	case <-time.After(pause):
		return true, false
	case <-r.Closing:
		return false, true
	}
}

// nextJob fires the timers first, as a command must not get in ahead of a deadline that has passed.
func (*realTime) nextJob(d *driver, now time.Time) (next job, found, closed bool) {
	d.catchUp()
	d.fireTimers()
	if d.failure != nil {
		return next, false, false
	}
	return d.runner.take(now, d.watchesFrom, false)
}

// lateTicks is the most ticks that a late sector runs back to back.
const lateTicks = 5

func (*realTime) runDue(d *driver) {
	if d.failure != nil {
		return
	}
	d.catchUp()
	d.runTimed()
	if d.isToRemove() || d.isToUnload() {
		d.unloaded = func(error) {}
		return
	}
	d.emptyInbox()
	d.tickIfDue()
	d.tendGhosts()
	if d.nextTick.IsZero() {
		d.sleepUntilInput()
	}
	if isDue(d.heartbeatDue(), time.Now()) {
		d.runner.tenure.Stamp(d.machine.Ledger())
	}
}

func (d *driver) tickIfDue() {
	now, interval := time.Now(), d.runner.group.Interval
	late := now.Sub(d.nextTick)
	if late < 0 || d.failure != nil {
		return
	}
	if d.paused() || !d.tick(true) {
		d.nextTick = time.Time{}
		return
	}
	if late > lateTicks*interval {
		d.nextTick = now
	}
	d.nextTick = d.nextTick.Add(interval)
	d.jobTime = min(d.jobTime, 0) + max(interval, time.Since(now))/4
}

// untilDue returns at most a minute.
func (*realTime) untilDue(d *driver) time.Duration {
	wait := time.Minute
	if due := sector.Earliest(d.machine.NextDue(), d.machine.GhostsDue(), d.checkpointDue(), d.unloadDue()); !due.IsZero() {
		wait = min(wait, due.Sub(d.runner.now()))
	}
	if due := sector.Earliest(d.heartbeatDue(), d.nextTick, d.grouping.until, d.snapshotDue(), d.runner.jobsDue()); !due.IsZero() {
		wait = min(wait, time.Until(due))
	}
	return wait
}
