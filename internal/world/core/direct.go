package core

import (
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// A cursor is too much for one row, which is all that a projection or a system's callback often wants. This file gives
// such a row straight from the columns, to a caller who holds a scope already.

// Direct reports whether DirectRow can give the query's rows: no field is an alias, a sparse tag or guarded, and none
// that it may write is watched. That holds until the world's Version changes.
func (q *Query) Direct() bool { return q.directAt == q.world.version || q.findDirect() }

func (q *Query) findDirect() bool {
	for i, c := range q.fields {
		if c.isAlias || c.sparse || c.guarded || q.writes[i] && c.feed.wants(Written) {
			return false
		}
	}
	if !q.world.scope.frozen {
		q.directAt = q.world.version
	}
	return true
}

// Version changes whenever a watcher, a hook, a tracker, a rule or a guard comes or goes.
func (w *World) Version() uint64 { return w.version }

// DirectRow returns the row of the living entity in slot i, for a query that is Direct and whose rows have the type R.
func DirectRow[R any](q *Query, i uint32) (row R) {
	inline.Inner(func() {
		slot, pointers := &q.world.index.Slots()[i], mem.Pointers(&row)
		for n, c := range q.fields[:len(pointers)] {
			if column := c.columns[slot.Table]; column != nil {
				pointers[n] = column.At(slot.Row)
			}
		}
	})
	return row
}

// EndDirectRow follows user code that has had the DirectRow of e, if the world's Version has changed meanwhile. A watcher
// that the code has started has no copy to compare with, so it is told of a write.
func (q *Query) EndDirectRow(e Entity) {
	for i, c := range q.fields {
		if q.writes[i] && !c.Get(e).IsNil() {
			c.feed.publish(Written, e)
		}
	}
}
