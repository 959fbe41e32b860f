package core

import (
	"cmp"

	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/mem"
)

// sortKey finds the values by which one criterion compares entities.
type sortKey struct {
	Criterion
	// targets has the entities whose value has changed, if the criterion is that of a target.
	targets Watcher
	depths  depths

	// While an order is being updated, values has a key for each row, unless this is the first criterion. copies has
	// the keys that a comparison must not be given where they lie.
	values []mem.Ptr
	copies *mem.Column
}

// start has changed told of the entities whose key may have changed, other than through a target's value.
func (k *sortKey) start(c Criterion, changed *Watcher) {
	k.Criterion = c
	if c.Relation != nil {
		c.Relation.Watch(changed)
	}
	switch {
	case c.Component == nil:
		k.Compare = func(a, b mem.Ptr) int { return cmp.Compare(*mem.As[uint32](a), *mem.As[uint32](b)) }
	case c.Relation == nil:
		c.Component.Watch(changed)
	default:
		c.Component.Watch(&k.targets)
	}
}

// touchSources adds to touched the sources of the targets whose value has changed.
func (k *sortKey) touchSources(touched *bitset.Set) {
	if k.targets.Touched.IsEmpty() {
		return
	}
	for target := range k.targets.Touched.All() {
		for source := range k.Relation.Sources(target) {
			touched.Add(source)
		}
	}
	k.targets.Touched.Clear()
}

// prepare works out depths, and touches those that have changed.
func (k *sortKey) prepare(members, touched *bitset.Set) {
	if k.Component == nil {
		k.depths.update(&k.Relation.tree, members, touched, k.Relation.world.SlotCount())
	}
}

func (k *sortKey) copied() bool {
	return k.Component != nil && (k.Component.guarded || k.Component.isAlias)
}

// reserve makes room for some rows, with or without their values.
func (k *sortKey) reserve(rows int, values bool) {
	if values {
		k.values = mem.Extend(k.values, rows)
	}
	if !k.copied() {
		return
	}
	if k.copies == nil {
		k.copies = mem.NewColumn(k.Component.mem, rows)
	}
	k.copies.Reserve(rows)
}

// forget lets the collector free what some rows point to.
func (k *sortKey) forget(rows int) {
	clear(k.values[:min(rows, len(k.values))])
	if k.copied() {
		k.copies.Forget(0, rows)
	}
}

// find returns the address of the key of the member in slot i. If that has to be a copy, it is in the given row.
func (k *sortKey) find(i, row uint32) mem.Ptr {
	c := k.Component
	if c == nil {
		return mem.PtrOf(&k.depths.of[i])
	}
	if k.Relation != nil {
		for target := range k.Relation.Targets(i) {
			if c.resolveAt(c.world.index.Slots()[target].Table, target) != nil {
				i = target
				break
			}
		}
	}
	if !k.copied() {
		return c.At(i)
	}
	c.Capture(c.world.index.At(i), k.copies.At(row))
	return k.copies.At(row)
}
