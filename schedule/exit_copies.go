package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// exitCopies holds copies of some components of entities, a row for each.
type exitCopies struct {
	world   *core.World
	fields  []*core.Component
	columns []*mem.Column
	// present has, for each row, a bit for each field that the entity had. Each column has at least its capacity.
	present []uint8
	// arrays has the address of each column, once there is a row.
	arrays core.Bases
	bases  core.Bases // scratch of row
}

// newExitCopies returns an empty list of copies of a query's fields.
func newExitCopies(q *core.Query) exitCopies {
	k := exitCopies{world: q.World(), fields: q.Fields()}
	for _, c := range k.fields {
		k.columns = append(k.columns, mem.NewColumn(c.Type(), 0))
	}
	return k
}

// keep copies the components of a living entity to a new row, and returns its number.
func (k *exitCopies) keep(e ecs.Entity) (row uint32) {
	inline.Outer(func() {
		row = k.nextRow()
		k.present = k.present[:row+1]
		k.present[row] = k.world.CaptureRow(e, k.fields, k.columns, row)
	})
	return row
}

// nextRow makes room for one more row, and returns its number.
func (k *exitCopies) nextRow() uint32 {
	if len(k.present) == cap(k.present) {
		k.grow(1)
	}
	return uint32(len(k.present))
}

// appendAll adds the rows of other copies of the same fields, and returns the number of the first.
func (k *exitCopies) appendAll(other *exitCopies) uint32 {
	first, n := uint32(len(k.present)), len(other.present)
	k.grow(n)
	k.present = append(k.present, other.present...)
	for i, column := range k.columns {
		column.Load(first, other.arrays[i], n)
	}
	return first
}

// grow makes room for n more rows.
func (k *exitCopies) grow(n int) {
	k.present = slices.Grow(k.present, n)
	for i, column := range k.columns {
		column.Reserve(cap(k.present))
		k.arrays[i] = column.At(0)
	}
}

// row returns the addresses of a row's values, valid until the next call.
func (k *exitCopies) row(row uint32) *core.Bases {
	present := k.present[row]
	for i, column := range k.columns {
		var value mem.Ptr
		if present&1 != 0 {
			value = column.At(row)
		}
		k.bases[i] = value
		present >>= 1
	}
	return &k.bases
}

func (k *exitCopies) reset() {
	for _, column := range k.columns {
		column.Forget(0, len(k.present))
	}
	k.present = k.present[:0]
}
