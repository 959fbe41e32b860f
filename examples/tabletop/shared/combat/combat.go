// Package combat defines the plugin "combat": monsters, initiative and attacks. It holds
// what clients and the server share. The rules are in package server.
package combat

import (
	"math/rand/v2"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/tabletop/shared/board"
	"github.com/orrery/orrery/game"
)

// Plugin returns the definitions and the shared reactors.
func Plugin() *game.Plugin {
	p := game.NewPlugin("combat", "1.0.0", game.Needs("board", "1.0.0"))
	game.DefineSurface(p, "prompt", game.One)
	game.DefineTrait[Fighter](p, "Fighter", game.Replicated(game.ItsOwner(), game.WithRole(board.GM)))
	game.DefineSlot[Monster](p, "Monster")
	game.DefineRequest[Bestiary, []string](p, "Bestiary")
	game.DefineCommand[Summon](p, "Summon")
	game.DefineEvent[Summoned](p, "Summoned")
	defineInitiative(p)
	defineAttacks(p)
	return p
}

// Fighter is the trait that every token has for fighting. Bonus is added to its d20 rolls.
// Only the token's owner and the game master are sent it.
type Fighter struct {
	Health, MaxHealth int
	Armor, Bonus      int
	Damage            board.Dice
}

// Monster is the slot for the kinds that can be summoned. Make is called for each one.
type Monster struct {
	Kind string
	Make func(*rand.Rand) Fighter
}

// Bestiary is the game master asking which kinds can be summoned.
type Bestiary struct{}

// Summon is the game master placing a monster. The reply is its id, an ecs.Entity.
type Summon struct {
	Kind   string
	At     board.Square
	Hidden bool
}

// Check bounds the square.
func (c Summon) Check() error { return c.At.Check() }

// Summoned follows the board.Placed of a monster.
type Summoned struct {
	Token   ecs.Entity
	Fighter Fighter
}

// Audience is the game master.
func (Summoned) Audience() game.Audience { return game.Role(board.GM) }
