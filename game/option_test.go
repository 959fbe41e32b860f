package game_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
)

func TestTheZeroOptionSetsNothing(t *testing.T) {
	p := game.NewPlugin("lamps", "1.0.0")
	game.DefineTrait[Lamp](p, "Lamp", game.Option{})
	g, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	gametest.New(t, g).Seed(func(w *ecs.World) error {
		if name := ecs.Of[Lamp](w).Name(); name != "lamps.Lamp" {
			t.Errorf("the trait is named %q", name)
		}
		return nil
	})
}
