package protocol

import (
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// Edge is an edge of a relation, as its source has it.
type Edge struct {
	Target entity.Entity
	Value  []byte
}

// ReadEdges reads a row of a relation that is no edit. The caller checks r.Err.
func (t *Type) ReadEdges(r *wire.Reader) (edges []Edge) {
	for n := r.Count(1); n > 0 && r.Err() == nil; n-- {
		edges = append(edges, Edge{readID(r), t.takeEdgeValue(r)})
	}
	return edges
}

// edgeEdit is a row that changes some of a source's edges, which it names by their targets.
type edgeEdit struct {
	// removed also has the targets of the added edges, which replace any that there were.
	removed map[entity.Entity]bool
	changed map[entity.Entity][]byte
	// addedBefore has the new edges that go before each old one, and under zero those that go last.
	addedBefore map[entity.Entity][]Edge
}

func (t *Type) readEdgeEdit(r *wire.Reader) edgeEdit {
	e := edgeEdit{map[entity.Entity]bool{}, map[entity.Entity][]byte{}, map[entity.Entity][]Edge{}}
	r.Byte()
	for n := r.Count(1); n > 0 && r.Err() == nil; n-- {
		e.removed[readID(r)] = true
	}
	for n := r.Count(2); n > 0 && r.Err() == nil; n-- {
		target, rest := readID(r), r.Rest()
		if t.Schema.IsTag() || e.changed[target] != nil {
			r.Damaged("an edit changes an edge twice, or one that has no value")
		}
		skipChange(t.Schema, r, 0)
		e.changed[target] = rest[:len(rest)-r.Len()]
	}
	for n := r.Count(2); n > 0 && r.Err() == nil; n-- {
		before, edge := readID(r), Edge{readID(r), t.takeEdgeValue(r)}
		e.addedBefore[before] = append(e.addedBefore[before], edge)
		e.removed[edge.Target] = true
	}
	return e
}

// EditedEdges is what an edit makes of a source's edges.
type EditedEdges struct {
	// Row has all of them, as [Type.ReadEdges] reads them.
	Row []byte
	// Removed has the targets of the old edges that the edit has removed or replaced, and Written the edges
	// that it has changed or added, in order.
	Removed []entity.Entity
	Written []Edge
	// Inserts means that an added edge comes before an old one.
	Inserts bool
}

// ApplyEdgeEdit reads a row of a relation that is an edit, and applies it to a sound old one, which also loses the
// edges whose targets are not alive. The caller checks r.Err.
func (t *Type) ApplyEdgeEdit(old []byte, r *wire.Reader, alive func(entity.Entity) bool) (edited EditedEdges) {
	edit := t.readEdgeEdit(r)
	if old == nil {
		r.Damaged("an edit is for a source that has no edges")
		return edited
	}
	row, count := make([]byte, 0, len(old)+64), 0
	write := func(edges ...Edge) {
		for _, e := range edges {
			row = append(wire.AppendUvarint(row, uint64(e.Target)), e.Value...)
		}
		count += len(edges)
		edited.Written = append(edited.Written, edges...)
	}
	from := wire.NewReader(old)
	for range from.Int() {
		start := from.Offset()
		target, value := readID(from), t.takeEdgeValue(from)
		if edit.removed[target] || !alive(target) {
			edited.Removed = append(edited.Removed, target)
			continue
		}
		if added := edit.addedBefore[target]; added != nil {
			write(added...)
			edited.Inserts = true
			delete(edit.addedBefore, target)
		}
		change := edit.changed[target]
		if change == nil {
			row = append(row, old[start:from.Offset()]...)
			count++
			continue
		}
		changes := wire.NewReader(change)
		write(Edge{target, applyChange(nil, t.Schema, wire.NewReader(value), changes, 0)})
		if changes.Err() != nil {
			r.Fail(changes.Err())
		}
		delete(edit.changed, target)
	}
	write(edit.addedBefore[0]...)
	delete(edit.addedBefore, 0)
	if len(edit.changed)+len(edit.addedBefore) > 0 {
		r.Damaged("an edit names an edge that its source does not have")
	}
	edited.Row = insertCount(row, 0, count)
	return edited
}

// takeEdgeValue is TakeValue, and quicker for a value of a fixed size.
func (t *Type) takeEdgeValue(r *wire.Reader) []byte {
	if size, fixed := t.Schema.FixedSize(); fixed {
		return r.Take(size)
	}
	return TakeValue(t.Schema, r)
}
