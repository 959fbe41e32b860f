package controller_test

import (
	"errors"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

type (
	// Move walks along X. Any but the zero one has a number N, which goes into the hero's Trail.
	Move struct {
		N           uint32
		Way         float64
		Fire, Throw bool
		// Duck gives the hero Ducking for as long as it is set. Trip makes the step panic at its end.
		Duck, Trip bool
	}
	// Trail has a digest of the inputs, which depends on their order.
	Trail struct{ Count, Digest uint32 }
	// Legs is read by the step, and is not predicted.
	Legs struct{ Speed float64 }
	// Jammed stops throws, and Loose causes one with each shot. Clients are sent neither.
	Jammed  struct{}
	Loose   struct{}
	Hat     struct{}
	Ducking struct{}
	Bolt    struct{ Life int }
	Shot    struct{ N uint32 }
)

func (Shot) Audience() game.Audience { return game.Everyone() }

func (t Trail) after(n uint32) Trail { return Trail{t.Count + 1, t.Digest*31 + n} }

const (
	speed     = 3.0
	boltSpeed = 10.0
	boltLife  = 40
)

// newGame returns the game, with a step that covers stride times the usual distance. The sector "closed" refuses all trees.
func newGame(t *testing.T, stride float64) *rules.Game {
	p := game.NewPlugin("walk", "1.0.0")
	game.Load(p, spatial.Module(spatial.History(20*tick)))
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated(), game.Quantized("Position", 0.01))
	game.DefineInput[Move](p, "Move")
	game.DefineComponent[Trail](p, "Trail", game.Checkpointed(), game.Replicated())
	game.DefineComponent[Legs](p, "Legs", game.Replicated())
	game.DefineComponent[Hat](p, "Hat", game.Replicated())
	game.DefineComponent[Ducking](p, "Ducking", game.Checkpointed(), game.Replicated())
	game.DefineComponent[Jammed](p, "Jammed")
	game.DefineComponent[Loose](p, "Loose")
	game.DefineComponent[Bolt](p, "Bolt", game.Checkpointed(), game.Replicated())
	game.DefineEvent[Shot](p, "Shot")
	game.Control(p, func(s *game.Step, e ecs.Entity, in Move) {
		pose, _ := game.Get[transform.Local](s, e)
		legs, _ := game.Get[Legs](s, e)
		pose.Position.X += in.Way * stride * legs.Speed * s.Delta().Seconds()
		game.Set(s, e, pose)
		if trail, _ := game.Get[Trail](s, e); in.N != 0 {
			game.Set(s, e, trail.after(in.N))
		}
		if in.Fire {
			s.Emit(Shot{N: in.N})
		}
		if in.Throw && !game.Has[Jammed](s, e) || in.Fire && game.Has[Loose](s, e) {
			s.Spawn(Bolt{Life: boltLife}, transform.Local{Position: pose.Position})
		}
		if in.Duck {
			game.Set(s, e, Ducking{})
		} else {
			game.Remove[Ducking](s, e)
		}
		if in.Trip {
			panic("tripped")
		}
	}, game.Predicts[transform.Local](), game.Predicts[Trail](), game.Predicts[Ducking]())
	game.Simulate[Bolt](p, func(s *game.Step, e ecs.Entity) {
		bolt, _ := game.Get[Bolt](s, e)
		pose, _ := game.Get[transform.Local](s, e)
		pose.Position = pose.Position.Add(geom.XY(0, boltSpeed*s.Delta().Seconds()))
		game.Set(s, e, pose)
		game.Set(s, e, Bolt{bolt.Life - 1})
		if bolt.Life == 1 {
			s.Destroy(e)
		}
	}, game.Predicts[transform.Local](), game.Predicts[Bolt]())
	game.AdmitTree(p, func(c *game.Check, _ ecs.Entity, _ string) error {
		if c.Sector() == "closed" {
			return errors.New("it is closed")
		}
		return nil
	})
	g, err := game.New(p)
	must(t, err)
	return rules.Open(g)
}

// spawnHero makes Ada's entity, which wears a hat one unit up.
func spawnHero(w *ecs.World) error {
	hero := w.Spawn(game.Controller{Player: "ada"}, transform.At(0, 0, 0), Trail{}, Legs{speed})
	return transform.Of(w).Reparent(w.Spawn(Hat{}, transform.At(0, 0, 1)), hero, transform.KeepLocal)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
