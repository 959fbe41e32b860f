package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
)

// This file puts messages in an inbox.

// intake is which messages an inbox takes from some news.
type intake struct {
	entries, exits, updates bool
	// firstExit is the row, in the inbox's exitRows, of the exit that has the number 0 in the news.
	firstExit uint32
}

// receive turns the news of the inbox's audience into messages.
func (b *inbox) receive(a *audience) {
	enabled := !b.system.disabled
	takes := intake{entries: enabled && b.enter != nil, exits: enabled && b.exit != nil, updates: enabled}
	// Where these cases can arise, the audience posts each change alone.
	switch change := &a.news[0]; {
	case change.kind == updated && change.entity == b.visited:
		takes.updates = enabled && !b.ignoresVisit(change)
	case change.kind != exited:
	case b.skipped != nil && b.unpark(change.entity):
		takes.exits = false
	case takes.exits && a.opaque:
		takes.firstExit = b.exitRows.keep(change.entity)
	}
	if takes.exits && len(a.exitRows.present) > 0 {
		takes.firstExit = b.exitRows.appendAll(&a.exitRows)
	}
	for _, u := range b.updates {
		u.pending.reserve(a.slots)
	}
	first := len(b.messages)
	for news := a.news; len(news) > 0; {
		b.messages = slices.Grow(b.messages, len(news))
		n := b.copyNews(news, &takes)
		if last := &news[n-1]; last.kind == entered && enabled && b.updatesOnEntry {
			b.postEntryUpdates(last.entity, last.reason)
		}
		news = news[n:]
	}
	if len(b.pathLogs) > 0 && first < len(b.messages) && b.messages[first].kind != updated {
		b.recordPaths(&b.messages[first])
	}
}

// copyNews adds the messages for some news, for which there must be room. It stops after an entry that updates must
// follow, and returns how far it has got. It runs for every change and system, so it makes no call, which would
// put its variables on the stack.
func (b *inbox) copyNews(news []message, takes *intake) (n int) {
	out := b.messages[:cap(b.messages)]
	count := len(b.messages)
	for n < len(news) {
		change := &news[n]
		n++
		switch change.kind {
		case entered:
			if takes.entries {
				out[count] = *change
				count++
				b.noteEntry(change.reason)
			}
			if b.updatesOnEntry {
				news = news[:n]
			}
		case exited:
			for _, u := range b.updates {
				u.pending.outdate(change.entity)
			}
			if takes.exits {
				out[count] = *change
				out[count].number = takes.firstExit + change.number
				count++
			}
		default:
			u := b.updateFor(change)
			if u == nil || !takes.updates || u.pending.has(change.entity) {
				continue
			}
			b.serial++
			u.pending.add(change.entity, b.serial)
			out[count] = *change
			out[count].update, out[count].number = u.position, b.serial
			count++
		}
	}
	b.messages = b.messages[:count]
	return n
}

// updateFor returns the inbox's update for a change in the news, or nil.
func (b *inbox) updateFor(change *message) *update {
	if int(change.update) < len(b.updatesByWatch) {
		return b.updatesByWatch[change.update]
	}
	return nil
}

// ignoresVisit reports whether a change that comes from the system's own visit is to be ignored. A mere visit counts
// as a write to a type that cannot be compared, which would bring the same update round for ever.
func (b *inbox) ignoresVisit(change *message) bool {
	u := b.updateFor(change)
	return u != nil && b.current.kind == updated && b.current.update == u.position && u.component.Resolve(change.entity).Type().Opaque
}

// postEntry posts the Enter of an entity that is a member already, and moves its updates behind that.
func (b *inbox) postEntry(e ecs.Entity, reason core.Reason) {
	b.postEnter(message{entity: e, kind: entered, reason: reason})
	b.postEntryUpdates(e, reason)
}

func (b *inbox) postEnter(entry message) {
	b.recordPaths(&entry)
	b.messages = append(b.messages, entry)
	b.noteEntry(entry.reason)
}

func (b *inbox) noteEntry(reason core.Reason) {
	if reason == core.Ordinary {
		b.entries.any = true
	}
}

func (b *inbox) postEntryUpdates(e ecs.Entity, reason core.Reason) {
	for _, u := range b.updates {
		if u.onEntry || u.pending.has(e) {
			b.postUpdate(u, e, reason)
		}
	}
}

// postUpdate adds an update for e, which takes the place of any earlier one.
func (b *inbox) postUpdate(u *update, e ecs.Entity, reason core.Reason) {
	b.serial++
	u.pending.reserve(int(e.Index()) + 1)
	u.pending.outdate(e)
	u.pending.add(e, b.serial)
	b.messages = append(b.messages, message{entity: e, kind: updated, reason: reason, update: u.position, number: b.serial})
}

// recordPaths notes where the projections lead at an entry or exit.
func (b *inbox) recordPaths(msg *message) {
	for _, t := range b.pathLogs {
		msg.record = t.record(*msg)
	}
}
