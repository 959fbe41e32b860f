package gametest_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

type (
	// Aim shoots at a place on the X axis. The zero Aim does not shoot.
	Aim  struct{ X float64 }
	Shot struct {
		X   float64
		Hit bool
	}
	Duck struct{}
)

func (Shot) Audience() game.Audience { return game.Everyone() }

const tick = 100 * time.Millisecond

// gallery has Ada, and a duck that is at X = 10 after the first tick, at 20 after the second, and so on.
func gallery(t *testing.T) *gametest.Scenario {
	p := game.NewPlugin("gallery", "1.0.0")
	game.Load(p, transform.Module(), spatial.Module(spatial.History(3*tick)), schedule.Module{Name: "ducks", Setup: func(s *schedule.Schedule) {
		s.Add("swim").Run(func(now schedule.Tick) {
			if duck, found := s.World().Lookup("duck"); found {
				ecs.Of[transform.Local](s.World()).Mut(duck).Position.X = 10 * float64(now.Number)
			}
		})
	}})
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated())
	game.DefineComponent[Duck](p, "Duck", game.Replicated())
	game.DefineInput[Aim](p, "Aim")
	game.DefineEvent[Shot](p, "Shot")
	game.Control(p, func(s *game.Step, _ ecs.Entity, in Aim) {
		if in.X != 0 {
			hits := s.SpaceAsSeen().Within(nil, transform.At(in.X, 0, 0).Position, 1, spatial.With[Duck]())
			s.Emit(Shot{in.X, len(hits) > 0})
		}
	})
	g, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	return gametest.New(t, g).Seed(func(w *ecs.World) error {
		w.Spawn(game.Controller{Player: "ada"})
		return w.SetKey(w.Spawn(Duck{}, transform.At(0, 0, 0)), "duck")
	})
}

func TestInputsAreAppliedOneATickAsTheirPlayerSawTheWorld(t *testing.T) {
	s, ada := gallery(t), game.Player{ID: "ada"}
	for range 5 {
		s.Tick(tick).Then()
	}
	s.Input(ada, Aim{X: 50}, Aim{X: 50}).Tick(tick).Then(Shot{X: 50, Hit: true})
	s.Tick(tick).Then(Shot{X: 50})
	s.Lag(ada, 2*tick).Input(ada, Aim{X: 50}).Tick(tick).Then(Shot{X: 50, Hit: true})
	s.Tick(tick).Then()
	// The history reaches back three ticks, from the ninth.
	s.Lag(ada, time.Hour).Input(ada, Aim{X: 60}).Tick(tick).Then(Shot{X: 60, Hit: true})
}
