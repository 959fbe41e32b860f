package core

import (
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// Visitor gives user code the rows of entities that its caller chooses, one at a time, as a system's callbacks need.
// Each row is a window of a cursor that stays open in between, so writes are noticed as they are in any loop.
//
// Open it inside [World.Guard]. If user code panics, that ends the row and closes the visitor.
type Visitor struct {
	world  *World
	cursor *Cursor
	loops  int // how many cursors are open, with that one
	// version is the world's when the rest was worked out. plan counts how often that has been done.
	version, plan uint64
	// direct means that no field is an alias or guarded. One window, of entity alone, and its audits then serve for
	// every row. Between rows entity is zero, and the cursor's slice of audits is cut to length zero.
	direct bool
	entity [1]Entity
	// audited has the position of each audit's field.
	audited []uint8
	// quick is version if Begin and TryEnd can do without a call, and otherwise zero. They can if it is direct and has
	// at most one audit, of a plain type. only is that audit or nil, and onlyField and onlySize describe its field.
	quick     uint64
	only      *audit
	onlyField uint8
	onlySize  uintptr
	tables    []visitedTable // by id
}

// visitedTable has the arrays of the fields in one table, if plan is that of its Visitor.
type visitedTable struct {
	plan   uint64
	fields Bases
}

// Open starts to visit rows of a query.
func (v *Visitor) Open(q *Query) {
	v.world, v.cursor = q.world, q.openCursor(ByRow)
	v.loops = len(v.world.scope.open)
	v.version, v.quick, v.audited = 0, 0, v.audited[:0]
}

// Begin returns the row of e, which must match the query, as an element of an array for each field. It is valid until End.
func (v *Visitor) Begin(e Entity) (fields *Bases, row uint32) {
	inline.Do(func() {
		slot := &v.world.index.Slots()[e.Index()]
		if table := int(slot.Table); v.quick == v.world.version && table < len(v.tables) && v.tables[table].plan == v.plan {
			v.entity[0] = e
			fields, row = &v.tables[table].fields, slot.Row
			if a := v.only; a != nil {
				value := fields[v.onlyField%maxArity].Add(uintptr(row) * v.onlySize)
				a.values = value
				v.cursor.audits = v.cursor.audits[:1]
				a.before.PutSmall(0, value)
			}
		} else {
			fields, row = v.begin(e, slot.Table, slot.Row)
		}
	})
	return fields, row
}

func (v *Visitor) begin(e Entity, table, row uint32) (*Bases, uint32) {
	c := v.cursor
	if v.version != v.world.version {
		v.prepare(e)
	}
	if !v.direct {
		c.beginOneRun(v.world.tables.list[table], rowRange{row, row + 1})
		c.begun = 1
		return &c.Base, 0
	}
	if int(table) >= len(v.tables) || v.tables[table].plan != v.plan {
		v.findArrays(v.world.tables.list[table])
	}
	fields := &v.tables[table].fields
	v.entity[0] = e
	c.audits = c.audits[:len(v.audited)]
	for n, field := range v.audited {
		a := &c.audits[n]
		a.values = fields[field].Add(uintptr(row) * a.component.mem.Size)
		if a.before != nil {
			a.before.PutSmall(0, a.values)
		}
	}
	return fields, row
}

func (v *Visitor) findArrays(t *table) {
	v.tables = mem.Extend(v.tables, int(t.id)+1)
	visited := &v.tables[t.id]
	visited.plan = v.plan
	for i, field := range v.cursor.query.fields {
		visited.fields[i] = t.columnOf(field).At(0)
	}
}

// prepare decides how rows are given from e on.
func (v *Visitor) prepare(e Entity) {
	v.dropAudits()
	c := v.cursor
	v.plan++
	v.version, v.quick, v.direct = v.world.version, 0, true
	for _, field := range c.query.fields {
		v.direct = v.direct && !field.isAlias && !field.guarded
	}
	if !v.direct {
		return
	}
	c.only[0] = rowRange{0, 1}
	c.Entities, c.window, c.begun = v.entity[:], c.only[:], 1
	for i, field := range c.query.fields {
		if c.mustAudit(i, field) {
			c.beginAudit(field, field.Get(e))
			v.audited = append(v.audited, uint8(i))
		}
	}
	switch {
	case len(c.audits) == 0:
		v.quick, v.only = v.version, nil
	case len(c.audits) == 1 && c.audits[0].component.mem.Plain:
		v.quick, v.only = v.version, &c.audits[0]
		v.onlyField, v.onlySize = v.audited[0], v.only.component.mem.Size
	}
}

// dropAudits ends the audits that are kept between rows. They have nothing to report.
func (v *Visitor) dropAudits() {
	c := v.cursor
	c.audits, c.begun = c.audits[:len(v.audited)], 0
	c.endWindow()
	v.audited = v.audited[:0]
}

// TryEnd ends the row that Begin has given, if there is nothing to report. Otherwise the caller calls End.
func (v *Visitor) TryEnd() (ended bool) {
	inline.Do(func() {
		if v.quick != v.world.version || len(v.world.scope.open) != v.loops {
			return
		}
		if a := v.only; a != nil {
			if !a.before.StartsWith(a.values) {
				return
			}
			v.cursor.audits = v.cursor.audits[:0]
		}
		v.entity[0], ended = 0, true
	})
	return ended
}

// End ends the row that Begin has given, and reports the writes to it. It also does AbandonLoops.
func (v *Visitor) End() {
	c := v.cursor
	if v.direct {
		for n := range c.audits {
			if a := &c.audits[n]; a.before == nil || !a.before.StartsWith(a.values) {
				a.report(a.window)
			}
		}
		c.audits = c.audits[:0]
		v.entity[0] = 0
	} else {
		c.endWindow()
	}
	v.AbandonLoops()
}

// AbandonLoops ends the loops that user code has left open since Open, as the end of a Guard does.
func (v *Visitor) AbandonLoops() {
	if len(v.world.scope.open) != v.loops {
		v.world.abandonCursors(v.cursor.serial)
	}
}

// Close ends the visits. It is called between rows.
func (v *Visitor) Close() {
	v.dropAudits()
	v.cursor.Stop(0)
	v.cursor, v.only = nil, nil
}

// CaptureRow is [Component.Capture] for some components of a living entity, each to a row of its column.
// It returns a bit for each that the entity has.
func (w *World) CaptureRow(e Entity, components []*Component, columns []*mem.Column, row uint32) (present uint8) {
	inline.Do(func() {
		slot := &w.index.Slots()[e.Index()]
		for i, c := range components {
			if column := c.columns[slot.Table]; column != nil && !c.guarded {
				columns[i].PutSmall(row, column.At(slot.Row))
			} else if !c.Capture(e, columns[i].At(row)) {
				continue
			}
			present |= 1 << (i & 7)
		}
	})
	return present
}
