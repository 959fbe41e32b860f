package search

import (
	"reflect"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
)

// Neighbour is a further index in which searches look. What they find there is a ghost. Its owner may change the fields
// between searches.
type Neighbour struct {
	Index *Index
	// Shift is added to its positions, and Ahead is how far its clock is ahead of the searched world's.
	Shift geom.Vec3
	Ahead time.Duration
	// Name returns the id by which searches tell of an entity of Index, or zero to pass over it.
	Name func(core.Entity) core.Entity
	// Has answers the filters for an entity of Index. If it is nil, the index's world does.
	Has func(reflect.Type, core.Entity) bool
}

// SetNeighbours has the views of x search some further indexes too, in place of any earlier ones. A variant has its own.
func (x *Index) SetNeighbours(neighbours []*Neighbour) { x.neighbours = neighbours }

// eachNeighbour calls search with a view of each neighbour that may have something in a box.
func (v *View) eachNeighbour(box geom.Box, search func(there View)) {
	for _, n := range v.index.neighbours {
		if !n.Index.mayHave(geom.Box{Min: box.Min.Sub(n.Shift), Max: box.Max.Sub(n.Shift)}) {
			continue
		}
		there := View{index: n.Index, neighbour: n, allow: v.allow}
		if at := v.index.Clamp(v.at); v.past && v.at <= at {
			there.at, there.past = at+n.Ahead, true
		}
		search(there)
	}
}

// mayHave is false only if nothing of the index is, or lately was, in a box.
func (x *Index) mayHave(box geom.Box) bool {
	if x.world != nil || x.grid.Len() == 0 {
		return x.grid.Len() > 0
	}
	return Touches(&box, &x.covered)
}

// hasNeighbours is false for the view of a neighbour, whose own neighbours do not count.
func (v *View) hasNeighbours() bool {
	return v.index != nil && len(v.index.neighbours) > 0 && v.neighbour == nil
}

// name returns the id by which the search tells of an entity of the view's index.
func (v *View) name(e core.Entity) core.Entity {
	if v.neighbour != nil {
		return v.neighbour.Name(e)
	}
	return e
}

// asGhosts turns what has been found in the neighbour into hits of the searched world.
func (n *Neighbour) asGhosts(hits []Hit) {
	for i, hit := range hits {
		hits[i] = n.asGhost(hit)
	}
}

func (n *Neighbour) asGhost(hit Hit) Hit {
	return Hit{Entity: n.Name(hit.Entity), Point: hit.Point.Add(n.Shift), Distance: hit.Distance, Ghost: true}
}

// accepts is View.accepts for an entity of the neighbour.
func (n *Neighbour) accepts(e core.Entity, filters []Filter, allow func(core.Entity) bool) bool {
	ghost := n.Name(e)
	for _, f := range filters {
		if f.noGhosts || f.except == ghost || f.of != nil && n.has(f.of, e) != f.wanted {
			return false
		}
	}
	return ghost != 0 && (allow == nil || allow(ghost))
}

func (n *Neighbour) has(t reflect.Type, e core.Entity) bool {
	if n.Has != nil {
		return n.Has(t, e)
	}
	return has(n.Index.world.FindKind(t), e)
}

// Within is spatial.View.Within.
func Within(v View, dst []Hit, center geom.Vec3, radius float64, filters []Filter) []Hit {
	first := len(dst)
	dst = within(v, dst, center, radius, filters)
	if v.hasNeighbours() {
		v.eachNeighbour(around(center, radius).Bounds, func(there View) {
			own := len(dst)
			dst = within(there, dst, center.Sub(there.neighbour.Shift), radius, filters)
			there.neighbour.asGhosts(dst[own:])
		})
	}
	if v.sorted {
		sortHits(dst[first:])
	}
	return dst
}

// InBox is spatial.View.InBox.
func InBox(v View, dst []Hit, box geom.Box, filters []Filter) []Hit {
	first := len(dst)
	dst = inBox(v, dst, box, filters)
	if v.hasNeighbours() {
		v.eachNeighbour(box, func(there View) {
			own, shift := len(dst), there.neighbour.Shift
			dst = inBox(there, dst, geom.Box{Min: box.Min.Sub(shift), Max: box.Max.Sub(shift)}, filters)
			there.neighbour.asGhosts(dst[own:])
		})
	}
	if v.sorted {
		sortHits(dst[first:])
	}
	return dst
}

// Nearest is spatial.View.Nearest.
func Nearest(v View, dst []Hit, center geom.Vec3, radius float64, count int, filters []Filter) []Hit {
	first := len(dst)
	dst = nearest(v, dst, first, center, radius, count, filters)
	if v.hasNeighbours() {
		v.eachNeighbour(around(center, radius).Bounds, func(there View) {
			dst = nearest(there, dst, first, center.Sub(there.neighbour.Shift), radius, count, filters)
		})
	}
	sortHits(dst[first:])
	return dst
}

// Ray is spatial.View.Ray. The hit's entity is zero if there is none.
func Ray(v View, from, direction geom.Vec3, length float64, filters []Filter) (hit Hit, normal geom.Vec3) {
	hit, normal = ray(v, from, direction, length, filters)
	if !v.hasNeighbours() {
		return hit, normal
	}
	if hit.Entity != 0 {
		length = hit.Distance
	}
	v.eachNeighbour(around(from, length).Bounds, func(there View) {
		found, facing := ray(there, from.Sub(there.neighbour.Shift), direction, length, filters)
		if found.Entity == 0 {
			return
		}
		if ghost := there.neighbour.asGhost(found); hit.Entity == 0 || compare(ghost, hit) < 0 {
			hit, normal, length = ghost, facing, found.Distance
		}
	})
	return hit, normal
}
