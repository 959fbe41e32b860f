// Package trees has the rows that move trees between worlds and restore them from prefabs.
package trees

import (
	"runtime"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/entities"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
)

// moveEach replaces each of roots with what it became. Plain trees and ships both go through it.
//
//go:noinline
func moveEach(from, to *ecs.World, roots []ecs.Entity) error {
	for i, root := range roots {
		moved, err := snapshot.Move(from, to, []ecs.Entity{root})
		if err != nil {
			return err
		}
		roots[i] = moved.Entity(root)
	}
	return nil
}

// Move moves each tree of the forest to a second world.
func Move(size int) trial.Round {
	p := entities.NewPopulation(size)
	return func(s *trial.Sample) {
		to := entities.WarmWorld(entities.SpawnForest, p)
		from := entities.FilledWorld(entities.SpawnForest, p)
		roots := input.Roots(p.IDs)
		s.Time(func() { must.Do(moveEach(from.World, to.World, roots)) })
		from.SumForest(&s.Sum, p.IDs)
		to.SumForest(&s.Sum, roots)
	}
}

// MoveShips moves each ship to a second world.
func MoveShips(size int) trial.Round {
	keys := shipKeys(size)
	roots := make([]ecs.Entity, len(keys))
	return func(s *trial.Sample) {
		to, from := warmShipyard(keys), warmShipyard(keys)
		must.Do(from.buildEach(roots, keys))
		from.space.Propagate()
		runtime.GC()
		s.Time(func() { must.Do(moveEach(from.world, to.world, roots)) })
		s.Sum.AddCount(from.world.Len())
		to.sum(&s.Sum, roots, keys)
	}
}
