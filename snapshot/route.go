package snapshot

import (
	"fmt"
	"weak"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/clone"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/mem"
)

// routes says how the tables and relations of a source world map to those of a
// destination, which caches it. It holds nothing of the source, so that a
// destination keeps no other world alive.
type routes struct {
	tables    []*tableRoute    // by source table id
	relations []*relationRoute // by source relation id
}

type tableRoute struct {
	table *core.Table
	// columns has the destination of each of the source's columns, or nil.
	columns []*mem.Column
	fixes   []fix
}

// fix is a component whose bytes are not all there is to copy.
type fix struct {
	component *core.Component
	plan      *clone.Plan
}

type relationRoute struct {
	relation *core.Relation
	plan     *clone.Plan
}

// routeCache holds the routes into one world.
type routeCache struct {
	bySource map[weak.Pointer[core.World]]*routes
	sweepAt  int
	// The last source is likely to be the next.
	lastSource weak.Pointer[core.World]
	last       *routes
}

func (c *routeCache) from(source weak.Pointer[core.World]) *routes {
	if c.last != nil && c.lastSource == source {
		return c.last
	}
	r := c.bySource[source]
	if r == nil {
		c.sweep()
		r = &routes{}
		c.bySource[source] = r
	}
	c.lastSource, c.last = source, r
	return r
}

// sweep forgets the routes from worlds that have been collected.
func (c *routeCache) sweep() {
	if c.bySource == nil {
		c.bySource = map[weak.Pointer[core.World]]*routes{}
	}
	if len(c.bySource) < c.sweepAt {
		return
	}
	for source := range c.bySource {
		if source.Value() == nil {
			delete(c.bySource, source)
		}
	}
	c.sweepAt = 2*len(c.bySource) + 16
}

// slot returns the place of id in a cache, which it lengthens if need be.
func slot[T any](cache *[]*T, id int) **T {
	if id >= len(*cache) {
		*cache = append(*cache, make([]*T, id+1-len(*cache))...)
	}
	return &(*cache)[id]
}

func (c *copier) tableRoute(from *core.Table, e ecs.Entity) (*tableRoute, error) {
	cached := slot(&c.routes.tables, from.ID())
	if *cached != nil {
		return *cached, nil
	}
	route := &tableRoute{}
	var components []*core.Component
	for _, source := range from.Components() {
		component := c.to.FindComponent(source.Type().Go)
		if component == nil {
			return nil, c.unregistered(e, &source.Kind, "ecs.Of")
		}
		plan, err := clone.Compile(source.Type().Go, false)
		if err != nil {
			return nil, c.failure(e, &source.Kind, err)
		}
		if components = append(components, component); plan != nil {
			route.fixes = append(route.fixes, fix{component, plan})
		}
	}
	route.table = c.to.TableOf(components)
	stored, _ := from.Stored()
	for _, source := range stored {
		route.columns = append(route.columns, c.to.FindComponent(source.Type().Go).Column(uint32(route.table.ID())))
	}
	*cached = route
	return route, nil
}

func (c *copier) relationRoute(from *core.Relation, e ecs.Entity) (*relationRoute, error) {
	cached := slot(&c.routes.relations, from.ID())
	if *cached != nil {
		return *cached, nil
	}
	relation := c.to.FindRelation(from.Type().Go)
	if relation == nil {
		return nil, c.unregistered(e, &from.Kind, "ecs.RelationOf")
	}
	plan, err := clone.Compile(from.Type().Go, false)
	if err != nil {
		return nil, c.failure(e, &from.Kind, err)
	}
	*cached = &relationRoute{relation, plan}
	return *cached, nil
}

func (c *copier) unregistered(e ecs.Entity, kind *core.Kind, register string) error {
	return c.failure(e, kind, fmt.Errorf("%w: call %s[%v] on the destination", ecs.ErrUnknown, register, kind.Type().Go))
}
