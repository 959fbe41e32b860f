package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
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
		err := w.Guard(func() {
			defer func() { b.visited = b.current.entity }() // after a panic, the guard ends the visit
			b.visitor.Open(b.query)
			b.deliverFrom(messages, &delivered, count, stop)
			b.visitor.Close()
		})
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
	for n := *position; n < end && !*stop; n++ {
		*position = n + 1
		msg := &(*messages)[n]
		b.current, b.visited = *msg, 0
		if msg.stored {
			b.backlog.stale = true
		}
		var live callback
		switch msg.kind {
		case entered:
			b.world.SetReason(msg.reason)
			live = b.takeEntry(msg)
		case updated:
			b.world.SetReason(core.Ordinary)
			live = b.takeUpdate(msg)
		case exited:
			b.world.SetReason(msg.reason)
			if b.takeExit(msg) {
				b.exit(msg.entity, b.exitRows.row(msg.number))
			}
		}
		if live != nil {
			live(msg.entity, b.visitor.Begin(msg.entity))
			b.visited = msg.entity
			b.visitor.End()
		}
		b.visitor.AbandonLoops()
	}
}

// takeEntry does the bookkeeping for an entry whose turn has come, and returns the callback that is due, or nil.
func (b *inbox) takeEntry(msg *message) callback {
	e, v := msg.entity, &b.system.schedule.supervisor
	if !b.tracker.Has(e) {
		// The system knew a sector's loaded entity before the load, so it is owed the Exit.
		if !v.reloaded(*msg) || b.skips(e, supervise.Enter) {
			b.cancelled.add(e)
		}
		return nil
	}
	b.cancelled.remove(e)
	if b.skips(e, supervise.Enter) {
		b.park(*msg)
		return nil
	}
	if v.hosted() && msg.reason != core.Loading {
		v.recordCall(b.system, *msg)
	}
	return b.enter
}

// takeExit is takeEntry for an exit, and reports whether its callback is due.
func (b *inbox) takeExit(msg *message) bool {
	e := msg.entity
	if b.backlog.exits != nil {
		b.exitDelivered(msg.number)
	}
	if b.cancelled.remove(e) {
		return false
	}
	return b.skipped == nil || !b.unpark(e) && !b.skips(e, supervise.Exit)
}

// takeUpdate is takeEntry for an update.
func (b *inbox) takeUpdate(msg *message) callback {
	e, u := msg.entity, b.updates[msg.update]
	if u.serialOf(e) != msg.number {
		return nil
	}
	if b.skips(e, supervise.Update) {
		b.park(*msg) // its serial stays, so later changes add no message
		return nil
	}
	u.forget(e)
	if !u.isField && u.component.Resolve(e) == nil {
		return nil
	}
	if msg.stored {
		b.system.schedule.supervisor.recordCall(b.system, *msg)
	}
	return u.call
}
