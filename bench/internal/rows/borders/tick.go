// Package borders has the rows about the ghosts of a grid.
package borders

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/transform"
)

const (
	cellSize = 1000
	// Two strips of this width are a tenth of a cell.
	margin = 51.4
	// Ticks is how many a round has. They follow warmUp others.
	Ticks, warmUp = 40, 20
)

// pacer goes to and fro.
type pacer struct{ Way geom.Vec3 }

// landPlugin has a grid of two by two, with so many pacers in each cell.
func landPlugin(margin float64, perCell int) *game.Plugin {
	p := game.NewPlugin("borders", "1.0.0")
	game.DefineComponent[pacer](p, "Pacer")
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated())
	game.Grid(p, "land", game.Cells(2, 2, cellSize), game.Margin(margin), game.Hysteresis(1), game.SeedCells(func(w *ecs.World, c game.Cell) error {
		random := rand.New(rand.NewPCG(uint64(c.Column), uint64(c.Row)))
		for range perCell {
			at := c.Min.Add(geom.XY(random.Float64(), random.Float64()).Scale(cellSize))
			w.Spawn(transform.At(at.X, at.Y, 0), pacer{geom.XY(random.Float64()-0.5, random.Float64()-0.5).Scale(0.1)})
		}
		return nil
	}))
	game.Roam[pacer](p)
	game.Load(p, spatial.Module(), schedule.Module{Name: "pace", Setup: func(s *schedule.Schedule) {
		pacers := ecs.NewQuery2[transform.Local, pacer](s.World(), ecs.ReadOnly[pacer]())
		s.Add("pace").Run(func(t schedule.Tick) {
			sign := float64(t.Number/10%2)*2 - 1
			for _, row := range pacers.All() {
				pose, p := row.Get()
				pose.Position = pose.Position.Add(p.Way.Scale(sign))
			}
		})
	}})
	return p
}

var cells = []string{"land-0-0", "land-1-0", "land-0-1", "land-1-1"}

// startLand returns a manual host with all four cells. No checkpoint falls in a round.
func startLand(g *game.Game, data store.Store) *host.Host {
	h := must.Get(host.Start(context.Background(), host.Config{
		Game: g, Store: data, Manual: true, RandomSeed: 1, Interval: time.Second / 60, CheckpointEvery: time.Hour, Logger: slog.New(slog.DiscardHandler),
	}))
	for _, name := range cells {
		must.Do(h.Do(context.Background(), name, func(*ecs.World) error { return nil }))
	}
	return h
}

func step(h *host.Host, ticks int) {
	for range ticks {
		must.Do(h.Step(context.Background()))
	}
}

// WithMargin times the ticks of a grid in which every entity moves, and a tenth are ghosts of a neighbour.
func WithMargin(size int) trial.Round { return tick(size, margin) }

// WithoutMargin is the baseline.
func WithoutMargin(size int) trial.Round { return tick(size, 0) }

func tick(size int, margin float64) trial.Round {
	perCell := max(size/len(cells), 200)
	g := must.Get(game.New(landPlugin(margin, perCell)))
	return func(s *trial.Sample) {
		h := startLand(g, store.NewMemory())
		defer must.Close(func() error { return h.Close(context.Background()) })
		step(h, warmUp)
		s.Time(func() { step(h, Ticks) })
		ghosts := 0
		for _, name := range cells {
			must.Do(h.Do(context.Background(), name, func(w *ecs.World) error {
				ghosts += len(spatial.Of(w).Now().Within(nil, geom.Vec3{}, 4*cellSize)) - w.Len()
				for _, row := range ecs.NewQuery1[transform.Local](w, ecs.ReadOnly[transform.Local]()).All() {
					s.Sum.AddFloats(row.Get().Position.X, row.Get().Position.Y)
				}
				return nil
			}))
		}
		if all := perCell * len(cells); margin > 0 && ghosts < all*8/100 {
			must.Do(fmt.Errorf("%d entities have only %d ghosts", all, ghosts))
		}
	}
}
