package snapshot

import (
	"fmt"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/clone"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/mem"
)

// copier builds a copy of a selection in the world that owns it. It goes from
// table to table, with no form in between.
type copier struct {
	to     *core.World
	cloner clone.Cloner

	// These hold during one copy.
	op       string
	from     *selection
	settings *settings
	routes   *routes
	arrival  core.Arrival
	dropped  int
	external ecs.Entity // the last entity outside the selection that was met
}

func (c *copier) failure(e ecs.Entity, kind *core.Kind, cause error) error {
	return &ecs.Error{Op: c.op, Entity: e, Component: kind.Name(), Err: cause}
}

// build makes the copy, in silence, and stores its entities in made. Unless it
// fails, the caller commits the arrival.
func (c *copier) build(made []ecs.Entity) error {
	if err := c.to.Index().Room(len(c.from.members)); err != nil {
		return &ecs.Error{Op: c.op, Err: err}
	}
	c.dropped = 0
	c.arrival = c.to.Arrive(made[:0])
	err := c.copyRows()
	if err == nil {
		err = c.copyReferences()
	}
	c.cloner.Reset()
	if err != nil {
		c.arrival.Abort(false)
	}
	return err
}

// copyRows allocates the entities and copies their components bit for bit.
func (c *copier) copyRows() error {
	source := c.from.world
	var route *tableRoute
	var columns []*mem.Column
	var table uint32
	for _, i := range c.from.members {
		slot := source.Index().Slots()[i]
		if slot.Table != table {
			table = slot.Table
			var err error
			if route, err = c.tableRoute(source.Tables()[table], source.Index().At(i)); err != nil {
				return err
			}
			_, columns = source.Tables()[table].Stored()
		}
		mem.CopyRow(route.columns, c.arrival.Add(route.table), columns, slot.Row)
	}
	return nil
}

// copyReferences gives the copies whatever names an entity: fields, edges and keys.
func (c *copier) copyReferences() error {
	source := c.from.world
	for n, i := range c.from.members {
		slot, e, made := source.Index().Slots()[i], source.Index().At(i), c.arrival.Entities[n]
		for _, f := range c.routes.tables[slot.Table].fixes {
			if err := c.fix(e, &f.component.Kind, f.plan, f.component.Get(made)); err != nil {
				return err
			}
		}
		for r := range source.RelationsAt(slot.Flags) {
			for target := range r.Targets(i) {
				if err := c.copyEdge(r, n, target); err != nil {
					return err
				}
			}
		}
		if key := source.Key(e); key != "" {
			if holder := c.to.Lookup(key); holder != 0 {
				return &ecs.Error{Op: c.op, Entity: e, Err: fmt.Errorf("%w: entity %v of the destination has %q", ecs.ErrKeyInUse, holder, key)}
			}
			_ = c.to.SetKeyNow(made, key) // it is free
		}
	}
	return nil
}

// copyEdge copies the edge from member n to the entity at index target.
func (c *copier) copyEdge(from *core.Relation, n int, target uint32) error {
	index := c.from.world.Index()
	source := c.from.members[n]
	e, place := index.At(source), c.from.place(target)
	if place < 0 {
		if from == c.from.along {
			return nil
		}
		c.dropped++
		return c.refuse(e, &from.Kind, index.At(target))
	}
	route, err := c.relationRoute(from, e)
	if err != nil {
		return err
	}
	r, s, t := route.relation, c.arrival.Entities[n].Index(), c.arrival.Entities[place].Index()
	if stricter := r.Rules() &^ from.Rules(); stricter != 0 {
		if stricter&core.Exclusive != 0 && r.Target(s) != 0 {
			return c.failure(e, &from.Kind, fmt.Errorf("%w: it has several targets, and the relation is exclusive in the destination", ecs.ErrValue))
		}
		if stricter&core.Acyclic != 0 && r.Reaches(t, s) {
			return c.failure(e, &from.Kind, ecs.ErrCycle)
		}
	}
	r.Tie(s, t)
	if r.Type().Size == 0 {
		return nil
	}
	r.Type().Copy(r.Data(s, t), from.Data(source, target))
	return c.fix(e, &r.Kind, route.plan, r.Data(s, t))
}

// fix makes a copied value of source entity e independent, and renames the
// entities in it.
func (c *copier) fix(e ecs.Entity, kind *core.Kind, plan *clone.Plan, value mem.Ptr) error {
	if plan == nil {
		return nil
	}
	c.external = 0
	if err := c.cloner.Apply(plan, kind.Type(), value); err != nil {
		return c.failure(e, kind, err)
	}
	return c.refuse(e, kind, c.external)
}

// refuse returns an error if the settings forbid a reference to outside, which
// may be zero.
func (c *copier) refuse(e ecs.Entity, kind *core.Kind, outside ecs.Entity) error {
	if outside != 0 && c.settings.refuseExternal {
		return c.failure(e, kind, fmt.Errorf("%w: %v", ErrExternal, outside))
	}
	return nil
}

func (c *copier) rename(e ecs.Entity) ecs.Entity {
	if !c.from.world.Alive(e) {
		return 0
	}
	if place := c.from.place(e.Index()); place >= 0 {
		return c.arrival.Entities[place]
	}
	c.dropped++
	c.external = e
	return 0
}
