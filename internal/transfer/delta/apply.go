package delta

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// applier applies one delta.
type applier struct {
	*Delta
	op        string
	world     *core.World
	conflicts []error
}

// Apply brings a world to the delta's state. The caller holds the world's only scope.
//
// All that goes, goes first, while remove hooks can read the old state. Add and set hooks run once all of the
// new state is in place.
//
// It returns an error for each conflict that it has had to resolve, and those name op. It takes a key from
// an entity that still has it, and leaves out an edge that would close a forbidden cycle.
func (d *Delta) Apply(op string, w *core.World) (conflicts []error) {
	a := applier{Delta: d, op: op, world: w}
	a.destroy()
	// A remove hook may spawn, and must not be given one of these slots.
	for _, slot := range d.Slots {
		w.Index().Force(slot)
	}
	for _, column := range d.Columns {
		for _, row := range column.Rows {
			if w.Alive(row.Entity) {
				a.remove(&column, row)
			}
		}
	}
	w.Atomically(func() {
		spawned := a.spawn()
		for _, column := range d.Columns {
			for _, row := range column.Rows {
				if column.Component == nil || spawned[row.Entity] == nil {
					a.set(&column, row)
				}
			}
		}
		if d.Placed != nil {
			d.Placed()
		}
	})
	return a.conflicts
}

// destroy cuts the survivors loose from all that is about to die, and then destroys that.
func (a *applier) destroy() {
	dies := map[core.Entity]bool{}
	for _, e := range a.Destroy {
		dies[e] = true
	}
	dying := a.world.Structure(nil).Cascade(slices.Clone(a.Destroy), func(e core.Entity) bool {
		if dies[e] || a.Survives(e.Index()) {
			return false
		}
		dies[e] = true
		return true
	})
	for _, target := range dying {
		for _, r := range a.world.Relations() {
			for _, source := range r.AppendSourceIDs(nil, target.Index()) {
				if !dies[source] && a.Survives(source.Index()) {
					r.ForceUnlinkNow(source.Index(), target.Index())
				}
			}
		}
	}
	a.world.DestroyNow(a.Destroy...)
}

// remove takes from a living entity what stands between it and its row.
func (a *applier) remove(c *Column, row Row) {
	switch {
	case row.Partial:
		for _, target := range row.Unlink {
			if !c.Relation.Data(row.Entity.Index(), target).IsNil() {
				c.Relation.ForceUnlinkNow(row.Entity.Index(), target)
			}
		}
	case c.Relation != nil:
		// The edges that stay are the first of the wanted ones, so that adding the rest gives the right order.
		source, want := row.Entity.Index(), row.Edges
		for _, target := range slices.Collect(c.Relation.Targets(source)) {
			if len(want) > 0 && want[0].Target.Index() == target {
				want = want[1:]
			} else {
				c.Relation.ForceUnlinkNow(source, target)
			}
		}
	case c.Component == nil:
		_ = a.world.SetKeyNow(row.Entity, "") // taking a key away cannot fail
	case row.Value.IsNil():
		c.Component.PutNow(row.Entity, mem.Ptr{})
	default:
		for _, rival := range c.Component.Excludes() {
			rival.PutNow(row.Entity, mem.Ptr{})
		}
	}
}

// newborn is the components that an entity is spawned with.
type newborn struct {
	components []*core.Component
	values     []mem.Ptr
}

// spawn makes the new entities, each with all its components at once.
func (a *applier) spawn() map[core.Entity]*newborn {
	spawned := map[core.Entity]*newborn{}
	for _, slot := range a.Slots {
		if slot.State == entity.Alive {
			spawned[slot.ID] = &newborn{}
		}
	}
	for _, column := range a.Columns {
		for _, row := range column.Rows {
			if b := spawned[row.Entity]; b != nil && column.Component != nil && !row.Value.IsNil() {
				b.add(column.Component, row.Value)
			}
		}
	}
	for _, slot := range a.Slots {
		if b := spawned[slot.ID]; b != nil {
			a.world.SpawnNow(slot.ID, b.components, b.values)
		}
	}
	return spawned
}

// add passes over the second component of an exclusive group, which only a damaged delta has.
func (b *newborn) add(c *core.Component, value mem.Ptr) {
	if !slices.ContainsFunc(c.Excludes(), func(rival *core.Component) bool { return slices.Contains(b.components, rival) }) {
		b.components = append(b.components, c)
		b.values = append(b.values, value)
	}
}

// set adds what the world lacks of a row, and overwrites what differs.
func (a *applier) set(c *Column, row Row) {
	switch {
	case c.Relation != nil:
		for _, edge := range row.Edges {
			a.setEdge(c, row.Entity, edge)
		}
	case c.Resource != nil && row.Value.IsNil():
		c.Resource.Remove()
	case row.Value.IsNil():
	case c.Resource != nil:
		if !c.holds(c.Resource.Get(), row.Value) {
			c.Resource.Type().Copy(c.Resource.Ensure(), row.Value)
		}
	case c.Component == nil:
		a.setKey(row.Entity, *mem.As[string](row.Value))
	case !c.holds(c.Component.Get(row.Entity), row.Value):
		c.Component.PutNow(row.Entity, row.Value)
	}
}

func (c *Column) holds(have, want mem.Ptr) bool {
	return !have.IsNil() && c.Same != nil && c.Same(have, want)
}

func (a *applier) setEdge(c *Column, e core.Entity, edge Edge) {
	r, source, target := c.Relation, e.Index(), edge.Target.Index()
	switch have := r.Data(source, target); {
	case c.holds(have, edge.Data):
	case !have.IsNil():
		r.Type().Copy(r.Mut(e, edge.Target), edge.Data)
	case r.Rules()&core.Acyclic != 0 && r.Reaches(target, source):
		a.conflicts = append(a.conflicts, &core.Error{Op: a.op, Entity: e, Component: r.Name(), Err: core.ErrCycle})
	default:
		r.ForceLinkNow(source, target, edge.Data)
	}
}

func (a *applier) setKey(e core.Entity, key string) {
	if holder := a.world.Lookup(key); holder != 0 {
		_ = a.world.SetKeyNow(holder, "") // taking a key away cannot fail
		a.conflicts = append(a.conflicts, &core.Error{Op: a.op, Entity: holder, Err: fmt.Errorf("%w: it has lost %q to entity %v", core.ErrKeyInUse, key, e)})
	}
	if err := a.world.SetKeyNow(e, key); err != nil {
		a.conflicts = append(a.conflicts, err)
	}
}
