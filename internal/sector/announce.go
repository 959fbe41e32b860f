package sector

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/timer"
)

// This file emits the engine's own events. Each tells of something that has happened, so it is logged at
// once, whatever its reactors say. If they fail, a timer tries them again: after firstRetry, and then twice
// as long each time, up to longestRetry.
const (
	firstRetry   = 250 * time.Millisecond
	longestRetry = time.Minute
	// maxTries take about four minutes. An event that may hold a refund has no limit.
	maxTries = 12
)

// topic is the tree or the player that an event is about. Those of one topic must be heard in order.
type topic struct {
	root   ecs.Entity
	player string
}

// topicOf returns the zero topic for an event that need keep no order.
func topicOf(event any) topic {
	switch e := event.(type) {
	case game.Departed:
		return topic{root: e.Root}
	case game.Arrived:
		return topic{root: e.Root}
	case game.Completed:
		return topic{root: e.Root}
	case game.Returned:
		return topic{root: e.Root}
	case game.Stayed:
		return topic{root: e.Root}
	case game.Joined:
		return topic{player: e.Player}
	case game.Left:
		return topic{player: e.Player}
	}
	return topic{}
}

func (m *Machine) announce(event game.Event) {
	if m.home != nil {
		return
	}
	if earlier := m.retries[topicOf(event)]; earlier != nil {
		m.lastTry(earlier)
	}
	emitted, err := m.engine.Game.NewEvent(nil, event)
	if err != nil {
		m.warn("an event has failed", err)
		return
	}
	if err := m.transact("", emitted); err != nil {
		m.warn("an event's reactors have failed, and will be tried again", err)
		m.postpone(emitted, topicOf(event))
	}
}

// announcePresence is announce for Joined and Left, which come again after each reload that they cause.
func (m *Machine) announcePresence(event game.Event) {
	key := presenceKey{topicOf(event), reflect.TypeOf(event)}
	if !m.attempt(key, func() { m.announce(event) }) {
		m.announceLater(event)
	}
}

// presenceKey is the key of the strikes of one player's Joined or Left.
type presenceKey struct {
	about topic
	event reflect.Type
}

// announceLater is announce for when game code must not run, as it may make the sector fail again.
func (m *Machine) announceLater(event game.Event) {
	if earlier := m.retries[topicOf(event)]; earlier != nil {
		m.giveUp(earlier, m.takeRetry(earlier), errOvertaken)
	}
	emitted, err := m.engine.Game.NewEvent(nil, event)
	if err != nil {
		m.warn("an event has failed", err)
		return
	}
	m.postpone(emitted, topicOf(event))
}

// postpone logs an event, and leaves its reactors for later.
func (m *Machine) postpone(event rules.Emitted, about topic) {
	m.beginDirectChange() // which keeps it from the reactors' work, for a replay
	m.commit(m.engine.WithoutReactors(event))
	m.engine.Timers++
	m.setRetry(timer.Timer{ID: m.engine.Timers, Event: event.Value}, about)
}

// setRetry counts a failure, and sets the timer for the next try.
func (m *Machine) setRetry(t timer.Timer, about topic) {
	t.Since = m.engine.Now
	t.Due = t.Since.Add(backOff(firstRetry, t.Tries, longestRetry))
	t.Tries++
	m.noteRetry(m.timers.Set(t), about)
}

func (m *Machine) noteRetry(t *timer.Entry, about topic) {
	if about != (topic{}) {
		m.retries[about] = t
	}
}

// takeRetry removes a retry, and returns its event.
func (m *Machine) takeRetry(t *timer.Entry) any {
	event, _ := m.engine.Game.Payload(t.Event)
	m.timers.Remove(t)
	delete(m.retries, topicOf(event))
	return event
}

// retry runs the reactors of an event whose next try is due.
func (m *Machine) retry(t *timer.Entry) {
	event, failure := m.takeRetry(t), errStruckOut
	tried := m.attempt(timerKey(t.ID), func() { failure = m.runAgain(t) })
	if failure == nil || m.failure != nil {
		return
	}
	if m.mayHoldRefund(event) || t.Tries+1 < maxTries {
		m.warn("an event's reactors have failed, and will be tried again", failure)
		m.setRetry(t.Timer, topicOf(event))
		return
	}
	if !tried {
		delete(m.memory.strikes, timerKey(t.ID))
	}
	m.giveUp(t, event, failure)
}

// mayHoldRefund reports whether an event may hold a refund. The failures of a timer that goes on repeating do not
// count, as they would pile up.
func (m *Machine) mayHoldRefund(event any) bool {
	switch e := event.(type) {
	case game.Bounced:
		return true
	case game.EventFailed:
		return e.Timer == 0 || m.timers.Find(uint64(e.Timer)) == nil
	}
	return false
}

// lastTry runs the reactors of an event that another of its topic is about to follow.
func (m *Machine) lastTry(t *timer.Entry) {
	event := m.takeRetry(t)
	if err := m.runAgain(t); err != nil {
		m.giveUp(t, event, errors.Join(err, errOvertaken))
	}
}

var errOvertaken = errors.New("a later event has outdated it")

func (m *Machine) runAgain(t *timer.Entry) error {
	retried, err := m.engine.Game.NewRetried(t.Event)
	if err != nil {
		return err
	}
	return m.transact("", retried)
}

func (m *Machine) giveUp(t *timer.Entry, event any, cause error) {
	m.warn("an event's reactors have failed, and are tried no more", fmt.Errorf("%s: %w", t.Event.Type.Name, cause))
	if _, logged := event.(game.EventFailed); !logged {
		m.announceLater(failureOf(t.Event, 0, cause))
	}
}

func failureOf(event record.Value, timer uint64, cause error) game.EventFailed {
	return game.EventFailed{Timer: game.Timer(timer), Reason: rules.Summary(cause), Message: event.Append(nil)}
}
