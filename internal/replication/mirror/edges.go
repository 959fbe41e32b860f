package mirror

import (
	"bytes"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/transfer/delta"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
)

// This file checks the rows of relations, and turns them into those of a delta. An edit is checked and
// applied to the world for the edges that it names alone.

// source is the edges of one relation from one slot.
type source struct {
	column *column
	slot   uint32
}

// stageEdges returns all of a source's edges, given its old ones and a row of a frame. restaged means
// that the frame has had a row for it before.
func (s *Step) stageEdges(from source, old, row []byte, restaged bool) ([]byte, error) {
	c := from.column
	delete(s.edits, from)
	if !c.IsEdit(row) {
		edges := c.ReadEdges(wire.NewReader(row))
		return bytes.Clone(row), s.checkEdges(c, edges, len(edges))
	}
	r := wire.NewReader(row)
	edit := c.ApplyEdgeEdit(old, r, func(target Entity) bool {
		return len(s.gone) == 0 || !s.gone[s.mirror.partition.Slot(target.Index())]
	})
	if err := r.End(); err != nil {
		return nil, err
	}
	if !restaged && !edit.Inserts {
		s.edits[from] = edit
	}
	return edit.Row, s.checkEdges(c, edit.Written, edgeCount(edit.Row))
}

func edgeCount(row []byte) int { return wire.NewReader(row).Int() }

// checkEdges checks some of the edges of a source that is to have count of them.
func (s *Step) checkEdges(c *column, edges []protocol.Edge, count int) error {
	if count > 1 && c.target.Relation.Rules()&core.Exclusive != 0 {
		return damaged("it is exclusive, and a source has %d edges", count)
	}
	seen := make(map[Entity]bool, len(edges))
	for _, e := range edges {
		target := s.mirror.ID(e.Target)
		if target == 0 || s.idAt(target.Index()) != target || seen[target] {
			return damaged("its target %v is unknown, or is given twice", target)
		}
		seen[target] = true
		if err := c.check(e.Value); err != nil {
			return err
		}
	}
	return nil
}

// usableEdits returns the edits to those sources whose edges in the world are still what the server last sent.
// It comes before commit.
func (s *Step) usableEdits() map[source]protocol.EditedEdges {
	for from := range s.edits {
		c := from.column
		if c.Touched.Has(from.slot) || c.target.Relation.TargetCount(from.slot) != edgeCount(c.rows[from.slot]) {
			delete(s.edits, from)
		}
	}
	return s.edits
}

// editedRow returns what an edit does to the world.
func (m *Mirror) editedRow(c *column, e Entity, edit protocol.EditedEdges) delta.Row {
	row := delta.Row{Entity: e, Partial: true, Edges: m.wantedEdges(c, edit.Written)}
	for _, target := range edit.Removed {
		row.Unlink = append(row.Unlink, m.partition.Slot(target.Index()))
	}
	return row
}

// wantedEdges decodes edges. It leaves out those to entities that are gone, for which the server need send no new row.
func (m *Mirror) wantedEdges(c *column, edges []protocol.Edge) (wanted []delta.Edge) {
	for _, edge := range edges {
		if target := m.ID(edge.Target); m.ids[target.Index()] == target {
			wanted = append(wanted, delta.Edge{Target: target, Data: m.decoded(c, edge.Value)})
		}
	}
	return wanted
}
