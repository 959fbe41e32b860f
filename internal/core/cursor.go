package core

import (
	"slices"

	"github.com/orrery/orrery/internal/mem"
)

// Access says what a loop does with the runs that a cursor gives it.
type Access uint8

// The kinds of access.
const (
	Rows   Access = iota // it takes a row at a time, so runs may be short
	Chunks               // it takes whole runs
	Peek                 // it writes nothing
)

// watchedRun is the length of a run whose values are compared. It keeps the run
// and its copy in the first-level cache.
const watchedRun = 128

// Cursor walks a query as runs of consecutive matching rows, so that the loop
// over a run has nothing to test. The world is deferred while it is open.
type Cursor struct {
	// Entities and Base describe the current run: its entities, and the address
	// of its first value for each of the query's fields.
	Entities []Entity
	Base     [MaxArity]mem.Ptr

	world  *World
	query  *Query // nil once the cursor is closed
	serial uint64
	maxRun int

	tables []matchedTable // those not yet finished
	row    int            // where the next run may start in tables[0]

	// If listed is set, the cursor takes candidates from list instead.
	listed bool
	list   []uint32
	next   int

	audits []audit
}

// audit notices writes to one watched field.
type audit struct {
	component *Component
	field     int
	before    *mem.Column // the run's values at its start; nil if opaque
}

// Open starts a walk. Next closes the cursor at the end, and Stop before it.
func (q *Query) Open(access Access) *Cursor {
	w := q.world
	c := w.openCursor()
	c.query, c.maxRun = q, int(^uint(0)>>1)
	if q.anchor != nil {
		c.listed = true
		if target := q.anchor.Parts[0].Entity; w.Alive(target) {
			c.list = q.anchor.Relation.AppendSources(c.list, target.Index())
		}
	} else {
		q.catchUp()
		c.tables = q.tables
	}
	for i, field := range q.fields {
		if access != Peek && q.writes[i] && field.watched() && field.base == nil {
			c.audits = append(c.audits, audit{field, i, field.borrowShadow()})
			if access == Rows {
				c.maxRun = watchedRun
			}
		}
	}
	return c
}

func (w *World) openCursor() *Cursor {
	s := &w.scope
	var c *Cursor
	if n := len(s.spare) - 1; n >= 0 {
		c, s.spare = s.spare[n], s.spare[:n]
	} else {
		c = &Cursor{world: w}
	}
	s.opened++
	c.serial = s.opened
	s.open = append(s.open, c)
	w.Enter()
	return c
}

func (c *Component) borrowShadow() (shadow *mem.Column) {
	if n := len(c.shadows) - 1; n >= 0 {
		shadow, c.shadows = c.shadows[n], c.shadows[:n]
	} else if !c.mem.Opaque {
		shadow = mem.NewColumn(c.mem, watchedRun)
	}
	return shadow
}

// Next moves to the next run. At the end it closes the cursor and returns false.
func (c *Cursor) Next() bool {
	if c.query == nil {
		return false
	}
	c.audit(len(c.Entities))
	var t *Table
	var first, end int
	if c.listed {
		t, first, end = c.nextListed()
	} else {
		t, first, end = c.nextInTables()
	}
	if t == nil {
		c.recycle()
		return false
	}
	c.Entities = t.entities[first:end:end]
	for i, field := range c.query.fields {
		c.Base[i] = field.columns[t.id].At(uint32(first))
	}
	for _, a := range c.audits {
		if a.before != nil {
			a.before.Reserve(end - first)
			a.before.Load(c.Base[a.field], end-first)
		}
	}
	return true
}

func (c *Cursor) nextInTables() (t *Table, first, end int) {
	for ; len(c.tables) > 0; c.tables, c.row = c.tables[1:], 0 {
		t := c.tables[0]
		first, rows := c.row, len(t.entities)
		for t.perRow && first < rows && !c.query.filter.matches(c.world, t.entities[first].Index()) {
			first++
		}
		if first == rows {
			continue
		}
		limit := first + min(rows-first, c.maxRun)
		end := limit
		if t.perRow {
			for end = first + 1; end < limit && c.query.filter.matches(c.world, t.entities[end].Index()); {
				end++
			}
		}
		c.row = end
		return t.Table, first, end
	}
	return nil, 0, 0
}

func (c *Cursor) nextListed() (t *Table, first, end int) {
	slots := c.world.index.Slots()
	for ; c.next < len(c.list) && end-first < c.maxRun; c.next++ {
		i := c.list[c.next]
		if !c.query.filter.matches(c.world, i) {
			continue
		}
		slot := slots[i]
		if t == nil {
			t, first, end = c.world.tables.list[slot.Table], int(slot.Row), int(slot.Row)
		}
		if slot.Table != t.id || int(slot.Row) != end {
			break
		}
		end++
	}
	return t, first, end
}

// audit reports the writes to the first rows of the run, and ends the run.
func (c *Cursor) audit(visited int) {
	for _, a := range c.audits {
		for first := 0; first < visited; first += 64 {
			n := min(visited-first, 64)
			changed := ^uint64(0) >> (64 - n)
			if t := a.component.mem; a.before != nil {
				changed = t.Diff(a.before.At(uint32(first)), c.Base[a.field].Add(uintptr(first)*t.Size), n)
			}
			a.component.changedRows(c.Entities[first:first+n], changed)
		}
		if a.before != nil {
			a.before.Forget(0, len(c.Entities))
		}
	}
	c.Entities = nil
}

// Stop closes the cursor early, after the given number of the run's rows.
func (c *Cursor) Stop(visited int) {
	if c.query != nil {
		c.audit(visited)
		c.recycle()
	}
}

func (c *Cursor) recycle() {
	c.close()
	c.world.scope.spare = append(c.world.scope.spare, c)
	c.world.Leave()
}

// abandon closes a cursor whose loop did not. The loop may still hold it, as
// iter.Pull can, so it is not reused.
func (c *Cursor) abandon() {
	c.audit(len(c.Entities))
	c.close()
	c.world.scope.depth--
}

func (c *Cursor) close() {
	for _, a := range c.audits {
		if a.before != nil {
			a.component.shadows = append(a.component.shadows, a.before)
		}
	}
	s := &c.world.scope
	if last := len(s.open) - 1; s.open[last] == c {
		s.open = s.open[:last]
	} else {
		s.open = slices.DeleteFunc(s.open, func(other *Cursor) bool { return other == c })
	}
	*c = Cursor{world: c.world, list: c.list[:0], audits: c.audits[:0]}
}
