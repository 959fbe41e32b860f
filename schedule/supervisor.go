package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/supervise"
)

// supervisor is a schedule as a host sees it. It implements supervise.Schedule, which documents its
// exported methods. This file has those that run callbacks between ticks.
type supervisor struct {
	schedule *Schedule
	// logged is nil unless the world has a host.
	logged func(*core.Component) bool

	heard   []supervise.Call
	blocked []ecs.Entity
	// removed has the names of the systems that have been removed since the last Collect.
	removed []string
	// marks is the marks of DestroyLater as Collect last gave them.
	marks []supervise.Item
	// skipped has inbox.skipped by the name of its system, which the game may add only later.
	skipped map[string]map[ecs.Entity]supervise.Callbacks
	// skippedDestroys has the entities that are set aside from DestroyLater, with true for those that it was given.
	skippedDestroys map[ecs.Entity]bool

	// events has an element for each of the first waiting events, which is nil unless the host keeps that.
	events []*supervise.Volatile
	// loadEvents has the events that a load has emitted, by their position plus eventsGone.
	loadEvents map[int]bool
	eventsGone int
	delivered  []*supervise.Volatile
	delivering *supervise.Volatile

	items    []supervise.Item // scratch
	entities []ecs.Entity     // scratch
}

// Supervise implements supervise.Schedule.
func (v *supervisor) Supervise(logged func(*core.Component) bool) {
	v.logged = logged
	v.skipWaitingEvents()
}

func (v *supervisor) hosted() bool { return v.logged != nil }

// Heard implements supervise.Schedule.
func (v *supervisor) Heard() []supervise.Call { return v.heard }

// Blocked implements supervise.Schedule.
func (v *supervisor) Blocked() []ecs.Entity { return v.blocked }

// ClearHeard implements supervise.Schedule.
func (v *supervisor) ClearHeard() { v.heard, v.blocked = v.heard[:0], nil }

func (v *supervisor) recordCall(system *System, msg message) {
	if v.hosted() {
		v.heard = append(v.heard, supervise.Call{System: system.name, Entity: msg.entity, Stored: msg.stored})
	}
}

// reloaded reports whether a message comes from a host's loading its sector.
func (v *supervisor) reloaded(msg message) bool { return v.hosted() && msg.reason == core.Loading }

// inboxOf returns the inbox of a system that runs in ticks, or nil.
func inboxOf(system *System) *inbox {
	if system == nil || !system.inTicks || system.members == nil {
		return nil
	}
	return system.members.getInbox()
}

// active reports whether the system is neither disabled nor held by its condition.
func (s *System) active() bool { return !s.disabled && s.conditionHolds() }

// startsLoaded reports whether the oldest message comes from a load.
func (b *inbox) startsLoaded() bool {
	return b != nil && len(b.messages) > 0 && b.messages[0].reason == core.Loading
}

// AwaitsLoaded implements supervise.Schedule.
func (v *supervisor) AwaitsLoaded() bool {
	return slices.ContainsFunc(v.schedule.plan, func(system *System) bool {
		b := inboxOf(system)
		return b.startsLoaded() && b.enter != nil && b.exit != nil
	})
}

// EnterLoaded implements supervise.Schedule.
func (v *supervisor) EnterLoaded() {
	s := v.schedule
	s.start()
	defer s.end()
	s.runSystems(func(system *System) bool { return inboxOf(system).startsLoaded() && system.active() }, func(system *System) {
		b := inboxOf(system)
		count := slices.IndexFunc(b.messages, func(msg message) bool { return msg.reason != core.Loading })
		if count < 0 {
			count = len(b.messages)
		}
		s.scoped(system.name, func() { b.drainFirst(count, &system.disabled) })
	})
}

// owesExit reports whether the inbox has an Exit for an entity that the system knows of.
func (b *inbox) owesExit() bool {
	if b == nil || b.exit == nil {
		return false
	}
	unheard := map[ecs.Entity]bool{}
	for _, msg := range b.messages {
		switch {
		case msg.kind == entered && msg.reason != core.Loading:
			unheard[msg.entity] = true
		case msg.kind == exited && !unheard[msg.entity] && !b.cancelled.has(msg.entity):
			return true
		}
	}
	return false
}

// unfinished reports whether Finish is to drain the system's inbox. What a load has put there needs
// no finishing, as the next load puts it there again. Nor do Updates, which the host stores.
func (s *System) unfinished(enters bool) bool {
	b := inboxOf(s)
	if b == nil || s.removed {
		return false
	}
	isEntry := func(msg message) bool { return msg.kind == entered && msg.reason != core.Loading }
	return b.owesExit() || enters && slices.ContainsFunc(b.messages, isEntry) && s.active()
}

// Waiting implements supervise.Schedule.
func (v *supervisor) Waiting(enters bool) bool {
	s := v.schedule
	return len(s.events.order) > 0 || s.world.HoldsDestroys() ||
		slices.ContainsFunc(s.plan, func(system *System) bool { return system.unfinished(enters) })
}

// Volatile implements supervise.Schedule.
func (v *supervisor) Volatile() bool {
	s := v.schedule
	return len(s.events.order) > 0 || slices.ContainsFunc(s.plan, func(system *System) bool { return inboxOf(system).owesExit() })
}

// Finish implements supervise.Schedule.
func (v *supervisor) Finish(enters bool) (work int) {
	s := v.schedule
	s.start()
	defer s.end()
	s.runSystems(func(system *System) bool { return system.unfinished(enters) }, func(system *System) {
		b := inboxOf(system)
		work += len(b.messages)
		// An Exit cannot wait for Enable, so only Remove stops this drain.
		s.scoped(system.name, func() { b.drainFirst(len(b.messages), &system.removed) })
	})
	return work + s.deliver()
}
