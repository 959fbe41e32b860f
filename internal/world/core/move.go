package core

import (
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file takes entities from one table to another, with the values that both tables have.

// move moves some entities of via.from to consecutive rows, and returns the first. ids must not be a part
// of the table's own list.
func (w *World) move(via *transition, ids ...Entity) (first uint32) {
	first = uint32(len(via.to.entities))
	switch {
	case via.from == via.to:
	case len(ids) == 1:
		w.moveOne(via, ids[0])
	case via.from.leads(ids):
		w.moveTable(via)
	default:
		via.to.reserve(len(ids))
		for n := 0; n < len(ids); n += moveBatch {
			w.moveSome(via, ids[n:min(n+moveBatch, len(ids))])
		}
	}
	return first
}

func (w *World) moveOne(via *transition, e Entity) (row uint32) {
	via.to.reserve(1)
	slots := w.index.Slots()
	slot := &slots[e.Index()]
	old := slot.Row
	row = via.to.appendRow(e)
	last := via.from.removeEntity(old, slots)
	slot.Table, slot.Row = via.to.id, row
	mem.CopyRow(via.targets, row, via.from.columns, old)
	mem.RemoveRow(via.from.columns, old, last)
	return row
}

// moveBatch is how many scattered rows are moved together, a column at a time.
const moveBatch = 64

// moveSome moves up to moveBatch entities, for which there is room.
func (w *World) moveSome(via *transition, ids []Entity) {
	var places [moveBatch]mem.Place
	var indexes [moveBatch]uint32
	slots, first := w.index.Slots(), uint32(len(via.to.entities))
	for n, e := range ids {
		indexes[n], places[n].Row = e.Index(), slots[e.Index()].Row
	}
	for n, target := range via.targets {
		if target != nil {
			mem.Gather(target.At(first), via.from.columns[n], places[:len(ids)])
		}
	}
	for rest := indexes[:len(ids)]; len(rest) > 0; {
		rest = via.from.removeRows(rest, slots)
	}
	via.to.entities = append(via.to.entities, ids...)
	via.to.pointSlots(first, slots)
}

// moveTable moves every entity of a table. If the other is empty, the two trade their arrays and no value is copied.
func (w *World) moveTable(via *transition) {
	from, to := via.from, via.to
	first, n := uint32(len(to.entities)), len(from.entities)
	// CloseOpenLoops must find the array that an abandoned loop points into under the same column.
	if first == 0 && len(w.abandonedColumns) == 0 {
		for k, column := range from.columns {
			if via.targets[k] != nil {
				column.Swap(via.targets[k])
			} else {
				column.Forget(0, n)
			}
		}
		from.entities, to.entities = to.entities, from.entities
		from.fitColumns()
		to.fitColumns()
	} else {
		to.reserve(n)
		for k, target := range via.targets {
			if target != nil {
				target.Load(first, from.columns[k].At(0), n)
			}
		}
		to.entities = append(to.entities, from.entities...)
		from.truncate(0)
	}
	to.pointSlots(first, w.index.Slots())
}

// pointSlots makes the slots of the entities in the rows from first on say so.
func (t *table) pointSlots(first uint32, slots []entity.Slot) {
	id := t.id
	for n, e := range t.entities[first:] {
		slot := &slots[e.Index()]
		slot.Table, slot.Row = id, first+uint32(n)
	}
}

// inlineMove is all that moveInline needs of a transition.
type inlineMove struct {
	table    uint32 // the id of from
	from, to *table
	column   *mem.Column
	mover    mem.RowMover // for every column of from
}

// canMoveInline reports whether the transition from a table is cached, and moveInline can take it.
func (c *Component) canMoveInline(table uint32) (ok bool) {
	inline.Do(func() {
		if c.recent.table != table {
			if int(table) >= len(c.transitions) || c.transitions[table] == nil || c.transitions[table].inline == nil {
				return
			}
			c.recent = *c.transitions[table].inline
		}
		to := c.recent.to
		ok = len(to.entities) < cap(to.entities)
	})
	return ok
}

// moveInline is World.move without a call, for the transition that canMoveInline has just allowed. It returns the new row.
func (c *Component) moveInline(e Entity, slot *entity.Slot) (to uint32) {
	inline.Do(func() {
		s, row := &c.recent, slot.Row
		to = s.to.appendRow(e)
		last := s.from.removeEntity(row, c.world.index.Slots())
		slot.Table, slot.Row = s.to.id, to
		s.mover.Move(to, row, last)
	})
	return to
}
