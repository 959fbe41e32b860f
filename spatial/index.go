package spatial

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/transform"
)

// Sphere is an optional component: the entity fills a sphere round its position. The radius is in the entity's own space,
// so it grows with the largest of its scales. If it is above zero, searches go by it and not by any transform.Bounds.
type Sphere struct{ Radius float64 }

// Index has the places of a world's entities as of its last update. An entity that dies or loses its pose
// leaves at once, and its past with it. One whose position is NaN or infinite is left out.
type Index search.Index

// Of returns the index of a world. The first call makes it, and does an [Index.Update].
func Of(w *ecs.World) *Index {
	world := (*core.World)(w)
	return (*Index)(search.Of(world, func() search.Components {
		return search.Components{
			Pose:   core.ComponentOf[transform.WorldPose](world),
			Bounds: core.ComponentOf[transform.Bounds](world),
			Sphere: core.ComponentOf[Sphere](world),
		}
	}))
}

// Update calls transform.Space.Propagate, and then takes in each entity whose world pose or extent has changed. It costs in
// proportion to those. [Module] calls it in each tick. It panics in a worker of a parallel loop.
func (x *Index) Update() { (*search.Index)(x).Update() }

// Now returns the view of the present. It stays good, and follows each update.
func (x *Index) Now() View { return View((*search.Index)(x).Now()) }

// At returns the view of a time of the world's clock, which is schedule.Tick.Time. A time outside the [History] counts as the
// nearest within it, so without one this is [Index.Now].
//
// Between two ticks an entity's position and rotation are blended, unless it has jumped (see [JumpSpeed]). It is not found
// before it was born. Filters go by the components that it has at present.
func (x *Index) At(t time.Duration) View { return View((*search.Index)(x).At(t)) }
