package schedule

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/supervise"
)

// This file is how a host copies the Exits and events that wait, and gives them to the world that a reload builds.

// savedExit is the Value of a supervise.Volatile for an Exit.
type savedExit struct {
	system string
	entity ecs.Entity
	reason core.Reason
	row    savedRow
	paths  []savedPath
}

// savedPath is what a projection had reached.
type savedPath struct {
	reached []ecs.Entity
	rows    []savedRow
}

// savedEvent is the Value of a supervise.Volatile for an event.
type savedEvent interface {
	emit(*ecs.World)
	deliver(*ecs.World)
}

type eventCopy[T any] struct{ value T }

func (c eventCopy[T]) emit(w *ecs.World)    { EventsOf[T](w).Emit(c.value) }
func (c eventCopy[T]) deliver(w *ecs.World) { EventsOf[T](w).handle(c.value) }

func (e *Events[T]) copyBack(n int) savedEvent { return eventCopy[T]{e.values[len(e.values)-n]} }

// savedRow is a row of exitCopies that belongs to no world.
type savedRow []savedValue

type savedValue struct {
	of    reflect.Type
	value mem.Ptr // nil if the entity lacked it
}

func (k *exitCopies) copyOut(row uint32) savedRow {
	saved, bases := make(savedRow, len(k.fields)), k.row(row)
	for i, c := range k.fields {
		t := c.Type()
		saved[i].of = t.Go
		if !bases[i].IsNil() {
			saved[i].value = t.New()
			t.Copy(saved[i].value, bases[i])
		}
	}
	return saved
}

func (k *exitCopies) fits(saved savedRow) bool {
	return slices.EqualFunc(k.fields, saved, func(c *core.Component, v savedValue) bool { return c.Type().Go == v.of })
}

// copyIn adds a row that fits, and returns its number.
func (k *exitCopies) copyIn(saved savedRow) uint32 {
	row, present := k.nextRow(), uint8(0)
	for i, v := range saved {
		if !v.value.IsNil() {
			k.fields[i].Type().Copy(k.columns[i].At(row), v.value)
			present |= 1 << i
		}
	}
	k.present = append(k.present, present)
	return row
}

// CollectVolatile implements supervise.Carrier.
func (v *supervisor) CollectVolatile(waits func(*supervise.Volatile)) {
	for _, system := range v.schedule.plan {
		b := inboxOf(system)
		if b != nil && b.backlog.exitsSeen < len(b.exitRows.present) {
			b.collectExits(waits)
		}
	}
	v.collectEvents(waits)
}

func (b *inbox) collectExits(waits func(*supervise.Volatile)) {
	first := len(b.messages)
	for ; first > 0; first-- {
		msg := b.messages[first-1]
		if msg.kind == exited && int(msg.number) < b.backlog.exitsSeen {
			break
		}
	}
	for n := first; n < len(b.messages); n++ {
		msg := b.messages[n]
		if msg.kind == exited && b.backlog.exits[msg.number] == nil && b.outlivesLoad(n) {
			saved := &supervise.Volatile{What: fmt.Sprintf("the Exit of %v from system %q", msg.entity, b.system.name), Value: b.copyExit(msg)}
			b.noteSaved(msg, saved)
			waits(saved)
		}
	}
	b.backlog.exitsSeen = len(b.exitRows.present)
}

// outlivesLoad reports whether the exit at a position would still be owed after a load. It is not if the
// system has yet to hear of the entry before it, or if the load would cause it again.
func (b *inbox) outlivesLoad(position int) bool {
	msg := b.messages[position]
	if b.cancelled.has(msg.entity) || msg.reason == core.Loading && b.world.Alive(msg.entity) {
		return false
	}
	return b.enter == nil || !slices.ContainsFunc(b.positions()[msg.entity], func(n int) bool {
		return n < position && b.messages[n].kind == entered && b.messages[n].reason != core.Loading
	})
}

func (b *inbox) copyExit(msg message) *savedExit {
	exit := &savedExit{system: b.system.name, entity: msg.entity, reason: msg.reason, row: b.exitRows.copyOut(msg.number)}
	for _, t := range b.pathLogs {
		at := t.records[msg.record]
		copied := savedPath{reached: slices.Clone(t.reached[at.first:at.end])}
		for n := range at.end - at.first {
			copied.rows = append(copied.rows, t.exitRows.copyOut(at.row+n))
		}
		exit.paths = append(exit.paths, copied)
	}
	return exit
}

func (b *inbox) noteSaved(msg message, saved *supervise.Volatile) {
	if b.backlog.exits == nil {
		b.backlog.exits = map[uint32]*supervise.Volatile{}
	}
	b.backlog.exits[msg.number] = saved
}

// exitDelivered is called when the turn of an exit has come.
func (b *inbox) exitDelivered(row uint32) {
	saved := b.backlog.exits[row]
	if saved != nil {
		v := &b.system.schedule.supervisor
		v.delivered = append(v.delivered, saved)
		delete(b.backlog.exits, row)
	}
}

func (v *supervisor) collectEvents(waits func(*supervise.Volatile)) {
	p := &v.schedule.events
	first := len(v.events)
	if first == len(p.order) {
		return
	}
	// The events of a type that have yet to be looked at are the last in its queue.
	left := map[typedEvents]int{}
	for _, q := range p.order[first:] {
		left[q]++
	}
	for n := first; n < len(p.order); n++ {
		q := p.order[n]
		var saved *supervise.Volatile
		if !v.loadEvents[v.eventsGone+n] {
			saved = &supervise.Volatile{What: "an event of type " + q.eventType().String(), Value: q.copyBack(left[q])}
			waits(saved)
		}
		left[q]--
		v.events = append(v.events, saved)
	}
}

// noteEvent is called when an event has been queued.
func (v *supervisor) noteEvent() {
	if !v.hosted() || v.schedule.world.Reason() != core.Loading {
		return
	}
	if v.loadEvents == nil {
		v.loadEvents = map[int]bool{}
	}
	v.loadEvents[v.eventsGone+len(v.schedule.events.order)-1] = true
}

// skipWaitingEvents keeps the events that wait from being collected, as each load emits them afresh.
func (v *supervisor) skipWaitingEvents() {
	v.events = make([]*supervise.Volatile, len(v.schedule.events.order))
}

// deliverEvent delivers the event at a position in the order.
func (v *supervisor) deliverEvent(n int) {
	if n < len(v.events) && v.events[n] != nil {
		v.delivering = v.events[n]
		v.delivered = append(v.delivered, v.delivering)
	}
	v.schedule.events.order[n].deliverOldest()
	v.delivering = nil
}

// dropEvents is called when the first events have been taken out of the order.
func (v *supervisor) dropEvents(count int) {
	v.events = slices.Delete(v.events, 0, min(count, len(v.events)))
	v.eventsGone += count
	if len(v.schedule.events.order) == 0 {
		v.loadEvents, v.eventsGone = nil, 0
	}
}

// Delivered implements supervise.Carrier.
func (v *supervisor) Delivered() []*supervise.Volatile { return v.delivered }

// ClearDelivered implements supervise.Carrier.
func (v *supervisor) ClearDelivered() { v.delivered = nil }

// Delivering implements supervise.Carrier.
func (v *supervisor) Delivering() *supervise.Volatile { return v.delivering }

// RestoreVolatile implements supervise.Carrier.
func (v *supervisor) RestoreVolatile(waiting []*supervise.Volatile) {
	v.skipWaitingEvents()
	for _, saved := range waiting {
		switch value := saved.Value.(type) {
		case savedEvent:
			value.emit(v.schedule.World())
			v.events = append(v.events, saved)
		case *savedExit:
			b, msg := v.restoreExit(value)
			if b == nil {
				v.delivered = append(v.delivered, saved)
				continue
			}
			b.messages = append(b.messages, msg)
			b.noteSaved(msg, saved)
		}
	}
}

// restoreExit returns a message for an exit, and the inbox that has its rows. That is nil if the world
// has no such system, as when the game had added it after set-up.
func (v *supervisor) restoreExit(exit *savedExit) (*inbox, message) {
	b := inboxOf(v.schedule.names[exit.system])
	if b == nil || b.exit == nil || !b.exitRows.fits(exit.row) {
		return nil, message{}
	}
	msg := message{entity: exit.entity, kind: exited, reason: exit.reason, number: b.exitRows.copyIn(exit.row)}
	for n, t := range b.pathLogs {
		at := pathRecord{first: uint32(len(t.reached)), row: uint32(len(t.exitRows.present))}
		for i := 0; n < len(exit.paths) && i < len(exit.paths[n].rows) && t.exitRows.fits(exit.paths[n].rows[i]); i++ {
			t.reached = append(t.reached, exit.paths[n].reached[i])
			t.exitRows.copyIn(exit.paths[n].rows[i])
		}
		at.end = uint32(len(t.reached))
		msg.record = uint32(len(t.records))
		t.records = append(t.records, at)
	}
	return b, msg
}

// DeliverVolatile implements supervise.Carrier.
func (v *supervisor) DeliverVolatile(saved *supervise.Volatile) {
	s := v.schedule
	s.start()
	defer s.end()
	v.delivered = append(v.delivered, saved)
	switch value := saved.Value.(type) {
	case savedEvent:
		value.deliver(s.World())
	case *savedExit:
		b, msg := v.restoreExit(value)
		if b != nil {
			s.scoped(b.system.name, func() { b.deliver(msg) })
		}
	}
	v.DeliverEvents()
}
