package core

import (
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Copy is a copy of a world's ids and of some of its components. It is made quickly, as values are copied the
// way that they lie. Any goroutine may then read them in the order of their entities.
type Copy struct {
	IDs    *entity.Frozen
	slots  []entity.Slot
	tables [][]copiedColumn
	tags   []copiedTag
}

type copiedTag struct {
	component int
	tagged    bitset.Set
	value     mem.Ptr
}

type copiedColumn struct {
	component int // its position among those that were copied
	values    mem.Array
}

// Copy copies the ids, and the values of some components, shallowly.
func (w *World) Copy(components []*Component) *Copy {
	m := &Copy{tables: make([][]copiedColumn, len(w.tables.list))}
	m.IDs, m.slots = w.index.Freeze()
	for n, c := range components {
		if c.sparse {
			tag := copiedTag{component: n, value: c.tagValue}
			tag.tagged.AddAll(&c.tagged)
			m.tags = append(m.tags, tag)
		}
		for run := range w.Runs(c) {
			id := run.table.id
			m.tables[id] = append(m.tables[id], copiedColumn{n, c.columns[id].Clone(len(run.Entities))})
		}
	}
	return m
}

// EachRun calls visit for the values of each component, in ascending order of slots. A call has the component's
// position in the list that was copied, and an array of the values in n consecutive slots from first on.
func (m *Copy) EachRun(visit func(component int, first uint32, n int, values mem.Ptr)) {
	for _, tag := range m.tags {
		for i := range tag.tagged.All() {
			visit(tag.component, i, 1, tag.value)
		}
	}
	for i, n := 1, 0; i < len(m.slots); i += n {
		n = runLength(m.slots[i:])
		for _, column := range m.tables[m.slots[i].Table] {
			visit(column.component, uint32(i), n, column.values.At(m.slots[i].Row))
		}
	}
}

// runLength returns how many of the first slots are in consecutive rows of one table.
func runLength(slots []entity.Slot) int {
	table, row := slots[0].Table, slots[0].Row
	for n := range slots {
		if slots[n].Table != table || slots[n].Row != row+uint32(n) {
			return n
		}
	}
	return len(slots)
}

// CopyEdges returns a copy of an exclusive relation's edges: by the slot of a source, its target or 0, and its data.
func (r *Relation) CopyEdges() (targets []uint32, data mem.Array) {
	nodes := r.tree.Nodes()
	for len(nodes) > 0 && nodes[len(nodes)-1].Target == 0 {
		nodes = nodes[:len(nodes)-1]
	}
	targets = make([]uint32, len(nodes))
	for i := range nodes {
		targets[i] = nodes[i].Target
	}
	return targets, r.data.Clone(len(nodes))
}
