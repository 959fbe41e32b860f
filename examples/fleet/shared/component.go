package shared

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
)

// Ship marks the root of a ship, which also has a [Velocity] and a transform.Local.
type Ship struct {
	// Number is unique among the ships that the fleet began with, from 0, and is -1 in a ship
	// that has an [Owner]. Unlike the entity, it survives a crossing.
	Number int
	// Captain is zero in a ship made from a model.
	Captain ecs.Entity
	// Crossings is how many times it has arrived in another sector.
	Crossings int
	// Relative marks a ship of version 1, whose position is relative to a sector. The server clears it as it takes the ship in.
	Relative bool
}

type shipV1 struct {
	Number    int
	Captain   ecs.Entity
	Crossings int
}

// Owner is a trait of the root of a player's ship, whose key is [ShipKey].
type Owner struct{ Player string }

// Berth is a trait of an entity that stays in a player's home sector once they have launched.
// Their ship may be anywhere, so this is what refuses them a second.
type Berth struct{ Player string }

// Unfitted marks a ship that has been launched and has no parts yet. The next tick adds them.
type Unfitted struct{}

// Velocity is in units a second.
type Velocity struct{ geom.Vec3 }

// Turret turns about its Z axis, as fast as its gunner can manage.
type Turret struct {
	Angle  float64 // radians, within one turn of zero
	Rate   float64 // radians a second, at a skill of 1
	Gunner ecs.Entity
}

// Crew is a person aboard.
type Crew struct {
	Skill float64
	// Post is a gunner's turret, or the captain's ship.
	Post ecs.Entity
	// Relief takes the next watch. The crew of a ship form a ring.
	Relief ecs.Entity
}

// ReportsTo is the relation from a gunner to the captain.
type ReportsTo struct{}

// ShipKey returns the key of a player's ship, for host.Host.Locate.
func ShipKey(player string) string { return "ship/" + player }

// BerthKey returns the key of a player's [Berth].
func BerthKey(player string) string { return "berth/" + player }
