// Package bank is the game of the commands row.
package bank

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
)

type (
	purse   struct{ Coins uint64 }
	deposit struct{ Coins uint64 }
	paid    struct {
		Purse ecs.Entity
		Coins uint64
	}
)

func (paid) Audience() game.Audience { return game.ServerOnly() }

// Game returns a game in which each player pays coins into a purse that has their id as its key.
func Game() *game.Game {
	p := game.NewPlugin("bench", "1.0.0")
	game.DefineTrait[purse](p, "Purse")
	game.DefineCommand[deposit](p, "Deposit")
	game.DefineEvent[paid](p, "Paid")
	game.Handle(p, func(c *game.Check, _ deposit) (ecs.Entity, error) {
		if e, ok := c.Lookup(c.Player().ID); ok {
			return e, nil
		}
		return 0, errors.New("you have no purse")
	}, func(d *game.Decision, command deposit, e ecs.Entity) error {
		d.Emit(paid{e, command.Coins})
		return nil
	})
	game.React(p, "Credit", func(r *game.Reaction, event paid) error {
		old, _ := game.Get[purse](r, event.Purse)
		game.Set(r, event.Purse, purse{old.Coins + event.Coins})
		return nil
	}, game.Writes[purse]())
	return must.Get(game.New(p))
}

// Seed gives each of so many players an empty purse.
func Seed(w *ecs.World, players int) (err error) {
	for player := range players {
		err = errors.Join(err, w.SetKey(w.Spawn(purse{}), fmt.Sprint(player)))
	}
	return err
}

// Total returns the coins in all the purses.
func Total(w *ecs.World) (coins uint64) {
	for _, row := range ecs.NewQuery1[purse](w, ecs.ReadOnly[purse]()).All() {
		coins += row.Get().Coins
	}
	return coins
}
