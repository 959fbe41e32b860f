package core

import (
	"iter"
	"slices"

	"github.com/orrery/orrery/internal/world/mem"
)

// This file is how packages outside internal/world read storage without knowing its layout. They may
// name an entity by its slot, which is its Index, as edges and watchers do. They may not assume that a component
// is in a table, or that rows have any order. Nothing here tells a feed or honours a shield, so it is for engine
// code that only reads. User code gets its values from a Cursor, or from Read.

// Run is some entities whose values lie next to each other. It is valid until the next structural change
// is applied.
type Run struct {
	Entities []Entity
	table    *table
	first    int // the row of Entities[0]
}

func (t *table) run(first, end int) Run { return Run{t.entities[first:end:end], t, first} }

// Values returns the address of an array with each entity's value of c. It is nil if they lack c.
func (r Run) Values(c *Component) mem.Ptr {
	if column := c.columns[r.table.id]; column != nil {
		return column.At(uint32(r.first))
	}
	return mem.Ptr{}
}

// Runs yields every entity that has all of the given components, none of which is a sparse tag, in runs that are as long as can be.
func (w *World) Runs(with ...*Component) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for _, t := range w.tables.list {
			lacks := slices.ContainsFunc(with, func(c *Component) bool { return c.columns[t.id] == nil })
			if len(t.entities) > 0 && !lacks && !yield(t.run(0, len(t.entities))) {
				return
			}
		}
	}
}

// RunsOf yields some living entities in the order given, with those that are neighbours in one run.
func (w *World) RunsOf(entities []Entity) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for rest := entities; len(rest) > 0; {
			run := w.firstRun(rest)
			if !yield(run) {
				return
			}
			rest = rest[len(run.Entities):]
		}
	}
}

// firstRun returns the longest run that a list starts with. Its first entity must be alive.
func (w *World) firstRun(entities []Entity) Run {
	slot := &w.index.Slots()[entities[0].Index()]
	t, first := w.tables.list[slot.Table], int(slot.Row)
	rows, n := t.entities[first:], 1
	for n < len(entities) && n < len(rows) && rows[n] == entities[n] {
		n++
	}
	return t.run(first, first+n)
}

// SlotCount returns a multiple of 64 that is above the slot of every entity.
func (w *World) SlotCount() int { return len(w.index.Slots()) }

// EntityAt returns the entity that lives in slot i, or zero.
func (w *World) EntityAt(i uint32) Entity {
	if slots := w.index.Slots(); int(i) < len(slots) && slots[i].Table != 0 {
		return slots[i].ID(i)
	}
	return 0
}

// Entities returns the living entities, lowest id first.
func (w *World) Entities() []Entity {
	all := make([]Entity, 0, w.Len())
	for i, slot := range w.index.Slots() {
		if slot.Table != 0 {
			all = append(all, slot.ID(uint32(i)))
		}
	}
	return all
}

// ComponentsOf returns the components of a living entity, by ID.
func (w *World) ComponentsOf(e Entity) []*Component {
	return w.archetypeAt(e.Index()).components
}

// RelationsOf yields the relations in which a living entity is a source or a target, and perhaps some others.
func (w *World) RelationsOf(e Entity) iter.Seq[*Relation] {
	return w.relationsAt(w.index.Slots()[e.Index()].Flags)
}

// At is Get for whichever entity is in a slot.
func (c *Component) At(i uint32) (p mem.Ptr) {
	slot := &c.world.index.Slots()[i]
	if column := c.columns[slot.Table]; column != nil {
		p = column.At(slot.Row)
	} else if c.tagged.Has(i) {
		p = c.tagValue
	}
	return p
}

// Len returns how many entities have c.
func (c *Component) Len() (n int) {
	for run := range c.world.Runs(c) {
		n += len(run.Entities)
	}
	return n + c.tagged.Len()
}

// HasAt reports whether the entity in a slot has a component, or is a source of a relation.
func (k *Kind) HasAt(i uint32) bool {
	if k.relation != nil {
		return k.relation.Target(i) != 0
	}
	return !k.component.At(i).IsNil()
}

// Holders yields the entities that have a component, in no order, or the sources of a relation, lowest first.
func (k *Kind) Holders(yield func(Entity) bool) {
	if r := k.relation; r != nil {
		for i, slots := 1, k.world.index.Slots(); r.used && i < len(slots); i++ {
			if slots[i].Flags&r.flag != 0 && r.Target(uint32(i)) != 0 && !yield(slots[i].ID(uint32(i))) {
				return
			}
		}
		return
	}
	for i := range k.component.tagged.All() {
		if !yield(k.world.index.At(i)) {
			return
		}
	}
	for run := range k.world.Runs(k.component) {
		for _, e := range run.Entities {
			if !yield(e) {
				return
			}
		}
	}
}

// InUse reports whether a component or relation has any holder.
func (k *Kind) InUse() bool {
	for range k.Holders {
		return true
	}
	return false
}

// ValueOf returns the address of a resource, of a component of e, or of the data of e's edge to target.
// It is nil if there is none.
func (k *Kind) ValueOf(e, target Entity) mem.Ptr {
	switch {
	case k.component != nil:
		return k.component.Get(e)
	case k.relation != nil:
		return k.relation.Get(e, target)
	}
	return k.resource.Get()
}

// ValuesOf is Relation.Edges for any kind. The one value of a component or resource has no target.
func (k *Kind) ValuesOf(e Entity) iter.Seq2[Entity, mem.Ptr] {
	return func(yield func(Entity, mem.Ptr) bool) {
		if k.relation != nil {
			k.relation.Edges(e)(yield)
		} else if value := k.ValueOf(e, 0); !value.IsNil() {
			yield(0, value)
		}
	}
}
