package core

import (
	"math"
	"slices"

	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// Access says what a loop does with the runs that a cursor gives it.
type Access uint8

// The kinds of access.
const (
	ByRow    Access = iota // it takes a row at a time, so runs may be short
	ByChunk                // it takes whole runs
	NoAccess               // it writes nothing
)

// watchedRun is the most rows in a window whose values are compared. It keeps them
// and their copy in the first-level cache.
const watchedRun = 128

// Bases has the address of the first value of each field in a window. It is nil
// for an optional field that the window lacks.
type Bases [maxArity]mem.Ptr

// rowRange is some consecutive rows.
type rowRange struct{ first, end uint32 }

func (r rowRange) len() int { return int(r.end - r.first) }

// Cursor walks a query as runs of consecutive matching rows, so that the loop over a run has nothing to test.
// The world is deferred while it is open.
//
// It finds many runs of one table at a time, which are a window. All that is costly is done once for each window, so
// a run of one row costs little more than that row.
type Cursor struct {
	// Entities and Base are arrays, of which the current run is the elements from First up to End.
	Entities   []Entity
	Base       Bases
	First, End int

	window []rowRange
	begun  int // how many of the window's runs have been given out

	world  *World
	query  *Query // nil once the cursor is closed
	serial uint64 // 0 for a cursor of a worker, which the world does not know
	access Access
	// maxRows bounds the rows of a window. If oneRun is set, a window has only one run, and arrays of its own.
	maxRows int
	oneRun  bool

	finder runFinder

	// These keep their memory from one use to the next.
	only   [1]rowRange // the window, if it has one run
	audits []audit
	boxes  [maxArity]*mem.Column // the values of fields that are aliases
}

// Open starts a walk. Next closes the cursor at the end, and Stop before it.
func (q *Query) Open(access Access) *Cursor {
	if s := &q.world.scope; s.frozen {
		s.lock.Lock()
		defer s.lock.Unlock()
	}
	if q.order != nil {
		q.order.update()
	}
	c := q.openCursor(access)
	f := &c.finder
	switch {
	case q.order != nil:
		f.list, f.order = q.order.sorted, q.order
		if c.serial != 0 {
			q.order.readers++
		}
	case q.anchor == nil:
		q.catchUp()
		if tag := q.rareTag(); tag != nil {
			f.setList(tag.tagged.AppendTo(f.buffer[:0]))
		} else {
			f.tables = q.tables
		}
	case q.world.Alive(q.anchor.Parts[0].Entity):
		f.setList(q.anchor.Relation.AppendSources(f.buffer[:0], q.anchor.Parts[0].Entity.Index()))
	}
	return c
}

// OpenAmong starts a walk over those of the entities that are alive and match.
func (q *Query) OpenAmong(entities ...Entity) *Cursor {
	c := q.openCursor(ByRow)
	list := c.finder.buffer[:0]
	for _, e := range entities {
		if q.world.Alive(e) {
			list = append(list, e.Index())
		}
	}
	c.finder.setList(list)
	return c
}

// OpenAlong starts a walk over the entities that a path reaches from e.
func (q *Query) OpenAlong(path Path, e Entity) *Cursor {
	c := q.openCursor(ByRow)
	c.finder.setList(path.Append(c.finder.buffer[:0], e))
	return c
}

func (q *Query) openCursor(access Access) *Cursor {
	w, s := q.world, &q.world.scope
	var c *Cursor
	if n := len(s.spare) - 1; n >= 0 && !s.frozen {
		c, s.spare = s.spare[n], s.spare[:n]
	} else {
		c = &Cursor{world: w}
	}
	c.query, c.access = q, access
	c.limitWindows()
	if !s.frozen {
		s.opened++
		c.serial = s.opened
		s.open = append(s.open, c)
		s.depth++
	}
	return c
}

// limitWindows sets maxRows and oneRun to what the query's fields need.
func (c *Cursor) limitWindows() {
	q, frozen := c.query, c.world.scope.frozen
	c.maxRows, c.oneRun = math.MaxInt32, false
	for i, field := range q.fields {
		careful := field.isAlias || field.guarded || q.writes[i] && field.feed.wants(Written)
		switch {
		case c.access == NoAccess:
		case q.optional && field.sparse || field.isAlias && slices.ContainsFunc(field.implementations, isSparse):
			c.maxRows, c.oneRun = 1, true // neighbours may differ in what they have
		case careful:
			// The writes to a chunk are reported as the loop leaves it. Boxes and a worker's copies are not a table long.
			c.oneRun = c.oneRun || c.access == ByChunk || field.isAlias || frozen
			if c.access == ByRow && !frozen {
				c.maxRows = min(c.maxRows, watchedRun)
			}
		}
	}
}

func isSparse(c *Component) bool { return c.sparse }

// Next moves to the next run. At the end it closes the cursor and returns false.
func (c *Cursor) Next() (more bool) {
	inline.Do(func() {
		more = c.begun < len(c.window) || c.nextWindow()
		if more {
			run := c.window[c.begun]
			c.First, c.End = int(run.first), int(run.end)
			c.begun++
		}
	})
	return more
}

func (c *Cursor) nextWindow() bool {
	if c.query == nil {
		return false
	}
	c.endWindow()
	f := &c.finder
	if len(f.found) == 0 && !f.find(c.query, c.maxRows, c.access) {
		c.recycle()
		return false
	}
	if c.oneRun {
		c.beginOneRun(f.table, f.found[0])
		f.found = f.found[1:]
	} else {
		c.Entities, c.window, f.found = f.table.entities, f.found, nil
		c.beginWindow(f.table, 0)
	}
	return true
}

func (c *Cursor) beginOneRun(t *table, run rowRange) {
	c.only[0] = rowRange{0, run.end - run.first}
	c.Entities, c.window = t.entities[run.first:run.end], c.only[:]
	c.beginWindow(t, run.first)
}

// beginWindow points Base at the rows of Entities, which start at the given row of t, and starts their audits.
func (c *Cursor) beginWindow(t *table, origin uint32) {
	for i, field := range c.query.fields {
		stored, column := field, field.columns[t.id]
		if column == nil {
			stored = field.resolveAt(t.id, c.firstEntity().Index())
			if stored == nil {
				c.Base[i] = mem.Ptr{}
				continue
			}
			column = t.columnOf(stored)
		}
		values := column.At(origin)
		if stored.guarded && c.access != NoAccess {
			values = stored.guardRows(t, origin, c.window)
		}
		if c.mustAudit(i, stored) {
			c.beginAudit(stored, values)
		}
		if stored != field && c.access != NoAccess {
			values = c.box(i, stored, values)
		}
		c.Base[i] = values
	}
}

func (c *Cursor) firstEntity() Entity { return c.Entities[c.window[0].first] }

// box returns the values of the alias that is field i, given those of the component that implements it.
func (c *Cursor) box(i int, stored *Component, values mem.Ptr) mem.Ptr {
	field := c.query.fields[i]
	if c.boxes[i] == nil || c.boxes[i].Type != field.mem {
		c.boxes[i] = mem.NewColumn(field.mem, len(c.Entities))
	}
	c.boxes[i].Reserve(len(c.Entities))
	for row := range uint32(len(c.Entities)) {
		field.Box(stored, c.boxes[i].At(row), values.Add(uintptr(row)*stored.mem.Size))
	}
	return c.boxes[i].At(0)
}

// storedFields yields the position of each field that the current window has, with the component that is
// stored for it. That differs from the field for an alias.
func (c *Cursor) storedFields(yield func(int, *Component) bool) {
	for i := 0; i < len(c.query.fields) && len(c.window) > 0; i++ {
		if stored := c.query.fields[i].Resolve(c.firstEntity()); stored != nil && !yield(i, stored) {
			return
		}
	}
}

// place returns the table of the current window, and the row there of Entities[0].
func (c *Cursor) place() (t *table, origin uint32) {
	slot := c.world.index.Find(c.Entities[0])
	return c.world.tables.list[slot.Table], slot.Row
}

// mustAudit reports whether the cursor looks for writes to field i, for which a table has the
// component stored.
func (c *Cursor) mustAudit(i int, stored *Component) bool {
	return stored.feed.wants(Written) && c.access != NoAccess && (c.query.writes[i] || stored.auditsReads) &&
		stored.mem.Size > 0 && !c.world.scope.frozen
}

// endWindow reports the writes to the runs that have been given out.
func (c *Cursor) endWindow() {
	for i := range c.audits {
		c.audits[i].end(c.window[:c.begun])
	}
	c.audits, c.window, c.begun = c.audits[:0], nil, 0
}

// Stop closes the cursor early. The loop has visited the current run up to the given element.
func (c *Cursor) Stop(end int) {
	if c.query == nil {
		return
	}
	if c.begun > 0 {
		run := &c.window[c.begun-1]
		run.end = max(run.first, uint32(end))
	}
	c.endWindow()
	c.recycle()
}

func (c *Cursor) recycle() {
	if c.serial == 0 {
		c.query = nil
		return
	}
	c.close()
	c.world.scope.spare = append(c.world.scope.spare, c)
	c.world.Leave()
}

// abandon closes a cursor whose loop did not. The loop may still hold it, as
// iter.Pull can, so it is not reused.
func (c *Cursor) abandon() {
	c.noteAbandonedColumns()
	c.endWindow()
	c.close()
	c.world.scope.depth--
}

func (c *Cursor) close() {
	s := &c.world.scope
	if last := len(s.open) - 1; s.open[last] == c {
		s.open = s.open[:last]
	} else {
		s.open = slices.DeleteFunc(s.open, func(other *Cursor) bool { return other == c })
	}
	c.finder.reset()
	c.query, c.Entities, c.Base, c.First, c.End = nil, nil, Bases{}, 0, 0
}
