package core

import "github.com/orrery/orrery/internal/world/entity"

// rowSpan is how many rows of a table are being removed, and the lowest and highest of them.
type rowSpan struct{ count, low, high uint32 }

// removeRowsOf removes the rows of the entities in some slots. Those that lie together in their table, as a tree's do
// after it has been built, are filled by one copy for each column, and the rows that fill them keep their order.
func (w *World) removeRowsOf(indexes []uint32) {
	slots, tables := w.index.Slots(), w.tables.list
	w.shrinking = w.shrinking[:0]
	for rest := indexes; len(rest) > 0; {
		id := slots[rest[0]].Table
		t := tables[id]
		if t.leaving.count == 0 {
			t.leaving.low, t.leaving.high = ^uint32(0), 0
			w.shrinking = append(w.shrinking, id)
		}
		rest = t.leaving.include(rest, slots, id)
	}
	scattered := false
	for _, id := range w.shrinking {
		t := tables[id]
		if span := t.leaving; span.high-span.low+1 == span.count {
			t.removeRange(span.low, span.count, slots)
			t.leaving.count = 0
		} else {
			scattered = true
		}
	}
	if !scattered {
		return
	}
	for rest := indexes; len(rest) > 0; {
		last := len(rest) - 1
		if t := tables[slots[rest[last]].Table]; t.leaving.count > 0 {
			rest = t.removeRows(rest, slots)
		} else {
			rest = rest[:last]
		}
	}
	for _, id := range w.shrinking {
		tables[id].leaving.count = 0
	}
}

// include adds the rows of the first entities of a list of slots, as long as they are in a table, and returns the rest.
func (s *rowSpan) include(indexes []uint32, slots []entity.Slot, table uint32) []uint32 {
	low, high, n := s.low, s.high, 0
	for ; n < len(indexes); n++ {
		slot := &slots[indexes[n]]
		if slot.Table != table {
			break
		}
		low, high = min(low, slot.Row), max(high, slot.Row)
	}
	*s = rowSpan{s.count + uint32(n), low, high}
	return indexes[n:]
}

// removeRange fills n rows, from first on, with the last ones of the table.
func (t *table) removeRange(first, n uint32, slots []entity.Slot) {
	end := uint32(len(t.entities))
	from := max(end-n, first+n)
	if from < end {
		for _, column := range t.columns {
			column.Load(first, column.At(from), int(end-from))
		}
		moved := t.entities[from:]
		holes := t.entities[first:][:len(moved)]
		for k, e := range moved {
			holes[k], slots[e.Index()].Row = e, first+uint32(k)
		}
		t.fetchRows(int(from)-len(moved), len(moved)) // which will fill the next hole
	}
	t.truncate(int(end - n))
}
