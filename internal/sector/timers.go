package sector

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/sector/timer"
)

// timersPerRecord is how many timers fire before their record is sealed, however many more are due.
const timersPerRecord = 10_000

// timerKey is the key of a timer's strikes.
type timerKey uint64

func (m *Machine) cancelTimer(handle uint64) {
	if id, movedTo := m.timers.Cancel(handle); movedTo != "" {
		m.sendCancellation(id, movedTo)
	}
}

// FireTimers emits the events that are due. So that a long run of them does not make one huge record it may stop
// short. The driver then seals, and gives it again.
type FireTimers struct {
	// More means that it has stopped short.
	More bool
}

func (f *FireTimers) run(m *Machine) {
	if !m.midRound {
		m.timers.BeginRound()
	}
	m.midRound = false
	for fired := 0; m.failure == nil && m.isOpen(); fired++ {
		t := m.timers.Due(m.engine.Now)
		if t == nil {
			return
		}
		if fired == timersPerRecord {
			f.More, m.midRound = true, true
			return
		}
		m.firing = t
		m.fire(t)
		m.firing = nil
	}
}

func (m *Machine) fire(t *timer.Entry) {
	switch {
	case t.Tries > 0:
		m.retry(t)
		return
	case slices.ContainsFunc(t.Names, m.world.InTransit):
		m.timers.Suspend(t) // the conclusion of that handoff resumes it
		return
	case t.Orphaned(m.world.Alive):
		m.timers.Remove(t)
		return
	}
	event, err := m.events.loadEvent(t.Event)
	if err != nil {
		m.fail(err)
		return
	}
	m.timers.Advance(t, m.engine.Now)
	key := timerKey(t.ID)
	if t.Every == 0 && m.memory.strikes[key].count >= maxStrikes {
		delete(m.memory.strikes, key)
	} else if m.attempt(key, func() { m.emitAt(t.Now(), event, t.ID) }) {
		return
	}
	m.warn("a timer has failed", fmt.Errorf("timer %d, for %s: %w", t.ID, event.Definition.Name, errStruckOut))
	m.announceLater(failureOf(event.Value, t.ID, errStruckOut))
}
