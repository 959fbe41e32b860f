package watch

import (
	"context"
	"fmt"

	"github.com/orrery/orrery/bench/internal/datafolder"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/watch/ships"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

// heapTicks is how many ticks come before the heap is measured.
const heapTicks = 3

// Heap is a sector whose ships all move. One player sees all of it or, with Nearby, 200 see what is near them.
type Heap struct{ Nearby bool }

func (c Heap) fleet(size int) ships.Fleet {
	f := ships.Fleet{Entities: size, Players: 1, Nearby: c.Nearby}
	f.Moving = f.Ships()
	if c.Nearby {
		f.Players = watchers(size)
	}
	return f
}

// Watched takes for its cost all that the process gains by a host on a data folder, the sector and the host's ends of the
// players' connections, after some ticks.
func (c Heap) Watched(size int) trial.Round {
	ctx, f := context.Background(), c.fleet(size)
	return func(s *trial.Sample) {
		datafolder.With(func(data store.Store, _ string) {
			before := trial.LiveHeap()
			withPlayers(f, data, func(h *host.Host, players []*player) {
				for _, p := range players {
					go p.listen(ctx)
				}
				for range heapTicks {
					must.Do(h.Step(ctx))
					must.Do(h.Do(ctx, sector, func(*ecs.World) error { return nil }))
				}
				for _, p := range players {
					if seen := p.finish(ctx); seen == 0 || !c.Nearby && seen != size {
						must.Do(fmt.Errorf("a player sees %d entities", seen))
					}
					p.shed()
				}
				s.Cost = trial.LiveHeap() - before
				must.Do(h.Peek(ctx, sector, func(w *ecs.World) error {
					s.Sum.AddCount(w.Len())
					return nil
				}))
			})
		})
	}
}

// Bare is the baseline: the same ships in a world of their own, after the same ticks.
func (c Heap) Bare(size int) trial.Round {
	return func(s *trial.Sample) {
		before := trial.LiveHeap()
		w := c.fleet(size).Bare(heapTicks)
		s.Cost = trial.LiveHeap() - before
		s.Sum.AddCount(w.Len())
	}
}
