package schedule

import (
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
		n := 1
		if !b.updatesOnEntry {
			n = len(news)
		}
		for n < len(news) && news[n-1].kind != entered {
			n++
		}
		b.copyNews(news[:n], takes)
		if last := &news[n-1]; last.kind == entered && enabled && b.updatesOnEntry {
			b.postEntryUpdates(last.entity, last.reason)
		}
		news = news[n:]
	}
	if len(b.pathLogs) > 0 && first < len(b.messages) && b.messages[first].kind != updated {
		b.recordPaths(&b.messages[first])
	}
}

// copyNews adds the messages for some news. It is quickest to copy them all, and take back those that are not wanted.
func (b *inbox) copyNews(news []message, takes intake) {
	first := len(b.messages)
	b.messages = append(b.messages, news...)
	if b.adopt(b.messages[first:], takes) {
		return
	}
	kept := first
	for n := first; n < len(b.messages); n++ {
		if b.messages[n].kind != unwanted {
			b.messages[kept] = b.messages[n]
			kept++
		}
	}
	b.messages = b.messages[:kept]
}

// adopt makes copies of news into the inbox's own messages, or marks them unwanted. It reports whether all are wanted.
// It runs for every change and system, so it makes no call, which would put its variables on the stack.
func (b *inbox) adopt(messages []message, takes intake) (all bool) {
	all = true
	for n := range messages {
		msg := &messages[n]
		switch msg.kind {
		case entered:
			if takes.entries {
				b.noteEntry(msg.reason)
				continue
			}
		case exited:
			e := msg.entity
			for _, u := range b.updates {
				u.pending.outdate(e)
			}
			if takes.exits {
				msg.number += takes.firstExit
				continue
			}
		default:
			e, u := msg.entity, b.updateFor(msg)
			if u != nil && takes.updates && !u.pending.has(e) {
				serial := b.serial + 1
				u.pending.add(e, serial)
				msg.update, msg.number, b.serial = u.position, serial, serial
				continue
			}
		}
		msg.kind, all = unwanted, false
	}
	return all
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
