package trees

import (
	"runtime"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
)

// RestoreShips stamps out a ship's prefab, and gives each copy its key.
func RestoreShips(size int) trial.Round {
	keys, roots := shipKeys(input.TreeSize), make([]ecs.Entity, 1)
	model := warmShipyard(keys)
	must.Do(model.buildEach(roots, keys))
	prefab := must.Get(snapshot.Capture(model.world, roots))
	return makingShips(size, func(y *shipyard, roots []ecs.Entity, keys []string) error {
		return restoreEach(y.world, prefab, roots, keys)
	})
}

// BuildShips is the baseline of [RestoreShips].
func BuildShips(size int) trial.Round { return makingShips(size, (*shipyard).buildEach) }

func makingShips(size int, makeEach func(y *shipyard, roots []ecs.Entity, keys []string) error) trial.Round {
	keys := shipKeys(size)
	roots := make([]ecs.Entity, len(keys))
	return func(s *trial.Sample) {
		y := warmShipyard(keys)
		runtime.GC()
		s.Time(func() { must.Do(makeEach(y, roots, keys)) })
		y.sum(&s.Sum, roots, keys)
	}
}

//go:noinline
func restoreEach(w *ecs.World, prefab *snapshot.Snapshot, roots []ecs.Entity, keys []string) error {
	for n, key := range keys {
		restored, err := prefab.Restore(w)
		if err != nil {
			return err
		}
		roots[n] = restored.Roots()[0]
		if err := w.SetKey(roots[n], key); err != nil {
			return err
		}
	}
	return nil
}
