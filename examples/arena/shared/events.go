package shared

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
)

// Fired says that a hero has fired a bolt.
type Fired struct {
	Hero ecs.Entity
	By   string
	At   geom.Vec3
}

// Beamed says that a hero has fired a beam, and what that has struck, if anything.
type Beamed struct {
	Hero, Target ecs.Entity
	By           string
	From, To     geom.Vec3
}

// Struck says that a player or, if By is empty, a monster has struck something, which may be a ghost.
type Struck struct {
	By     string
	Target ecs.Entity
	At     geom.Vec3
	Damage int32
}

// Hit says that a target has lost health, in the sector that has it.
type Hit struct {
	By     string
	Target ecs.Entity
}

// Killed says that a hit has taken the last of its target's health.
type Killed struct {
	By     string
	Target ecs.Entity
	At     geom.Vec3
}

// Used says that a hero has used up an item.
type Used struct {
	Hero, Stack ecs.Entity
	Kind        Kind
}

// Audience is whoever sees the hero.
func (e Fired) Audience() game.Audience { return game.WhoSees(e.Hero) }

// Audience is whoever sees the hero.
func (e Beamed) Audience() game.Audience { return game.WhoSees(e.Hero) }

// Audience is nobody, as players hear of the [Hit].
func (Struck) Audience() game.Audience { return game.ServerOnly() }

// Audience is whoever sees the target.
func (e Hit) Audience() game.Audience { return game.WhoSees(e.Target) }

// Audience is whoever sees the target.
func (e Killed) Audience() game.Audience { return game.WhoSees(e.Target) }

// Audience is whoever sees the hero.
func (e Used) Audience() game.Audience { return game.WhoSees(e.Hero) }
