package core

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/world/edge"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/kernel"
)

// rowFilter is a filter in a form that tests 64 rows at a time, and gives a bit for each. Each step is a short loop with
// no branch that depends on the data, where a matcher would interpret the whole filter again for every row.
//
// Whatever an entity's table decides is in one leaf, which has the answer for each table.
type rowFilter struct {
	*Filter
	world *World
	parts []*rowFilter
	// byTable is 1 for each table whose entities match, and 0 for the others. Only such a leaf has it.
	byTable []uint8
}

func newRowFilter(w *World, f *Filter) *rowFilter {
	r := &rowFilter{Filter: f, world: w}
	if f.tableDecides() {
		r.byTable = []uint8{0} // table 0 stands for no entity
		return r
	}
	decided := &Filter{Op: f.Op}
	for _, part := range f.Parts {
		if (f.Op == FilterAll || f.Op == FilterAny) && part.tableDecides() {
			decided.Parts = append(decided.Parts, part)
		} else {
			r.parts = append(r.parts, newRowFilter(w, part))
		}
	}
	if len(decided.Parts) > 0 {
		r.parts = slices.Insert(r.parts, 0, newRowFilter(w, decided))
	}
	if len(r.parts) == 1 && (f.Op == FilterAll || f.Op == FilterAny) {
		return r.parts[0]
	}
	return r
}

// tableDecides reports whether the entities of a table all match f or all do not.
func (f *Filter) tableDecides() bool {
	switch f.Op {
	case FilterIs, FilterRelated:
		return false
	case FilterHas:
		return !f.Component.sparse && !slices.ContainsFunc(f.Component.implementations, isSparse)
	}
	return !slices.ContainsFunc(f.Parts, func(part *Filter) bool { return !part.tableDecides() })
}

// catchUp works out the answers for the tables that are new.
func (r *rowFilter) catchUp() {
	for _, part := range r.parts {
		part.catchUp()
	}
	if r.byTable != nil {
		for _, t := range r.world.tables.list[len(r.byTable):] {
			r.byTable = append(r.byTable, uint8(r.matchTable(t)/always))
		}
	}
}

// appendRuns appends the runs of matches among some rows of a table.
func (r *rowFilter) appendRuns(runs []rowRange, t *table, first, end int) []rowRange {
	for ; first < end; first += 64 {
		entities := t.entities[first:min(first+64, end)]
		matches := r.test(entities, t.id, firstBits(len(entities)))
		starts, lasts := matches&^(matches<<1), matches&^(matches>>1)
		if n := len(runs) - 1; matches&1 != 0 && n >= 0 && runs[n].end == uint32(first) {
			runs[n].end += uint32(bits.TrailingZeros64(lasts)) + 1
			starts, lasts = starts&(starts-1), lasts&(lasts-1)
		}
		for ; starts != 0; starts, lasts = starts&(starts-1), lasts&(lasts-1) {
			runs = append(runs, rowRange{uint32(first + bits.TrailingZeros64(starts)), uint32(first + bits.TrailingZeros64(lasts) + 1)})
		}
	}
	return runs
}

// test returns those of the bits in among whose entities match. It reads only the Index of an entity, and one that is not
// among them may be zero. table is that of them all, or 0 if they may be in several.
func (r *rowFilter) test(entities []Entity, table uint32, among uint64) uint64 {
	switch {
	case among == 0:
		return 0
	case r.byTable != nil && table != 0:
		return among & -uint64(r.byTable[table])
	case r.byTable != nil:
		return among & testTables(entities, r.world.index.Slots(), r.byTable)
	case r.Op == FilterNot:
		return among &^ r.parts[0].test(entities, table, among)
	case r.Op == FilterAll:
		for _, part := range r.parts {
			among = part.test(entities, table, among)
		}
		return among
	case r.Op == FilterAny:
		rest := among
		for _, part := range r.parts {
			rest &^= part.test(entities, table, rest)
		}
		return among &^ rest
	case r.Op == FilterHas && r.Component.sparse:
		return among & testSet(entities, r.Component.tagged.Words())
	case r.Op == FilterRelated && r.Relation.graph == nil:
		return r.testTargets(entities, among)
	}
	for rest := among; rest != 0; rest &= rest - 1 {
		if n := bits.TrailingZeros64(rest); !r.matches(r.world, entities[n].Index()) {
			among &^= 1 << n
		}
	}
	return among
}

// testTargets is test for an exclusive relation.
func (r *rowFilter) testTargets(entities []Entity, among uint64) uint64 {
	nodes, part := r.Relation.tree.Nodes(), r.parts[0]
	if part.byTable != nil {
		return among & testTargetTables(entities, nodes, r.world.index.Slots(), part.byTable)
	}
	var targets [64]Entity
	var linked uint64
	for n, e := range entities {
		if i := e.Index(); int(i) < len(nodes) {
			targets[n&63] = entity.New(nodes[i].Target, 0)
			linked |= uint64(min(nodes[i].Target, 1)) << (n & 63)
		}
	}
	return part.test(targets[:len(entities)], 0, among&linked)
}

// The loops below go backwards, so that each bit is shifted in by one addition.

//go:noinline
func testTables(entities []Entity, slots []entity.Slot, byTable []uint8) (matches uint64) {
	for n := len(entities) - 1; n >= 0; n-- {
		matches = 2*matches + uint64(byTable[slots[entities[n].Index()].Table])
	}
	return matches
}

//go:noinline
func testTargetTables(entities []Entity, nodes []edge.Node, slots []entity.Slot, byTable []uint8) (matches uint64) {
	for n := len(entities) - 1; n >= 0; n-- {
		matches *= 2
		if i := entities[n].Index(); int(i) < len(nodes) {
			matches += uint64(byTable[slots[nodes[i].Target].Table])
		}
	}
	return matches
}

//go:noinline
func testSet(entities []Entity, words []uint64) (matches uint64) {
	if len(entities) == 64 && kernel.Consecutive((*[64]Entity)(entities)) {
		if i := entities[0].Index(); int(i>>6)+1 < len(words) {
			return words[i>>6]>>(i&63) | words[i>>6+1]<<(64-i&63)
		}
	}
	for n := len(entities) - 1; n >= 0; n-- {
		matches *= 2
		if i := entities[n].Index(); int(i>>6) < len(words) {
			matches += words[i>>6] >> (i & 63) & 1
		}
	}
	return matches
}
