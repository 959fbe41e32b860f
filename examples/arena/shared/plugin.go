// Package shared has what the arena's server and its clients both run: the types, and the steps that move heroes and
// bolts. The page runs this package as WebAssembly, and the bots run it natively.
package shared

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// Tick is the length of a tick, and so the time between two inputs.
const Tick = time.Second / 60

// Keys is the input. Its zero value means that nothing is pressed.
type Keys struct {
	// Way is where to run, at full speed if its length is 1. Aim is where to face, unless it is zero.
	Way, Aim   geom.Vec3
	Bolt, Beam bool
}

// Hero is what a player controls.
type Hero struct{ Player string }

// Monster is what heroes hunt. A brute is large and slow.
type Monster struct{ Brute bool }

// Health is had by heroes and monsters.
type Health struct{ Left, Full int32 }

// Down marks one that has no health left, until it is revived.
type Down struct{}

// Away marks a hero whose player is not connected. Nobody sees it.
type Away struct{}

// Gun counts the ticks until a hero can fire again.
type Gun struct{ Reload int32 }

// Bolt is a projectile that flies for some more ticks.
type Bolt struct {
	Shooter  ecs.Entity
	By       string
	Velocity geom.Vec3
	Damage   int32
	Ticks    int32
}

// Wall stops everything. Its shape is its transform.Bounds.
type Wall struct{}

// Score counts a player's kills.
type Score struct {
	Player string
	Kills  int32
}

// Fired says that a hero has fired a bolt.
type Fired struct {
	By string
	At geom.Vec3
}

// Beamed says that a hero has fired a beam, and what that has struck, if anything.
type Beamed struct {
	By       string
	From, To geom.Vec3
	Target   ecs.Entity
}

// Hit says that something has been struck by a player or, if By is empty, bitten by a monster.
type Hit struct {
	By     string
	Target ecs.Entity
	Damage int32
}

// Killed says that a hit has taken the last of its target's health.
type Killed struct {
	By     string
	Target ecs.Entity
}

// Audience is everyone.
func (Fired) Audience() game.Audience { return game.Everyone() }

// Audience is everyone.
func (Beamed) Audience() game.Audience { return game.Everyone() }

// Audience is whoever sees the target.
func (e Hit) Audience() game.Audience { return game.WhoSees(e.Target) }

// Audience is whoever sees the target.
func (e Killed) Audience() game.Audience { return game.WhoSees(e.Target) }

// Plugin returns the arena's shared plugin.
func Plugin() *game.Plugin { return PluginWithRewind(600 * time.Millisecond) }

// PluginWithRewind is [Plugin] with another limit to how far in the past a beam is judged.
func PluginWithRewind(limit time.Duration) *game.Plugin {
	p := game.NewPlugin("arena", "1.0.0")
	game.Load(p, spatial.Module(spatial.History(limit)))

	// What changes in every tick is checkpointed, which keeps it out of the log.
	game.Configure[transform.Local](p, game.Replicated(), game.Checkpointed(), game.Quantized("Position", 0.01))
	game.DefineComponent[Gun](p, "Gun", game.Replicated(), game.Checkpointed())
	game.DefineComponent[Bolt](p, "Bolt", game.Replicated(), game.Checkpointed())

	// A client can predict a step only if it is sent all that the step reads, so shapes are replicated too.
	game.Configure[transform.Bounds](p, game.Replicated())
	game.Configure[spatial.Sphere](p, game.Replicated())
	game.DefineTrait[Wall](p, "Wall", game.Replicated())
	game.DefineTrait[Hero](p, "Hero", game.Replicated())
	game.DefineTrait[Monster](p, "Monster", game.Replicated())
	game.DefineTrait[Health](p, "Health", game.Replicated())
	game.DefineTrait[Down](p, "Down", game.Replicated())
	game.DefineTrait[Score](p, "Score", game.Replicated())
	game.DefineTrait[Away](p, "Away")

	game.DefineEvent[Fired](p, "Fired", game.Transient())
	game.DefineEvent[Beamed](p, "Beamed")
	game.DefineEvent[Hit](p, "Hit")
	game.DefineEvent[Killed](p, "Killed")

	game.DefineInput[Keys](p, "Keys")
	game.Control(p, steer, game.Predicts[transform.Local](), game.Predicts[Gun]())
	game.Simulate[Bolt](p, fly, game.Predicts[transform.Local](), game.Predicts[Bolt]())
	return p
}
