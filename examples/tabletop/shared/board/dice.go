package board

import (
	"errors"

	"github.com/orrery/orrery/game"
)

// Dice is some dice of one kind. 2d6 is Dice{2, 6}.
type Dice struct{ Count, Sides int }

// Roll rolls dice. The reply is their total, an int.
type Roll struct {
	Dice   Dice
	Secret bool
}

// Check bounds the dice.
func (c Roll) Check() error {
	if c.Dice.Count < 1 || c.Dice.Count > 20 || c.Dice.Sides < 2 || c.Dice.Sides > 100 {
		return errors.New("roll 1 to 20 dice of 2 to 100 sides")
	}
	return nil
}

// Rolled is how dice fell.
type Rolled struct {
	Player, Name string
	Dice         Dice
	Faces        []int
	Total        int
	Secret       bool
}

// Audience is everyone, or for a secret roll the roller and the game master.
func (e Rolled) Audience() game.Audience {
	if e.Secret {
		return game.Audience{Players: []string{e.Player}, Roles: []string{GM}}
	}
	return game.Everyone()
}

func defineDice(p *game.Plugin) {
	game.DefineCommand[Roll](p, "Roll")
	game.DefineEvent[Rolled](p, "Rolled")
}
