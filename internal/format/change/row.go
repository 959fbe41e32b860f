package change

import (
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
)

// Row is what one entity has in a column: a value, some edges, or nothing.
type Row struct {
	Count   int
	Targets []uint32
	Values  []byte
}

// Rows calls f for each entity that has values, in order.
func (c *Column) Rows(f func(index uint32, row Row)) {
	values := wire.NewReader(c.Values)
	for first, end := 0, 0; first < len(c.Indexes); first = end {
		for end < len(c.Indexes) && c.Indexes[end] == c.Indexes[first] {
			end++
		}
		start, row := values.Offset(), Row{Count: end - first}
		c.Type.Schema.Skip(values, row.Count)
		row.Values = c.Values[start:values.Offset()]
		if c.Type.Role == Relation {
			row.Targets = c.Targets[first:end]
		}
		f(c.Indexes[first], row)
	}
}

// AppendRow adds the values of an entity that comes after all the others.
func (c *Column) AppendRow(index uint32, row Row) {
	for range row.Count {
		c.Indexes = append(c.Indexes, index)
	}
	c.Targets, c.Values = append(c.Targets, row.Targets...), append(c.Values, row.Values...)
}

// RowFinder looks up the rows of a column.
type RowFinder struct {
	Column
	// starts has where each value starts, and then where the last ends. It is made when first needed, and
	// only if values differ in size.
	starts []int
}

// Find returns what an entity has in the column.
func (f *RowFinder) Find(index uint32) Row {
	first, found := slices.BinarySearch(f.Indexes, index)
	if !found {
		return Row{}
	}
	end := first + 1
	for end < len(f.Indexes) && f.Indexes[end] == index {
		end++
	}
	row := Row{Count: end - first, Values: f.Values[f.start(first):f.start(end)]}
	if f.Type.Role == Relation {
		row.Targets = f.Targets[first:end]
	}
	return row
}

func (f *RowFinder) start(n int) int {
	if size, fixed := f.Type.Schema.FixedSize(); fixed {
		return n * size
	}
	if f.starts == nil {
		f.starts = make([]int, len(f.Indexes)+1)
		values := wire.NewReader(f.Values)
		for k := range f.Indexes {
			f.Type.Schema.Skip(values, 1)
			f.starts[k+1] = values.Offset()
		}
	}
	return f.starts[n]
}
