// Package server has the tabletop's rules: the handlers and reactors that no client holds,
// and the plugin "bestiary".
package server

import (
	"github.com/orrery/orrery/examples/tabletop/shared/board"
	"github.com/orrery/orrery/examples/tabletop/shared/combat"
	"github.com/orrery/orrery/game"
)

// Game returns the whole game. A table is one sector of it, and needs no seed.
func Game() (*game.Game, error) {
	b := board.Plugin()
	seatRules(b)
	tokenRules(b)

	c := combat.Plugin()
	monsterRules(c)
	initiativeRules(c)
	attackRules(c)

	return game.New(b, c, bestiary())
}
