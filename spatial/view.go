package spatial

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/search"
)

// View is an [Index] at one time. The zero View is empty.
//
// Searches change nothing, so loops, hooks and the workers of a parallel loop may make them. They allocate only if dst
// has no room. Surfaces count as inside. A NaN, an infinite point or direction, or a negative size finds nothing.
// A radius, a length or the side of a box may be infinite.
type View search.View

// Hit is an entity that a search has found.
type Hit struct {
	Entity ecs.Entity
	// Point is where the search met the entity, and Distance how far that is from where it began. Each search says more.
	Point    geom.Vec3
	Distance float64
	// Ghost means that the entity belongs to a neighbouring cell of a game's grid. This world has no entity with its id.
	Ghost bool
}

// RayHit is where a ray enters an entity.
type RayHit struct {
	Hit
	// Normal is the unit vector that points out of the entity's surface there.
	Normal geom.Vec3
}

// Within appends each entity that has any part within a radius of center. Point is its closest point, which is center
// itself if that is inside it. The order has no meaning, but the same calls on a world give the same order.
func (v View) Within(dst []Hit, center geom.Vec3, radius float64, filters ...Filter) []Hit {
	return recast[Hit](search.Within(search.View(v), recast[search.Hit](dst), center, radius, recast[search.Filter](filters)))
}

// Nearest appends the closest count of the hits of [View.Within], by distance and then by id.
func (v View) Nearest(dst []Hit, center geom.Vec3, radius float64, count int, filters ...Filter) []Hit {
	return recast[Hit](search.Nearest(search.View(v), recast[search.Hit](dst), center, radius, count, recast[search.Filter](filters)))
}

// InBox appends each entity that has any part in a box, in an order like that of [View.Within]. Point is the
// entity's position, and Distance is zero.
func (v View) InBox(dst []Hit, box geom.Box, filters ...Filter) []Hit {
	return recast[Hit](search.InBox(search.View(v), recast[search.Hit](dst), box, recast[search.Filter](filters)))
}

// Ray returns the first entity that a ray enters within a length, or the lowest id if there is a tie. The direction may have
// any length but zero. A ray cannot hit a point, so give targets a [Sphere] or a transform.Bounds.
//
// A ray that starts inside an entity hits it at a distance of zero, with a normal that points back. Leave the shooter out with [Except].
func (v View) Ray(from, direction geom.Vec3, length float64, filters ...Filter) (RayHit, bool) {
	hit, normal := search.Ray(search.View(v), from, direction, length, recast[search.Filter](filters))
	return RayHit{Hit: Hit(hit), Normal: normal}, hit.Entity != 0
}

// recast gives a slice another type of element, without copying it. The two types must have the same fields.
func recast[To, From any](s []From) []To { return mem.View[To](mem.SpanOf(s[:cap(s)]))[:len(s)] }
