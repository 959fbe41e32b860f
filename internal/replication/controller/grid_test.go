package controller_test

import (
	"math"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/transform"
)

type Wall struct{}

// gridGame has four cells of 6 by 6, on which walls stop the hero.
func gridGame(t *testing.T, options ...game.GridOption) *rules.Game {
	p := game.NewPlugin("walk", "1.0.0")
	game.Grid(p, "", append(options, game.Cells(2, 2, 6), game.Margin(2))...)
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated(), game.Quantized("Position", 0.01))
	game.DefineInput[Move](p, "Move")
	game.DefineComponent[Trail](p, "Trail", game.Checkpointed(), game.Replicated())
	game.DefineComponent[Legs](p, "Legs", game.Replicated())
	game.DefineComponent[Hat](p, "Hat", game.Replicated())
	game.DefineComponent[Wall](p, "Wall", game.Replicated())
	game.Roam[Legs](p)
	game.Control(p, func(s *game.Step, e ecs.Entity, in Move) {
		pose, _ := game.Get[transform.Local](s, e)
		pose.Position = pose.Position.Add(geom.XY(in.Way*speed*s.Delta().Seconds(), 0))
		for _, hit := range s.Space().Within(nil, pose.Position, 0.5) {
			if game.Has[Wall](s, hit.Entity) {
				return
			}
		}
		game.Set(s, e, pose)
	}, game.Predicts[transform.Local]())
	g, err := game.New(p)
	must(t, err)
	return rules.Open(g)
}

func TestBordersCauseNoCorrection(t *testing.T) {
	for name, test := range map[string]struct {
		options []game.GridOption
		// The hero walks from X = 3 towards a wall in the cell 1-0, and is to end in a cell at some X.
		way, wall, end float64
		in             string
	}{
		"a wall over the border": {way: 1, wall: 6.2, end: 5.7, in: "0-0"},
		"a wall that is rounded": {way: 1, wall: 6.196, end: 5.7, in: "0-0"},
		"a wall past a crossing": {way: 1, wall: 9, end: 8.5, in: "1-0"},
		"the edge of the map":    {way: -1, wall: 9, end: 0, in: "0-0"},
		"a wall over the seam":   {options: []game.GridOption{game.Wrapping()}, way: -1, wall: 11.8, end: 0.3, in: "0-0"},
		"a wall past the seam":   {options: []game.GridOption{game.Wrapping()}, way: -1, wall: 9, end: 9.5, in: "1-0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRigOf(t, gridGame(t, test.options...), "0-0", "1-0", "0-1", "1-1")
			r.editHero(func(w *ecs.World, e ecs.Entity) error {
				return ecs.Of[transform.Local](w).Set(e, transform.At(3, 3, 0))
			})
			r.edit("1-0", func(w *ecs.World) error {
				w.Spawn(Wall{}, transform.At(test.wall, 3, 0))
				return nil
			})
			c := r.open(r.game, "0-0", "1-0")
			c.next.Way = test.way
			r.run(3 * time.Second)
			in, w, e := r.hero()
			if pose, _ := ecs.Of[transform.Local](w).Get(e); in != test.in || math.Abs(pose.Position.X-test.end) > 0.07 {
				t.Errorf("the hero ends in %s at %v", in, pose.Position)
			}
			c.expectCorrections(0)
		})
	}
}
