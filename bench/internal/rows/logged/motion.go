package logged

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

const movers = 1000

func motionTicks(size int) int { return min(max(size/400, 1), 250) }

// Moves is how many times an entity moves in a round. At full size that has a checkpoint.
func Moves(size int) int { return movers * motionTicks(size) }

// Motion counts the bytes that are logged as each entity gets a random X in each tick, from the first on.
func Motion(size int) trial.Round {
	return func(s *trial.Sample) {
		random := rand.New(rand.NewPCG(1, 2))
		h := startHost(movingPlugin(random))
		defer must.Close(h.close)
		must.Do(h.Add(context.Background(), "field", func(w *ecs.World) error {
			for range movers {
				w.Spawn(transform.At(random.NormFloat64(), random.NormFloat64(), random.NormFloat64()))
			}
			return nil
		}))
		before := h.meter.Logged()
		for range motionTicks(size) {
			h.step()
			h.do("field", func(*ecs.World) {})
		}
		s.Cost = float64(h.meter.Logged() - before)
		s.Sum = sumPositions(h)

		must.Do(h.close())
		h.start()
		if sumPositions(h) != s.Sum {
			must.Do(errors.New("a restart has other positions"))
		}
	}
}

func movingPlugin(random *rand.Rand) *game.Plugin {
	p := game.NewPlugin("motion", "1.0.0")
	game.Load(p, transform.Module())
	game.Load(p, schedule.Module{Name: "move", Setup: func(s *schedule.Schedule) {
		schedule.Match(s.Add("move"), ecs.NewQuery1[transform.Local](s.World())).Each(
			func(_ schedule.Tick, _ ecs.Entity, row ecs.Row1[transform.Local]) {
				row.Get().Position.X = 1000 * random.NormFloat64()
			})
	}})
	return p
}

func sumPositions(h *meteredHost) (sum trial.Checksum) {
	h.do("field", func(w *ecs.World) {
		for _, row := range ecs.NewQuery1[transform.Local](w, ecs.ReadOnly[transform.Local]()).All() {
			at := row.Get().Position
			sum.AddFloats(at.X, at.Y, at.Z)
		}
	})
	return sum
}
