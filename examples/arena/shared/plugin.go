// Package shared has what the arena's server and its clients both run: the types, and the steps that move heroes and
// bolts. The page runs this package as WebAssembly, and the bots run it natively.
package shared

import (
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// Tick is the length of a tick, and so the time between two inputs.
const Tick = time.Second / 60

// The map has Cells by Cells sectors, with Y pointing south.
const (
	Cells    = 3
	CellSize = 24
)

// Keys is the input. Its zero value means that nothing is pressed.
type Keys struct {
	// Way is where to run, at full speed if its length is 1. Aim is where to face, unless it is zero.
	Way, Aim   geom.Vec3
	Bolt, Beam bool
}

// Hero is a player's avatar. A party is named after the player whom the others have joined.
type Hero struct {
	Player, Party string
	Kills         int32
}

// Monster is what heroes hunt. A brute is large and slow.
type Monster struct{ Brute bool }

// Health is had by heroes and monsters.
type Health struct{ Left, Full int32 }

// Down marks one that has no health left, until it is revived.
type Down struct{}

// Gun counts the ticks until a hero can fire again.
type Gun struct{ Reload int32 }

// Bolt is a projectile that flies for some more ticks.
type Bolt struct {
	By       string
	Velocity geom.Vec3
	Damage   int32
	Ticks    int32
}

// Wall stops everything. Its shape is its transform.Bounds.
type Wall struct{}

// Gate leads to a party's dungeon, or out of it.
type Gate struct{ Out bool }

// Kind is a kind of item.
type Kind string

// The kinds.
const (
	Potion Kind = "potion"
	Bomb   Kind = "bomb"
)

// Loot is an item on the ground.
type Loot struct{ Kind Kind }

// Stack is a hero's items of one kind. It is the hero's child, so it goes wherever that does.
type Stack struct {
	Kind  Kind
	Count int32
}

// The commands, which are all for the player's hero.
type (
	// Use uses up an item.
	Use struct{ Kind Kind }
	// JoinParty joins the party of a hero nearby.
	JoinParty struct{ Player string }
	// LeaveParty goes back to the player's own party.
	LeaveParty struct{}
	// Travel goes through a gate nearby.
	Travel struct{}
)

// Reach is how near a hero must be to a gate, or to one whose party it joins.
const Reach = 3

// Plugin returns the arena's shared plugin.
func Plugin() *game.Plugin { return PluginWithRewind(600 * time.Millisecond) }

// PluginWithRewind is [Plugin] with another limit to how far in the past a beam is judged.
func PluginWithRewind(limit time.Duration) *game.Plugin {
	p := game.NewPlugin("arena", "1.0.0")
	game.Load(p, spatial.Module(spatial.History(limit)))
	game.Grid(p, "arena", game.Cells(Cells, Cells, CellSize), game.Margin(beamRange)) // the longest search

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
	game.DefineTrait[Gate](p, "Gate", game.Replicated())
	game.DefineTrait[Loot](p, "Loot", game.Replicated())
	game.DefineTrait[Stack](p, "Stack", game.Replicated())

	game.DefineCommand[Use](p, "Use")
	game.DefineCommand[JoinParty](p, "JoinParty")
	game.DefineCommand[LeaveParty](p, "LeaveParty")
	game.DefineCommand[Travel](p, "Travel")

	game.DefineEvent[Fired](p, "Fired", game.Transient())
	game.DefineEvent[Beamed](p, "Beamed")
	game.DefineEvent[Struck](p, "Struck")
	game.DefineEvent[Hit](p, "Hit")
	game.DefineEvent[Killed](p, "Killed")
	game.DefineEvent[Used](p, "Used")

	game.DefineInput[Keys](p, "Keys")
	game.Control(p, steer, game.Predicts[transform.Local](), game.Predicts[Gun]())
	game.Simulate[Bolt](p, fly, game.Predicts[transform.Local](), game.Predicts[Bolt]())
	return p
}
