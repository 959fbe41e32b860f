package schedule

import (
	"maps"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/supervise"
)

// This file is how a host collects the work that waits, to store it, and gives it back after a load.

// backlog is how an inbox differs from what its host has collected.
type backlog struct {
	// seen is how many of the first messages the host has been offered.
	seen int
	// stale means that a stored message has left the inbox since then.
	stale         bool
	parkedChanged bool
	// exitsSeen is how many rows of exits the host has been offered. exits has, by row, those that it keeps.
	exitsSeen int
	exits     map[uint32]*supervise.Volatile
}

// storeFunc is the argument of Collect.
type storeFunc = func(list supervise.List, replace bool, items []supervise.Item)

// forget has the next Collect empty the lists of a system that is being removed.
func (v *supervisor) forget(b *inbox) {
	if v.hosted() {
		v.removed = append(v.removed, b.system.name)
	}
	for row := range b.backlog.exits {
		b.exitDelivered(row)
	}
}

// Collect implements supervise.Schedule.
func (v *supervisor) Collect(depth supervise.Depth, store storeFunc) {
	for _, name := range v.removed {
		store(supervise.List{System: name}, true, nil)
		store(supervise.List{System: name, Parked: true}, true, nil)
	}
	v.removed = nil
	v.collectMarks(store)
	for _, system := range v.schedule.plan {
		switch b := inboxOf(system); {
		case b == nil:
		case b.backlog.parkedChanged:
			// Messages have moved between the two lists, so both must be brought up to date.
			v.collectParked(b, store)
			v.collectInbox(b, max(depth, supervise.Logged), true, store)
		default:
			v.collectInbox(b, depth, b.backlog.stale, store)
		}
	}
}

func (v *supervisor) collectMarks(store storeFunc) {
	w := v.schedule.world
	v.entities = v.entities[:0]
	for e, marked := range v.skippedDestroys {
		if marked && w.Alive(e) {
			v.entities = append(v.entities, e)
		}
	}
	slices.Sort(v.entities)
	v.entities = w.AppendHeld(v.entities)
	v.items = v.items[:0]
	for _, e := range v.entities {
		v.items = append(v.items, supervise.Item{Entity: e})
	}
	if !slices.Equal(v.items, v.marks) {
		v.marks = append(v.marks[:0], v.items...)
		store(supervise.List{System: supervise.Destroys}, true, v.marks)
	}
}

func (v *supervisor) collectParked(b *inbox, store storeFunc) {
	v.items = v.items[:0]
	for _, e := range slices.Sorted(maps.Keys(b.parked)) {
		for n := range b.parked[e] {
			v.collectMessage(b, &b.parked[e][n], supervise.All)
		}
	}
	b.backlog.parkedChanged = false
	store(supervise.List{System: b.system.name, Parked: true}, true, v.items)
}

func (v *supervisor) collectInbox(b *inbox, depth supervise.Depth, replace bool, store storeFunc) {
	if depth == supervise.Done && !replace {
		return
	}
	first := b.backlog.seen
	if replace || depth == supervise.All {
		first = 0
	}
	v.items = v.items[:0]
	for n := first; n < len(b.messages); n++ {
		msg := &b.messages[n]
		if replace || !msg.stored || n >= b.backlog.seen {
			v.collectMessage(b, msg, depth)
		}
	}
	b.backlog.stale = false
	if depth > supervise.Done {
		b.backlog.seen = len(b.messages)
	}
	if replace || len(v.items) > 0 {
		store(supervise.List{System: b.system.name}, replace, v.items)
	}
}

// collectMessage adds a message to items if it still counts, and a load would not bring it again.
func (v *supervisor) collectMessage(b *inbox, msg *message, depth supervise.Depth) {
	if msg.kind == exited || msg.kind == deliveredEarly || !msg.stored && depth == supervise.Done || !b.tracker.Has(msg.entity) {
		return
	}
	item := supervise.Item{Entity: msg.entity}
	if msg.kind == entered {
		if msg.reason == core.Loading {
			return
		}
		item.Reason = msg.reason
	} else {
		u := b.updates[msg.update]
		if u.onEntry || !u.pending.counts(msg.entity, msg.number) {
			return
		}
		if !msg.stored && depth < supervise.All && !v.logged(u.component) {
			return
		}
		item.Component = u.component.Name()
	}
	msg.stored = true
	v.items = append(v.items, item)
}

// Restore implements supervise.Schedule.
func (v *supervisor) Restore(system string, items []supervise.Item) {
	if system == supervise.Destroys {
		for _, item := range items {
			_ = v.schedule.DestroyLater(item.Entity) // what a hook queued during the load may have destroyed it
		}
		return
	}
	b := inboxOf(v.schedule.names[system])
	if b == nil || b.tracker == nil {
		return
	}
	// The stored Enter takes the place of the one that the load has caused. Of two, the later counts.
	entries := map[ecs.Entity]int{}
	for n, item := range items {
		if item.Component == "" && b.enter != nil && b.tracker.Has(item.Entity) {
			entries[item.Entity] = n
		}
	}
	b.messages = slices.DeleteFunc(b.messages, func(msg message) bool {
		_, replaced := entries[msg.entity]
		return replaced && msg.kind != exited
	})
	b.entries.forgetPositions()
	for n, item := range items {
		last, enters := entries[item.Entity]
		switch {
		case item.Component == "" && enters && n == last:
			b.restoreEntry(item)
		case item.Component != "" && b.tracker.Has(item.Entity) && (!enters || n > last):
			b.restoreUpdate(item)
		}
	}
}

func (b *inbox) restoreEntry(item supervise.Item) {
	first := len(b.messages)
	b.postEntry(item.Entity, item.Reason)
	b.messages[first].stored = true
}

func (b *inbox) restoreUpdate(item supervise.Item) {
	for _, u := range b.updates {
		if u.component.Name() == item.Component {
			b.postUpdate(u, item.Entity, b.world.Reason())
			b.messages[len(b.messages)-1].stored = true
		}
	}
}
