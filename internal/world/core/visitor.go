package core

import "github.com/orrery/orrery/internal/world/mem"

// Visitor gives user code the rows of entities that its caller chooses, one at a time, as a system's callbacks need.
// Each row is a window of a cursor that stays open in between, so writes are noticed as they are in any loop.
//
// Open it inside [World.Guard]. If user code panics, that ends the row and closes the visitor.
type Visitor struct {
	cursor *Cursor
	// version is the world's when the rest was worked out.
	version uint64
	// direct means that no field is an alias or guarded. One window, of entity alone, and its audits then serve
	// for every row. Between rows, the cursor's slices of both are cut to length zero.
	direct bool
	entity [1]Entity
	// audited has the position of each audit's field.
	audited []uint8
}

// Open starts to visit rows of a query.
func (v *Visitor) Open(q *Query) {
	v.cursor, v.version, v.audited = q.openCursor(ByRow), 0, v.audited[:0]
}

// Begin returns the addresses of the fields of e, which must match the query. They are valid until End.
func (v *Visitor) Begin(e Entity) *Bases {
	c := v.cursor
	w := c.world
	if v.version != w.version {
		v.prepare(e)
	}
	slot := &w.index.Slots()[e.Index()]
	table, row := slot.Table, slot.Row
	if !v.direct {
		c.beginOneRun(w.tables.list[table], rowRange{row, row + 1})
		c.begun = 1
		return &c.Base
	}
	for i, field := range c.query.fields {
		value := field.tagValue
		if column := field.columns[table]; column != nil {
			value = column.At(row)
		}
		c.Base[i] = value
	}
	v.entity[0] = e
	c.window = c.window[:1]
	c.audits = c.audits[:len(v.audited)]
	for n, field := range v.audited {
		a := &c.audits[n]
		a.values = c.Base[field]
		if a.before != nil {
			a.before.PutSmall(0, a.values)
		}
	}
	return &c.Base
}

// prepare decides how rows are given from e on.
func (v *Visitor) prepare(e Entity) {
	v.dropAudits()
	c := v.cursor
	v.version, v.direct = c.world.version, true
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
}

// dropAudits ends the audits that are kept between rows. They have nothing to report.
func (v *Visitor) dropAudits() {
	c := v.cursor
	c.audits, c.begun = c.audits[:len(v.audited)], 0
	c.endWindow()
	v.audited = v.audited[:0]
}

// End reports the writes to the row that Begin has given.
func (v *Visitor) End() {
	c := v.cursor
	if !v.direct {
		c.endWindow()
		return
	}
	for n := range c.audits {
		if a := &c.audits[n]; a.before == nil || !a.before.StartsWith(a.values) {
			a.report(a.window)
		}
	}
	c.audits = c.audits[:0]
	c.window = c.window[:0]
}

// AbandonLoops ends the loops that user code has left open since Open, as the end of a Guard does.
func (v *Visitor) AbandonLoops() {
	if w := v.cursor.world; w.scope.opened != v.cursor.serial {
		w.abandonCursors(v.cursor.serial)
	}
}

// Close ends the visits. It is called between rows.
func (v *Visitor) Close() {
	v.dropAudits()
	v.cursor.Stop(0)
	v.cursor = nil
}

// CaptureRow is [Component.Capture] for some components of a living entity, each to a row of its column.
// It returns a bit for each that the entity has.
func (w *World) CaptureRow(e Entity, components []*Component, columns []*mem.Column, row uint32) (present uint8) {
	slot := &w.index.Slots()[e.Index()]
	for i, c := range components {
		if column := c.columns[slot.Table]; column != nil && !c.guarded {
			columns[i].PutSmall(row, column.At(slot.Row))
		} else if !c.Capture(e, columns[i].At(row)) {
			continue
		}
		present |= 1 << (i & 7)
	}
	return present
}
