package sim

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/sector/timer"
)

// clockSlack is more than skewed clocks can add up to in a run, and far less than a wrong one is off.
const clockSlack = 5 * time.Minute

// timerModel is what has become of the timers.
type timerModel struct {
	series map[series]firings
	// alarms has those that have yet to fire, by name.
	alarms map[string]*alarmModel
}

type alarmModel struct {
	// key is that of its subject, if that is known.
	key string
}

// series is the ticks or the tocks of a ship.
type series struct{ ship, kind string }

type firings struct {
	count int
	// last is the time of the last, or of the seeding. crossed means that the ship may have changed sectors since.
	last    time.Time
	crossed bool
}

func newTimerModel() timerModel {
	return timerModel{series: map[series]firings{}, alarms: map[string]*alarmModel{}}
}

func (c *checker) followTimers(e event) {
	m := &c.timers
	switch v := e.value.(type) {
	case founded:
		for _, ship := range shipNames[e.log.name] {
			m.series[series{ship, "tick"}], m.series[series{ship, "tock"}] = firings{last: e.transaction.At}, firings{last: e.transaction.At}
		}
	case game.Arrived:
		for s, f := range m.series {
			f.crossed = true
			m.series[s] = f
		}
	case tick:
		c.fired(series{v.Key, "tick"}, e)
	case tock:
		c.fired(series{v.Key, "tock"}, e)
	case bark:
		c.fail(TimerOnce, "in %s the watchdog of %s fires", e.log.name, v.Key)
	case alarmSet:
		m.alarms[v.Name] = &alarmModel{key: e.log.keys[v.Subject]}
	case rang:
		a := c.endAlarm(v.Name)
		if v.Key == "" || a.key != "" && a.key != v.Key {
			c.fail(TimerOnce, "in %s the alarm %s for %q has found %q", e.log.name, v.Name, a.key, v.Key)
		}
	case game.EventFailed:
		failed, err := v.Event(secondRelease().game)
		c.must(TimerOnce, err)
		switch failed := failed.(type) {
		case alarm:
			c.reach("a timer whose failure is logged")
			c.endAlarm(failed.Name)
		case tick, tock:
			c.fail(TimerOnce, "in %s the timer %+v has failed: %s", e.log.name, failed, v.Reason)
		}
	}
}

func (c *checker) endAlarm(name string) *alarmModel {
	a := c.timers.alarms[name]
	if a == nil {
		c.fail(TimerOnce, "the alarm %s fires again", name)
	}
	delete(c.timers.alarms, name)
	return a
}

// following is shown the timers of each parcel that has only those, as a sector sends it.
func (c *checker) following(timers []timer.Timer) {
	for _, t := range timers {
		event, err := secondRelease().server.Payload(t.Event)
		c.must(ChangedTypes, err)
		if a, is := event.(alarm); is && c.timers.alarms[a.Name] != nil {
			c.reach("a timer that follows its tree")
		}
	}
}

func (c *checker) fired(s series, e event) {
	f, at := c.timers.series[s], e.transaction.At
	// A timer keeps its remaining time as it crosses to a sector whose time differs.
	if gap := at.Sub(f.last); gap != period && (c.faults.clocksAgree() || !f.crossed) {
		c.fail(TimerOnce, "in %s, %s number %d of %s comes %v after the last", e.log.name, s.kind, f.count+1, s.ship, gap)
	}
	if time.Duration(f.count)*period > c.now+clockSlack {
		c.fail(WrongClock, "%s has had %d %ss already", s.ship, f.count, s.kind)
	}
	c.timers.series[s] = firings{count: f.count + 1, last: at}
}

func (c *checker) unsettledAlarms() *Failure {
	if len(c.timers.alarms) == 0 {
		return nil
	}
	return waitingFor(TimerOnce, "the alarms %v have not fired", slices.Sorted(maps.Keys(c.timers.alarms)))
}

// checkTimersLeft checks that each ship has its timers once, and that those are neither overdue nor far off.
func (c *checker) checkTimersLeft(l *sectorLog) {
	book, err := timer.Open(l.name, &l.ledger, &c.types, l.head.At)
	c.must(TimerOnce, err)
	got, want := 0, 0
	for _, t := range book.All() {
		if t.Tries > 0 {
			continue
		}
		got++
		if wait := t.Due.Sub(l.head.At); wait < -period || wait > clockSlack {
			c.fail(WrongClock, "in %s a timer for %s is due in %v", l.name, t.Event.Type.Name, wait)
		}
	}
	for _, e := range l.latest().entities {
		if e.isShip() {
			want += 2 + min(e.Logbook.Ticks, 1) // the first tick sets the watchdog
		}
	}
	if got != want {
		c.fail(TimerOnce, "%s has %d timers, and its ships need %d", l.name, got, want)
	}
}
