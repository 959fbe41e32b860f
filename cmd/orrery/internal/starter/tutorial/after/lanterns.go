// Package lanterns lets each walker carry a lantern.
package lanterns

import (
	"errors"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/transform"
)

// Lantern lights a circle.
type Lantern struct{ Radius float64 }

type lanternV1 struct{ Diameter float64 }

// Take asks for a lantern.
type Take struct{}

// Taken says that a walker has got one.
type Taken struct{ Walker ecs.Entity }

// Audience is whoever sees the walker.
func (e Taken) Audience() game.Audience { return game.WhoSees(e.Walker) }

// Plugin returns the types and the rules.
func Plugin() *game.Plugin {
	p := game.NewPlugin("lanterns", "1.0.0", game.Needs("walkers", "1.0.0"))
	game.DefineTrait[Lantern](p, "Lantern", game.Replicated(), game.Stored(
		save.Migrate(1, func(old lanternV1) (Lantern, error) { return Lantern{Radius: old.Diameter / 2}, nil }),
	))
	game.DefineCommand[Take](p, "Take")
	game.DefineEvent[Taken](p, "Taken")
	game.Handle(p, validateTake, applyTake)
	game.React(p, "carry", carry, game.Spawns(), game.Reparents(), game.Writes[Lantern](), game.Writes[transform.Sockets]())
	return p
}

func validateTake(c *game.Check, _ Take) (ecs.Entity, error) {
	walker, ok := game.AvatarOf(c, c.Player().ID)
	if !ok {
		return 0, errors.New("you have no walker here")
	}
	if len(game.Children(c, walker)) > 0 {
		return 0, errors.New("your hand is full")
	}
	return walker, nil
}

func applyTake(d *game.Decision, _ Take, walker ecs.Entity) error {
	d.Emit(Taken{Walker: walker})
	return nil
}

func carry(r *game.Reaction, e Taken) error {
	game.Set(r, e.Walker, transform.Sockets{"hand": transform.At(0.5, -0.5, 0)})
	lantern := r.Spawn(Lantern{Radius: 1.5}, transform.At(0, 0, 0))
	game.Reparent(r, lantern, e.Walker, transform.KeepLocal)               // it belongs to the walker
	game.AttachToSocket(r, lantern, e.Walker, "hand", transform.KeepLocal) // and moves with its hand
	return nil
}
