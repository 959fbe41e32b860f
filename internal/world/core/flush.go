package core

import (
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// flush applies the queue, and whatever its hooks add, when the outermost scope has ended.
func (w *World) flush() {
	q := &w.queue
	w.scope.depth++
	origin, reason := w.scope.origin, w.SetReason(Ordinary)
	for i, again := 0, true; again; {
		for i < len(q.commands) {
			w.withdrawForecast()
			if n := w.applyQuiet(q.commands[i:]); n > 0 {
				i += n
				continue
			}
			c := q.commands[i]
			i++
			w.scope.origin, q.origin = q.origins[c.origin], c.origin+1
			if err := w.apply(c); err != nil {
				w.Report(err)
			}
			w.forgetRemovals(c)
		}
		w.SetOrigin(origin)
		w.settle()
		again = i < len(q.commands)
	}
	q.reset()
	w.scope.reason = reason
	w.scope.depth--
	w.deliverFailures()
}

// applyQuiet applies the first commands for as long as they cannot fail and concern no hook or tracker, and
// returns how many those were.
func (w *World) applyQuiet(commands []command) (n int) {
	for n < len(commands) {
		c := &commands[n]
		if c.op == opSpawn {
			if c.target != 0 || !w.tables.list[c.id].quietSpawn {
				return n
			}
			n += w.applySpawns(commands[n:])
			continue
		}
		slot := w.index.Find(c.entity)
		if slot == nil {
			return n
		}
		switch c.op {
		case opSet, opRemove:
			if !w.registry.components[c.id].applyQuiet(c, slot) {
				return n
			}
		case opDestroy:
			if slot.Flags != flagDestroyQueued || !w.destroyAlone(c.entity, slot) {
				return n
			}
		default:
			return n
		}
		n++
	}
	return n
}

// applyQuiet applies a command that adds or removes c, if that is quiet.
func (c *Component) applyQuiet(queued *command, slot *entity.Slot) bool {
	e, adds := queued.entity, queued.op == opSet
	switch {
	case c.sparse:
		if !c.quietTag || !c.flip(slot, e, adds) {
			return false
		}
	case (c.columns[slot.Table] == nil) != adds || !c.checksNothing:
		return false
	case c.canMoveInline(slot.Table):
		row := c.moveInline(e, slot)
		if adds {
			c.recent.column.Put(row, c.staged.column.At(queued.row))
		}
	default:
		s := c.transition(slot.Table, adds)
		if !s.quiet {
			return false
		}
		row, event := c.world.moveOne(s, e), Removed
		if adds {
			s.column.Put(row, c.staged.column.At(queued.row))
			event = Added
		}
		c.feed.publish(event, e)
	}
	if !adds {
		c.forgetRemoval(e)
	}
	return true
}

func (w *World) apply(c command) error {
	if c.op != opSpawn && c.entity != 0 && !w.Alive(c.entity) {
		w.queue.dropped++
		return nil
	}
	switch c.op {
	case opSpawn:
		w.applySpawns([]command{c})
	case opDestroy:
		w.DestroyNow(c.entity)
	case opSet:
		component := w.registry.components[c.id]
		component.applySet(c.entity, component.staged.column.At(c.row))
	case opRemove:
		w.registry.components[c.id].applyRemove(c.entity)
	case opLink, opLinkData, opReparent:
		return w.registry.relations[c.id].applyLink(c)
	case opUnlink:
		return w.registry.relations[c.id].applyUnlink(c.entity, c.target)
	case opSetKey:
		return w.SetKeyNow(c.entity, w.queue.keys[c.row])
	case opCall:
		return w.queue.calls[c.row].run()
	case opSetAll:
		component := w.registry.components[c.id]
		component.applyAll(w.queue.batchOf(c), component.staged.column.At(c.row))
	case opRemoveAll:
		w.registry.components[c.id].applyAll(w.queue.batchOf(c), mem.Ptr{})
	case opDestroyAll:
		w.applyDestroyAll(w.queue.batchOf(c))
	}
	return nil
}

// DiscardQueued drops every queued change. The caller holds the world's outermost scope.
func (w *World) DiscardQueued() { w.discardQueued(0) }

// discardQueued drops the commands from the given position on.
func (w *World) discardQueued(from int) {
	w.withdrawForecast()
	for _, c := range w.queue.commands[from:] {
		switch {
		case c.op == opCall && w.queue.calls[c.row].cancel != nil:
			w.queue.calls[c.row].cancel()
		case c.op == opDestroyAll:
			for _, e := range w.queue.batchOf(c) {
				if slot := w.index.Find(e); slot != nil {
					slot.Flags &^= flagDestroyQueued
				}
			}
		case !w.Addressable(c.entity):
		case c.op == opSpawn:
			w.index.Release(c.entity.Index())
		case c.op == opDestroy:
			w.index.Slots()[c.entity.Index()].Flags &^= flagDestroyQueued
		}
		w.forgetRemovals(c)
		w.queue.dropped++
	}
	w.queue.commands = w.queue.commands[:from]
	if from == 0 {
		w.queue.reset()
	}
}
