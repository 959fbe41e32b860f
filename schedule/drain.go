package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/supervise"
)

// This file delivers the messages of an inbox to its system's callbacks.

// callbackNames has the Op of the error for a panic, by the kind of message.
var callbackNames = [...]string{entered: "Enter", exited: "Exit", updated: "Update"}

// drain delivers the messages that are waiting, until a callback disables the system.
func (b *inbox) drain() {
	if len(b.messages) > 0 {
		b.drainFirst(len(b.messages), &b.system.disabled)
	}
}

// drainFirst delivers the given number of messages, or fewer if a callback sets stop.
func (b *inbox) drainFirst(count int, stop *bool) {
	n := b.deliverFirst(&b.messages, count, stop)
	b.messages = b.messages[:copy(b.messages, b.messages[n:])]
	b.entries.forgetPositions()
	b.backlog.seen = max(b.backlog.seen-n, 0)
	if !slices.ContainsFunc(b.messages, func(msg message) bool { return msg.kind != updated }) {
		b.cancelled.clear()
		b.entries.any = false
		b.exitRows.reset()
		b.backlog.exitsSeen = 0
		for _, t := range b.pathLogs {
			t.reset()
		}
	}
}

// deliver delivers one message out of turn.
func (b *inbox) deliver(msg message) { b.deliverFirst(&[]message{msg}, 1, new(bool)) }

// deliverFirst delivers count messages of a list, which callbacks may add to, or fewer if one sets stop. It returns how many.
// One guard serves them all, as it costs more than most callbacks. After a panic, another takes up the rest.
func (b *inbox) deliverFirst(messages *[]message, count int, stop *bool) (delivered int) {
	w := b.world
	reason := w.Reason()
	for delivered < count && !*stop {
		b.audience.post()
		b.audience.draining = true
		err := w.Guard(func() {
			defer func() { b.visited = b.current.entity }() // after a panic, the guard ends the visit
			b.visitor.Open(b.query)
			b.deliverFrom(messages, &delivered, count, stop)
			b.visitor.Close()
		})
		b.audience.draining = false
		if err != nil {
			w.Report(&ecs.Error{Op: callbackNames[b.current.kind], Entity: b.current.entity, Err: err})
		}
		b.current, b.visited = message{}, 0
	}
	w.SetReason(reason)
	return delivered
}

// deliverFrom delivers the messages from a position up to end. It advances the position before each callback.
func (b *inbox) deliverFrom(messages *[]message, position *int, end int, stop *bool) {
	supervised := b.system.schedule.supervisor.hosted() || b.skipped != nil || b.backlog.exits != nil
	for *position < end && !*stop {
		msg := &(*messages)[*position]
		*position++
		b.current = *msg
		if supervised || msg.stored {
			if !b.supervise(msg) {
				continue
			}
		}
		e := msg.entity
		switch msg.kind {
		case entered:
			if !b.tracker.Has(e) {
				b.cancelled.add(e)
				continue
			}
			b.cancelled.remove(e)
			b.world.SetReason(msg.reason)
			b.callLive(b.enter, e)
		case updated:
			u := b.updates[msg.update]
			if !u.pending.counts(e, msg.number) {
				continue
			}
			u.pending.delivered(e)
			if u.isField || u.component.Resolve(e) != nil {
				b.world.SetReason(core.Ordinary)
				b.callLive(u.call, e)
			}
		case exited:
			if !b.cancelled.remove(e) {
				b.world.SetReason(msg.reason)
				b.exit(e, &b.exitRows.arrays, msg.number) // a member has had every field
				b.visitor.AbandonLoops()
			}
		}
	}
}

// callLive gives a callback the live row of the current message's entity.
func (b *inbox) callLive(call callback, e ecs.Entity) {
	inline.Outer(func() {
		fields, row := b.visitor.Begin(e)
		call(e, fields, row)
		if !b.visitor.TryEnd() {
			b.visited = b.current.entity
			b.visitor.End()
			b.visited = 0
		}
	})
}

// supervise does what a host needs when a message's turn has come. It reports whether the message is then to be
// treated as it would be in a world without a host.
func (b *inbox) supervise(msg *message) bool {
	b.backlog.stale = b.backlog.stale || msg.stored
	switch msg.kind {
	case entered:
		return b.superviseEntry(*msg)
	case exited:
		b.exitDelivered(msg.number)
		return b.cancelled.has(msg.entity) || !b.unpark(msg.entity) && !b.skips(msg.entity, supervise.Exit)
	case updated:
		return b.superviseUpdate(*msg)
	}
	return false
}

func (b *inbox) superviseEntry(msg message) bool {
	e, v := msg.entity, &b.system.schedule.supervisor
	skipped := b.skips(e, supervise.Enter)
	switch {
	case !b.tracker.Has(e):
		// The system knew a sector's loaded entity before the load, so it is owed the Exit.
		return skipped || !v.reloaded(msg)
	case skipped:
		b.cancelled.remove(e)
		b.park(msg)
	case msg.reason != core.Loading:
		v.recordCall(b.system, msg)
	}
	return !skipped
}

func (b *inbox) superviseUpdate(msg message) bool {
	e, u := msg.entity, b.updates[msg.update]
	switch {
	case !u.pending.counts(e, msg.number):
	case b.skips(e, supervise.Update):
		b.park(msg) // it still counts, so later changes add no message
		return false
	case msg.stored && u.component.Resolve(e) != nil:
		b.system.schedule.supervisor.recordCall(b.system, msg)
	}
	return true
}
