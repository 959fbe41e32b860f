package rules_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

func TestAValidateFindsWhatTheLastCommandHasSpawned(t *testing.T) {
	p := definitions()
	game.Load(p, spatial.Module())
	game.Handle(p, func(c *game.Check, _ poke) (struct{}, error) {
		if hits := c.Space().Within(nil, geom.Vec3{X: 5}, 1); len(hits) > 0 {
			return struct{}{}, fmt.Errorf("%d in the way", len(hits))
		}
		return struct{}{}, nil
	}, func(d *game.Decision, _ poke, _ struct{}) error { d.Emit(echoed{}); return nil })
	game.React(p, "build", func(r *game.Reaction, _ echoed) error {
		r.Spawn(transform.At(5, 0, 0))
		return nil
	}, game.Spawns(), game.Writes[transform.Local]())
	s := gametest.New(t, newGame(t, p))
	s.When(player, poke{}).Then(echoed{})
	s.When(player, poke{}).ThenRejected("1 in the way")
}

func TestASearchSaysWhatTheGameLacksForIt(t *testing.T) {
	search := func(p *game.Plugin, view func(*game.Check) spatial.View) *gametest.Outcome {
		game.Handle(p, func(c *game.Check, _ poke) (spatial.View, error) { return view(c), nil },
			func(_ *game.Decision, _ poke, v spatial.View) error { v.Within(nil, geom.Vec3{}, 1); return nil })
		return gametest.New(t, newGame(t, p)).When(player, poke{})
	}
	indexed := func() *game.Plugin {
		p := definitions()
		game.Load(p, spatial.Module())
		return p
	}
	search(definitions(), (*game.Check).Space).ThenFailed("game.Load(p, spatial.Module())")
	search(indexed(), (*game.Check).SpaceAsSeen).ThenFailed("spatial.History")
	search(indexed(), (*game.Check).Space).ThenFailed("after the function that was given it has returned")
	search(indexed(), func(c *game.Check) spatial.View {
		c.Space().Within(nil, geom.Vec3{}, 1, spatial.With[complex64]())
		return spatial.View{}
	}).ThenFailed("no plugin defines it")

	var reported error
	bare := core.NewWorld[ecs.ChildOf](core.Config{OnError: func(err error) { reported = err }})
	game.SectorOf((*ecs.World)(bare)).SpaceAsSeenBy("ada")
	mustSay(t, fmt.Sprint(reported), "no sector of a game")
}
