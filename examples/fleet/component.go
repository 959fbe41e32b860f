package fleet

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
)

// ship marks the root of a ship.
type ship struct {
	// Number is unique in the fleet. Unlike the entity, it survives a crossing.
	Number int
	// Captain is zero in a ship made from a model.
	Captain ecs.Entity
}

// velocity is in units a second.
type velocity struct{ geom.Vec3 }

// crossing is on a ship from the end of the tick before it passes a border until
// it has arrived. DX and DY are its step across the grid.
type crossing struct{ DX, DY int }

// turret turns about its Z axis, as fast as its gunner can manage.
type turret struct {
	Angle  float64 // radians, within one turn of zero
	Rate   float64 // radians a second, at a skill of 1
	Gunner ecs.Entity
}

// crew is a person aboard.
type crew struct {
	Skill float64
	// Post is a gunner's turret, or the captain's ship.
	Post ecs.Entity
	// Relief takes the next watch. The crew of a ship form a ring.
	Relief ecs.Entity
}

// reportsTo is the relation from a gunner to the captain.
type reportsTo struct{}
