package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/supervise"
)

// This file is how a tree whose handoff is refused gets back the work that was waiting for it.

// Owed implements supervise.Carrier.
func (v *supervisor) Owed(entities []ecs.Entity, f func(system string, items []supervise.Item)) {
	for _, system := range v.schedule.plan {
		b := inboxOf(system)
		if b == nil || len(b.updates)+len(b.parked) == 0 {
			continue
		}
		v.items = v.items[:0]
		for _, e := range entities {
			if b.tracker.Has(e) {
				v.items = b.appendOwed(v.items, e)
			}
		}
		if len(v.items) > 0 {
			f(system.name, v.items)
		}
	}
}

// appendOwed passes over what a return brings anyway. An ordinary Enter that is not parked has been
// called by EnterTree.
func (b *inbox) appendOwed(items []supervise.Item, e ecs.Entity) []supervise.Item {
	if slices.ContainsFunc(b.parked[e], message.ordinaryEntry) {
		items = append(items, supervise.Item{Entity: e, Reason: core.Ordinary})
	}
	for _, u := range b.updates {
		if !u.onEntry && u.pending.has(e) {
			items = append(items, supervise.Item{Entity: e, Component: u.component.Name()})
		}
	}
	return items
}

// RestoreOwed implements supervise.Carrier.
func (v *supervisor) RestoreOwed(system string, items []supervise.Item) {
	b := inboxOf(v.schedule.names[system])
	if b == nil || b.tracker == nil {
		return
	}
	for _, item := range items {
		switch {
		case !b.tracker.Has(item.Entity):
		case item.Component != "":
			b.restoreUpdate(item)
		case b.enter != nil:
			b.restoreOrdinaryEntry(item)
		}
	}
}

// restoreOrdinaryEntry takes the place of the Enter that the return has caused. A disabled system has none.
func (b *inbox) restoreOrdinaryEntry(item supervise.Item) {
	for n := len(b.messages) - 1; n >= b.backlog.seen; n-- {
		msg := &b.messages[n]
		if msg.entity == item.Entity && msg.kind == entered {
			msg.reason, b.entries.any = core.Ordinary, true
			return
		}
	}
	b.restoreEntry(item)
}
