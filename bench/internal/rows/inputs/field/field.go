// Package field is the game of the rows that send inputs: each player has a hero, whom their inputs move.
package field

import (
	"strconv"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
)

// Move is the input. It carries its number, so that a row can tell what has been applied.
type Move struct {
	X, Y   float32
	Number uint32
}

// Hero is what the inputs change. Last is the Number of the last, and Count how many there have been.
type Hero struct {
	X, Y        float64
	Last, Count uint32
}

// Moved returns the hero after an input that lasts some seconds.
func (h Hero) Moved(in Move, seconds float64) Hero {
	return Hero{h.X + float64(in.X)*seconds, h.Y + float64(in.Y)*seconds, in.Number, h.Count + 1}
}

// Game returns the game, whose input is "field.Move".
func Game() *game.Game {
	p := game.NewPlugin("field", "1.0.0")
	game.DefineInput[Move](p, "Move")
	game.DefineComponent[Hero](p, "Hero", game.Checkpointed(), game.Replicated())
	game.Control(p, func(s *game.Step, e ecs.Entity, in Move) {
		if in.Number != 0 {
			hero, _ := game.Get[Hero](s, e)
			game.Set(s, e, hero.Moved(in, s.Delta().Seconds()))
		}
	}, game.Predicts[Hero]())
	return must.Get(game.New(p))
}

// Seed spawns the heroes of players whose ids are "0", "1" and so on.
func Seed(w *ecs.World, players int) error {
	for n := range players {
		w.Spawn(game.Controller{Player: strconv.Itoa(n)}, Hero{})
	}
	return nil
}

// Heroes returns all of them.
func Heroes(w *ecs.World) (all []Hero) {
	query := ecs.NewQuery1[Hero](w, ecs.ReadOnly[Hero]())
	defer query.Close()
	for _, row := range query.All() {
		all = append(all, *row.Get())
	}
	return all
}
