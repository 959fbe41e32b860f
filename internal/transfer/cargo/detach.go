package cargo

import (
	"slices"

	"github.com/orrery/orrery/internal/world/mem"
)

// Detach returns a copy of the gathered batch that shares nothing with the world. Its entity fields hold
// ordinals. It is never written again, so goroutines may share it.
func (c *Copier) Detach() (*Batch, error) {
	g, m := &c.gatherer, &c.remapper
	from := &g.batch
	m.begin(g.op, from, nil, g.RefuseExternal)
	defer m.end()
	b := &Batch{IDs: slices.Clone(from.IDs), Roots: from.Roots, LeftBehind: from.LeftBehind, Keys: slices.Clone(from.Keys), Captured: from.Captured}
	if err := m.detachRows(b); err != nil {
		return nil, err
	}
	for _, column := range b.Captured {
		for row, member := range column.Members {
			if err := m.remap(member, column.Kind, column.Values.At(uint32(row))); err != nil {
				return nil, err
			}
		}
	}
	for _, set := range from.Relations {
		set.Edges = slices.Clone(set.Edges)
		err := set.replaceData(func(edge Edge, to mem.Ptr) error {
			set.Kind.Type.Copy(to, edge.Data)
			return m.remap(edge.Source, set.Kind, to)
		})
		if err != nil {
			return nil, err
		}
		b.Relations = append(b.Relations, set)
	}
	b.Dropped = from.Dropped + m.dropped
	return b, nil
}

// detachRows gives b columns of its own, with only the members' rows.
func (m *remapper) detachRows(b *Batch) error {
	for n, size := range m.from.groupSizes() {
		shape := m.from.Groups[n].Shape
		columns := make([]*mem.Column, len(shape.Stored))
		for i, kind := range shape.Stored {
			if kind != nil {
				columns[i] = mem.NewColumn(kind.Type, size)
			}
		}
		b.Groups = append(b.Groups, Group{Shape: shape, Columns: columns})
	}
	b.Places = make([]Place, len(m.from.Places))
	for n, from := range m.from.Places {
		group := &b.Groups[from.Group]
		row := uint32(group.Size)
		group.Size++
		b.Places[n] = Place{Group: from.Group, Row: row}
		mem.CopyRow(group.Columns, row, m.from.Groups[from.Group].Columns, from.Row)
		for i, kind := range group.Shape.Stored {
			if kind == nil {
				continue
			}
			if err := m.remap(uint32(n), kind, group.Columns[i].At(row)); err != nil {
				return err
			}
		}
	}
	return nil
}
