package space

import (
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// checks is how many searches show that a round of spatial-update has done its work.
const checks = 200

// newWorld returns a world with an entity for each point of a crowd. Their indexes count from 1.
func newWorld(c *crowd) (*ecs.World, []ecs.Entity) {
	w, entities := ecs.NewWorld(), make([]ecs.Entity, len(c.positions))
	for i, at := range c.positions {
		entities[i] = w.Spawn(transform.Local{Position: at})
	}
	return w, entities
}

// search returns the sum of the indexes of the entities that are found round some places.
func search(space spatial.View, centers []geom.Vec3) (sum uint64) {
	var buffer [128]spatial.Hit
	for _, center := range centers {
		for _, hit := range space.Within(buffer[:0], center, radius) {
			sum += uint64(hit.Entity.Index())
		}
	}
	return sum
}

// Radius is Orrery's side of spatial-radius.
func Radius(size int) trial.Round {
	c := newCrowd(size)
	w, _ := newWorld(c)
	space := spatial.Of(w).Now()
	return func(s *trial.Sample) {
		centers := c.places(Searches(size))
		s.Time(func() { s.Sum.Add(search(space, centers)) })
	}
}

// Update is Orrery's side of spatial-update. Like the baseline it starts from positions in the world, so the pass is not timed.
func Update(size int) trial.Round {
	c := newCrowd(size)
	w, entities := newWorld(c)
	index, locals := spatial.Of(w), ecs.Of[transform.Local](w)
	return func(s *trial.Sample) {
		for _, i := range c.move() {
			locals.Mut(entities[i]).Position = c.positions[i]
		}
		transform.Of(w).Propagate()
		s.Time(index.Update)
		s.Sum.Add(search(index.Now(), c.places(checks)))
	}
}
