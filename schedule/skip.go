package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/supervise"
)

// This file is how a system skips the entities that its host has set aside.

// SetAside implements supervise.Schedule.
func (v *supervisor) SetAside(system string, e ecs.Entity, callbacks supervise.Callbacks) {
	if system == supervise.Destroys {
		if v.skippedDestroys == nil {
			v.skippedDestroys = map[ecs.Entity]bool{}
		}
		v.skippedDestroys[e] = false
		return
	}
	if v.skipped == nil {
		v.skipped = map[string]map[ecs.Entity]supervise.Callbacks{}
	}
	if v.skipped[system] == nil {
		v.skipped[system] = map[ecs.Entity]supervise.Callbacks{}
	}
	v.skipped[system][e] = callbacks
	if b := inboxOf(v.schedule.names[system]); b != nil {
		b.skipped = v.skipped[system]
		b.audience.refresh()
	}
}

// HasQuery implements supervise.Schedule.
func (v *supervisor) HasQuery(system string) bool { return inboxOf(v.schedule.names[system]) != nil }

// Readmit implements supervise.Schedule.
func (v *supervisor) Readmit(system string, e ecs.Entity) {
	if system == supervise.Destroys {
		if v.skippedDestroys[e] {
			_ = v.schedule.DestroyLater(e) // it may have died meanwhile
		}
		delete(v.skippedDestroys, e)
		return
	}
	delete(v.skipped[system], e)
	b := inboxOf(v.schedule.names[system])
	if b == nil {
		return
	}
	for _, msg := range b.parked[e] {
		if msg.kind == updated {
			b.messages = append(b.messages, msg)
			continue
		}
		b.postEnter(msg)
	}
	b.unpark(e)
}

// destroyHeld applies the marks of DestroyLater, except for the entities that are set aside from it.
func (v *supervisor) destroyHeld() {
	w := v.schedule.world
	for e := range v.skippedDestroys {
		if w.Unhold(e) {
			v.skippedDestroys[e] = true
		}
	}
	failed := w.DestroyHeld()
	if v.hosted() {
		v.blocked = append(v.blocked, failed...)
	}
}

// skips reports whether a callback is not to be called for e.
func (b *inbox) skips(e ecs.Entity, callback supervise.Callbacks) bool {
	return b.skipped != nil && b.skipped[e]&callback != 0
}

func (b *inbox) park(msg message) {
	if b.parked == nil {
		b.parked = map[ecs.Entity][]message{}
	}
	if msg.kind == entered {
		b.unpark(msg.entity)
	}
	b.parked[msg.entity] = append(b.parked[msg.entity], msg)
	b.backlog.parkedChanged = true
}

// unpark drops what is parked for e, and reports whether that had an Enter. The system has
// then never heard of the entity, and must not hear of its exit.
func (b *inbox) unpark(e ecs.Entity) (hadEnter bool) {
	messages := b.parked[e]
	if len(messages) == 0 {
		return false
	}
	delete(b.parked, e)
	b.backlog.parkedChanged = true
	return slices.ContainsFunc(messages, func(msg message) bool { return msg.kind == entered })
}
