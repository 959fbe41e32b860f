package persist

import (
	"slices"

	"github.com/orrery/orrery/internal/change"
)

// A column's buffers are reused up to this many values and bytes.
const (
	reusedValues = 1 << 12
	reusedBytes  = 1 << 18
)

func (w *columnWriter) isEmpty() bool { return len(w.Indexes)+len(w.Removed) == 0 }

func (w *columnWriter) isLarge() bool {
	return max(len(w.Indexes), len(w.Removed)) > reusedValues || len(w.Values) > reusedBytes
}

// drain is finish for a recorder that goes on to another change. It keeps its writers and their
// buffers, so a small change takes three allocations however many columns it has.
func (r *recorder) drain(c *change.Change) (*change.Change, error) {
	if r.err != nil {
		return nil, r.err
	}
	if len(r.sorted) != len(r.columns) {
		r.sorted = r.sorted[:0]
		for _, w := range r.columns {
			r.sorted = append(r.sorted, w)
		}
		slices.SortFunc(r.sorted, func(a, b *columnWriter) int { return change.Compare(a.Type, b.Type) })
	}
	var columns, numbers, size int
	for _, w := range r.sorted {
		if w.isEmpty() {
			continue
		}
		if columns++; !w.isLarge() {
			numbers, size = numbers+len(w.Removed)+len(w.Indexes)+len(w.Targets), size+len(w.Values)
		}
	}
	c.Columns = slices.Grow(c.Columns, columns)
	indexes, values := make([]uint32, numbers), make([]byte, size)
	for _, w := range r.sorted {
		switch {
		case w.isEmpty():
		case w.isLarge():
			c.Columns, w.Column = append(c.Columns, w.Column), change.Column{Type: w.Type}
		default:
			c.Columns = append(c.Columns, change.Column{
				Type: w.Type, Removed: carve(&indexes, w.Removed), Indexes: carve(&indexes, w.Indexes),
				Targets: carve(&indexes, w.Targets), Values: carve(&values, w.Values),
			})
		}
		w.Removed, w.Indexes, w.Targets, w.Values = w.Removed[:0], w.Indexes[:0], w.Targets[:0], w.Values[:0]
	}
	return c, nil
}

// carve returns a copy of some items, at the start of a block.
func carve[T any](block *[]T, items []T) []T {
	if len(items) == 0 {
		return nil
	}
	n := copy(*block, items)
	piece := (*block)[:n:n]
	*block = (*block)[n:]
	return piece
}
