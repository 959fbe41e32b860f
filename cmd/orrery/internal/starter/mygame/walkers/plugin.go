// Package walkers is a plugin in which each player has a walker, on a field of two sectors.
package walkers

import (
	"errors"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// Start is the sector in which walkers begin: column 0 and row 0 of the grid "field".
const Start = "field-0-0"

// Walker is a trait, so only reactors write it.
type Walker struct{ Player string }

// Goal is a component, so systems may write it too. A walker has one while it is on its way.
type Goal struct{ At geom.Vec3 }

// Walk is a command: what a player asks for.
type Walk struct{ X, Y float64 }

// Check is called before the command's handler.
func (w Walk) Check() error {
	if w.X < 0 || w.X > 20 || w.Y < 0 || w.Y > 10 {
		return errors.New("that is outside the field")
	}
	return nil
}

// SetOut is an event: what has happened.
type SetOut struct {
	Walker ecs.Entity
	To     geom.Vec3
}

// Audience says which players hear of the event: whoever sees the walker.
func (e SetOut) Audience() game.Audience { return game.WhoSees(e.Walker) }

// Plugin returns the types and the rules. Players are sent only the types that are replicated.
func Plugin() *game.Plugin {
	p := game.NewPlugin("walkers", "1.0.0")
	game.DefineTrait[Walker](p, "Walker", game.Replicated())
	game.DefineComponent[Goal](p, "Goal")
	game.Configure[transform.Local](p, game.Replicated(), game.Checkpointed())
	game.DefineCommand[Walk](p, "Walk")
	game.DefineEvent[SetOut](p, "SetOut")

	// The field is two cells, each a sector, and a walker is handed to the one that it walks into.
	game.Grid(p, "field", game.Cells(2, 1, 10), game.Margin(8))
	game.Roam[Walker](p)
	game.Avatar(p, Start, welcome, game.Writes[Walker](), game.Writes[transform.Local](), game.Writes[game.Sight]())

	game.Handle(p, validateWalk, applyWalk)
	game.React(p, "aim", aim, game.Writes[Goal]())
	game.Load(p, movement())
	return p
}

// welcome makes a player's walker, at their first visit. Their page is sent each cell that its sight reaches.
func welcome(r *game.Reaction, player string) (ecs.Entity, error) {
	return r.Spawn(Walker{Player: player}, transform.At(5, 5, 0), game.Sight{Range: 25}), nil
}

// validateWalk reads the world. Its error rejects the command, and the player is shown the text.
func validateWalk(c *game.Check, _ Walk) (ecs.Entity, error) {
	walker, ok := game.AvatarOf(c, c.Player().ID)
	if !ok {
		return 0, errors.New("you have no walker here")
	}
	return walker, nil
}

// applyWalk turns the command into events.
func applyWalk(d *game.Decision, w Walk, walker ecs.Entity) error {
	d.Emit(SetOut{Walker: walker, To: geom.XY(w.X, w.Y)})
	return nil
}

// aim is a reactor: it turns an event into changes to the world.
func aim(r *game.Reaction, e SetOut) error {
	game.Set(r, e.Walker, Goal{At: e.To})
	return nil
}
