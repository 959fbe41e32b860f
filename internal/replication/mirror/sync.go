package mirror

import (
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/transfer/delta"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// sync makes the world agree with the server's entities and rows, wherever either has changed. For the sources
// in edits, nothing but the edit stands between the two.
func (m *Mirror) sync(edits map[source]protocol.EditedEdges) {
	d := &delta.Delta{Survives: func(i uint32) bool { return m.spawned[i] != 0 }}
	for i := range m.changedSlots.All() {
		have, want := m.spawned[i], m.ids[i]
		if have == want {
			continue
		}
		if have != 0 {
			d.Destroy = append(d.Destroy, have)
		}
		if want == 0 {
			continue
		}
		d.Slots = append(d.Slots, entity.SlotState{ID: want, State: entity.Alive})
		for _, c := range m.columns {
			if c.rows[i] != nil {
				c.Touched.Add(i)
			}
		}
	}
	for _, c := range m.columns {
		d.Columns = append(d.Columns, m.wanted(c, edits))
	}
	d.Placed = func() { m.noteApplied(d) }

	m.world.Enter()
	defer m.world.Leave()
	for _, conflict := range d.Apply("mirroring", m.world) {
		m.world.Report(conflict)
	}
}

// wanted decodes the rows of a column that the world may not agree with.
func (m *Mirror) wanted(c *column, edits map[source]protocol.EditedEdges) delta.Column {
	column := c.target
	if column.Resource != nil { // no watcher sees a write to a resource
		column.Rows = []delta.Row{{Value: m.wantedValue(c, c.rows[0])}}
	}
	for i := range c.Touched.All() {
		row := delta.Row{Entity: m.ids[i]}
		switch edit, edited := edits[source{c, i}]; {
		case row.Entity == 0:
			continue
		case column.Relation == nil:
			row.Value = m.wantedValue(c, c.rows[i])
		case edited:
			row = m.editedRow(c, row.Entity, edit)
		case c.rows[i] != nil:
			row.Edges = m.wantedEdges(c, c.ReadEdges(wire.NewReader(c.rows[i])))
		}
		column.Rows = append(column.Rows, row)
	}
	c.Touched.Clear()
	return column
}

func (m *Mirror) wantedValue(c *column, row []byte) mem.Ptr {
	if row == nil {
		return mem.Ptr{}
	}
	return m.decoded(c, row)
}

// noteApplied forgets the changes that the delta itself has made. It comes before the add and set hooks, so
// that the next frame undoes what those write.
func (m *Mirror) noteApplied(d *delta.Delta) {
	m.changedSlots.Clear()
	for _, slot := range d.Slots {
		m.spawned[slot.ID.Index()] = slot.ID
	}
	for n, c := range m.columns {
		for _, row := range d.Columns[n].Rows {
			c.Touched.Remove(row.Entity.Index())
		}
	}
}
