package mirror

import (
	"bytes"
	"iter"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file lets one mirror follow others, in place of a sector. All its ids are those on the wire.

// Losses returns the entities that a frame which has yet to be applied takes away, in ascending order.
func (m *Mirror) Losses(d *protocol.FrameMessage) (gone []Entity) {
	if !d.Snapshot {
		for _, i := range d.Gone {
			if e := m.ids[m.partition.Slot(i)]; e != 0 {
				gone = append(gone, m.ServerID(e))
			}
		}
		return gone
	}
	kept := make(map[Entity]bool, len(d.Born))
	for _, e := range d.Born {
		kept[e] = true
	}
	for e := range maps.Values(m.ids) {
		if e := m.ServerID(e); !kept[e] {
			gone = append(gone, e)
		}
	}
	slices.Sort(gone)
	return gone
}

// Touched returns, with repeats, the entities that a frame which has been applied has brought or changed.
func (m *Mirror) Touched(d *protocol.FrameMessage) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		give := func(i uint32) bool {
			e := m.ids[m.partition.Slot(i)]
			return e == 0 || yield(m.ServerID(e))
		}
		for _, e := range d.Born {
			if !yield(e) {
				return
			}
		}
		for _, section := range d.Sections {
			stops := slices.ContainsFunc(section.Lost, func(i uint32) bool { return !give(i) })
			if stops || slices.ContainsFunc(section.Rows, func(row protocol.Row) bool { return !give(row.Index) }) {
				return
			}
		}
	}
}

// AppendSources appends the entities that have a replicated edge to one.
func (m *Mirror) AppendSources(dst []Entity, target Entity) []Entity {
	target = m.ID(target)
	if !m.Has(target) {
		return dst
	}
	for _, c := range m.columns {
		if c.target.Relation == nil {
			continue
		}
		for i := range c.target.Relation.Sources(target.Index()) {
			if e := m.ids[i]; e != 0 {
				dst = append(dst, m.ServerID(e))
			}
		}
	}
	return dst
}

// Copy says that an entity is to have the values, edges and key that another mirror has for one of its own.
type Copy struct {
	ID     Entity
	From   *Mirror
	Entity Entity
}

// Merge removes some entities, and makes or changes others, as a frame would. The other mirrors are of the same game.
// rename gives the id for an entity of theirs that a field or an edge names, or zero.
func (m *Mirror) Merge(gone []Entity, copies []Copy, rename func(from *Mirror, e Entity) Entity) {
	s := &Step{mirror: m, born: map[uint32]Entity{}, gone: map[uint32]bool{}, rows: map[*column]map[uint32][]byte{}}
	for _, e := range gone {
		s.gone[m.ID(e).Index()] = true
	}
	for _, c := range copies {
		if id := m.ID(c.ID); m.ids[id.Index()] != id {
			s.born[id.Index()] = id
		}
	}
	for _, c := range copies {
		s.stageCopy(c, func(e Entity) Entity { return rename(c.From, e) })
	}
	s.commit()
	m.sync(nil)
}

func (s *Step) stageCopy(c Copy, rename func(Entity) Entity) {
	m := s.mirror
	slot, from := m.ID(c.ID).Index(), c.From.ID(c.Entity).Index()
	for n, column := range m.columns {
		source := c.From.columns[n]
		row := source.rows[from]
		switch {
		case row == nil:
		case column.target.Relation != nil:
			row = s.renamedEdges(c.From, source, row, rename)
		default:
			row = column.Schema.Renamed(row, rename)
		}
		if old := column.rows[slot]; !s.gone[slot] && (old == nil) == (row == nil) && bytes.Equal(old, row) {
			continue
		}
		if row != nil {
			column.sent = source.sent
		}
		if s.rows[column] == nil {
			s.rows[column] = map[uint32][]byte{}
		}
		s.rows[column][slot] = row
	}
}

// renamedEdges leaves out those whose targets either mirror lacks. It returns nil if that is all.
func (s *Step) renamedEdges(from *Mirror, c *column, row []byte, rename func(Entity) Entity) []byte {
	var edges []byte
	count := 0
	for _, edge := range c.ReadEdges(wire.NewReader(row)) {
		there, target := from.ID(edge.Target), rename(edge.Target)
		if here := s.mirror.ID(target); here != 0 && from.ids[there.Index()] == there && s.idAt(here.Index()) == here {
			edges = append(wire.AppendUvarint(edges, uint64(target)), c.Schema.Renamed(edge.Value, rename)...)
			count++
		}
	}
	if count == 0 {
		return nil
	}
	return append(wire.AppendCount(nil, count), edges...)
}
