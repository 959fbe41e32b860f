package logged

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// part is on each node of a ship but its root.
type part struct {
	Ship ecs.Entity
	Slot int
}

// Ships is how many are handed off in a round.
func Ships(size int) int { return min(max(size/20, 1), 500) }

// Handoffs returns the side that counts the bytes logged at both ends, as so many ships leave in each tick.
func Handoffs(perTick int) trial.Setup {
	return func(size int) trial.Round {
		return func(s *trial.Sample) {
			ctx := context.Background()
			h := startHost(shipPlugin())
			defer must.Close(h.close)
			var roots []ecs.Entity
			must.Do(h.Add(ctx, "there", nil))
			must.Do(h.Add(ctx, "here", func(w *ecs.World) error {
				roots = buildShips(w, Ships(size))
				return nil
			}))
			before := h.meter.Logged()
			for leaving := range slices.Chunk(roots, perTick) {
				h.do("here", func(w *ecs.World) {
					for _, root := range leaving {
						game.SectorOf(w).Handoff(root, "there")
					}
				})
				h.step()
			}
			must.Do(h.Settle(ctx))
			h.do("here", func(w *ecs.World) { s.Sum.AddCount(w.Len()) })
			h.do("there", func(w *ecs.World) { sumShips(&s.Sum, w, len(roots)) })
			s.Cost = float64(h.meter.Logged() - before)
		}
	}
}

// RawShips is the baseline: the bytes that the ships' components take in memory.
func RawShips(size int) trial.Round {
	return func(s *trial.Sample) {
		w := ecs.NewWorld()
		transform.Of(w)
		ships := len(buildShips(w, Ships(size)))
		s.Sum.AddCount(0)
		sumShips(&s.Sum, w, ships)
		local, part := reflect.TypeFor[transform.Local]().Size(), reflect.TypeFor[part]().Size()
		s.Cost = float64(ships) * float64(input.TreeSize*local+(input.TreeSize-1)*part)
	}
}

func shipPlugin() *game.Plugin {
	p := game.NewPlugin("ships", "1.0.0")
	game.Load(p, transform.Module())
	game.DefineComponent[part](p, "Part")
	game.Load(p, schedule.Module{Name: "hook", Setup: func(s *schedule.Schedule) {
		added := 0
		ecs.Of[part](s.World()).OnAdd(func(ecs.Entity, *part) { added++ })
	}})
	return p
}

func keyOf(ship int) string { return fmt.Sprint("ship ", ship) }

// buildShips puts each ship at a random place, and its parts at theirs within it.
func buildShips(w *ecs.World, count int) (roots []ecs.Entity) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range count {
		var ids [input.TreeSize]ecs.Entity
		ids[0] = w.Spawn(transform.At(random.NormFloat64(), random.NormFloat64(), random.NormFloat64()))
		must.Do(w.SetKey(ids[0], keyOf(n)))
		for slot := 1; slot < input.TreeSize; slot++ {
			ids[slot] = w.Spawn(transform.At(float64(slot), 1, 0), part{ids[0], slot})
			parent := ids[input.ParentInTree[slot]]
			must.Do(w.SetParent(ids[slot], parent))
			must.Do(ecs.RelationOf[transform.AttachedTo](w).Add(ids[slot], parent))
		}
		roots = append(roots, ids[0])
	}
	return roots
}

func sumShips(sum *trial.Checksum, w *ecs.World, count int) {
	sum.AddCount(w.Len())
	for n := range count {
		root, _ := w.Lookup(keyOf(n))
		local, _ := ecs.Of[transform.Local](w).Get(root)
		sum.AddFloats(local.Position.X, local.Position.Y, local.Position.Z)
	}
}
