package runner

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/sector"
)

// alarms knows when each unloaded sector is needed, in the host's time, so that the others cost nothing meanwhile.
// Its lock is taken after a runner's, and no other is taken while it is held.
type alarms struct {
	mu     sync.Mutex
	agenda agenda
	// timer, which a manual host does not have, is set for the first alarm or earlier.
	timer *time.Timer
	// awake, which only a manual host has, is the runners that a round must look at besides those with an alarm.
	awake map[*Runner]struct{}
}

// setAlarm has an unloaded sector loaded at some time of its own, unless that is zero, and also when some of its
// history expires. The caller holds the lock.
func (r *Runner) setAlarm(at time.Time) {
	r.alarm = at
	at = sector.Earliest(at, r.expiryDue())
	if !at.IsZero() {
		at = at.Add(-r.clock.Lead)
	}
	r.group.schedule(r, at)
}

// clearAlarm undoes setAlarm. The caller holds the lock.
func (r *Runner) clearAlarm() {
	r.alarm = time.Time{}
	r.group.schedule(r, time.Time{})
}

// alarmIsDue reports whether the time that setAlarm has given has come. The caller holds the lock.
func (r *Runner) alarmIsDue() bool { return isDue(sector.Earliest(r.alarm, r.expiryDue()), r.now()) }

func (g *Group) schedule(r *Runner, at time.Time) {
	a := &g.alarms
	a.mu.Lock()
	defer a.mu.Unlock()
	before := a.agenda.first()
	r.appointment.runner = r
	a.agenda.set(&r.appointment, at)
	if before == &r.appointment || a.agenda.first() == &r.appointment {
		g.setTimer()
	}
}

// setTimer sets the timer for the first alarm. The caller holds the alarms' lock.
func (g *Group) setTimer() {
	a := &g.alarms
	if a.timer != nil {
		a.timer.Stop()
	}
	if first := a.agenda.first(); first != nil {
		a.timer = g.timing.afterFunc(first.at.Sub(g.timing.now()), g.ringAlarms)
	}
}

// takeAlarms takes out the alarms that are due, and returns their runners.
func (g *Group) takeAlarms() (due []*Runner) {
	a, now := &g.alarms, g.timing.now()
	a.mu.Lock()
	defer a.mu.Unlock()
	for first := a.agenda.first(); first != nil && isDue(first.at, now); first = a.agenda.first() {
		due = append(due, first.runner)
		a.agenda.set(first, time.Time{})
	}
	g.setTimer()
	return due
}

func (g *Group) ringAlarms() {
	for _, r := range g.takeAlarms() {
		r.mu.Lock()
		if r.alarmIsDue() {
			r.launch()
		} else if !r.awake && !r.closed {
			r.setAlarm(r.alarm)
		}
		r.mu.Unlock()
	}
}

// setAwake says whether the rounds of a manual host must look at the sector.
func (r *Runner) setAwake(awake bool) {
	if !r.group.Manual {
		return
	}
	a := &r.group.alarms
	a.mu.Lock()
	defer a.mu.Unlock()
	if awake {
		a.awake[r] = struct{}{}
	} else {
		delete(a.awake, r)
	}
}

// awakeOrDue returns the runners that are awake, and those whose alarms it has taken, in no order and perhaps twice.
func (g *Group) awakeOrDue() []*Runner {
	due := g.takeAlarms()
	g.alarms.mu.Lock()
	defer g.alarms.mu.Unlock()
	return slices.AppendSeq(due, maps.Keys(g.alarms.awake))
}
