// Package parked measures what avatars cost while their players are away.
package parked

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/bench/internal/datafolder"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/transform"
)

type (
	hero struct {
		Name string
		Gold int
	}
	item struct{ Kind int }
)

const (
	town = "town"
	// The players come in up to so many waves, of at least leastWave.
	waves, leastWave = 100, 100
	// restingSteps take more than twice the default Config.CheckpointEvery.
	restingSteps = 25
)

func newGame() *game.Game {
	p := game.NewPlugin("parked", "1.0.0")
	game.Load(p, transform.Module())
	game.DefineComponent[hero](p, "Hero")
	game.DefineComponent[item](p, "Item")
	game.Avatar(p, town, func(r *game.Reaction, player string) (ecs.Entity, error) {
		root := r.Spawn(hero{Name: player, Gold: 10}, transform.Local{})
		for kind := range 2 {
			game.SetEdge(r, r.Spawn(item{kind}), root, ecs.ChildOf{})
		}
		return root, nil
	}, game.ParkAfter(time.Second), game.Writes[hero](), game.Writes[item](), game.Writes[transform.Local](), game.Writes[ecs.ChildOf]())
	return must.Get(game.New(p))
}

// Heap is what the heap of a host has grown by once size players have come and been parked. No sector is unloaded.
func Heap(size int) trial.Round {
	return func(s *trial.Sample) {
		datafolder.With(func(data store.Store, _ string) {
			ctx := context.Background()
			h := must.Get(host.Start(ctx, host.Config{Game: newGame(), Store: data, Manual: true, Interval: time.Second, UnloadAfter: -1}))
			defer must.Close(func() error { return h.Close(ctx) })
			must.Do(h.Add(ctx, town, nil))
			before := trial.LiveHeap()
			wave := max(size/waves, leastWave)
			for first := 0; first < size; first += wave {
				visit(ctx, h, first, min(first+wave, size))
			}
			// A checkpoint that is being written has a copy of its home, so the host first gets time for its last ones.
			for range restingSteps {
				must.Do(errors.Join(h.Step(ctx), h.Settle(ctx)))
			}
			s.Cost = trial.LiveHeap() - before
			for _, status := range h.Sectors() {
				if status.State != host.Running {
					must.Do(fmt.Errorf("sector %q is %v", status.Name, status.State))
				}
			}
			visit(ctx, h, 0, 1) // they can still come back
		})
	}
}

// visit has some players come, get their avatars, and leave until those are parked.
func visit(ctx context.Context, h *host.Host, first, end int) {
	var leaves []func()
	for n := first; n < end; n++ {
		leaves = append(leaves, must.Get(h.Attend(fmt.Sprintf("00000000-0000-4000-8000-%012d", n))))
	}
	must.Do(h.Settle(ctx))
	expectEntities(ctx, h, 3*len(leaves))
	for _, leave := range leaves {
		leave()
	}
	for range 4 {
		must.Do(errors.Join(h.Step(ctx), h.Settle(ctx)))
	}
	expectEntities(ctx, h, 0)
}

func expectEntities(ctx context.Context, h *host.Host, want int) {
	must.Do(h.Do(ctx, town, func(w *ecs.World) error {
		if w.Len() != want {
			return fmt.Errorf("the town has %d entities, and should have %d", w.Len(), want)
		}
		return nil
	}))
}
