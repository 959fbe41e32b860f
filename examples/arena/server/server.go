// Package server has the arena's rules that no client holds: damage, monsters, borders and who gets a hero.
package server

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
)

// Game adds the server's rules to the shared plugin, and returns the whole game.
func Game(p *game.Plugin) (*game.Game, error) {
	game.Restrict[shared.Away](p)
	addCombat(p)
	addMonsters(p)
	addHeroes(p)
	addBorders(p)
	return game.New(p)
}

// Seed returns the function that gives a new sector its walls and monsters.
func Seed(sector string) func(*ecs.World) error {
	return func(w *ecs.World) error {
		SeedWalls(w)
		seedMonsters(w, sector)
		return nil
	}
}
