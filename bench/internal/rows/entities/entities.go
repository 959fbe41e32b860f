package entities

import (
	"errors"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
)

//go:noinline
func getEach(positions ecs.Component[input.Position], ids []ecs.Entity) (total float64) {
	for _, e := range ids {
		p, _ := positions.Get(e)
		total += p.X
	}
	return total
}

func getRound(s *trial.Sample, p Population) {
	w := FilledWorld(SpawnEach, p)
	r := input.SeedShuffle
	input.Shuffle(&r, p.IDs)
	s.Sum.AddFloats(getEach(w.Positions, p.IDs))
	var total float64 // its rounding depends on the order
	s.Time(func() { total = getEach(w.Positions, p.IDs) })
	s.Sum.AddFloats(total)
}

// GetCached reads a few entities again and again, in a shuffled order.
func GetCached(size int) trial.Round {
	p := NewPopulation(input.CachedEntities(size))
	w := FilledWorld(SpawnEach, p)
	r := input.SeedShuffle
	input.Shuffle(&r, p.IDs)
	return func(s *trial.Sample) {
		var total float64
		s.Time(func() {
			for range size / len(p.IDs) {
				total += getEach(w.Positions, p.IDs)
			}
		})
		s.Sum.AddFloats(total)
	}
}

// SpawnEach spawns the entities one by one.
//
//go:noinline
func SpawnEach(w *World, p Population) error {
	for i := range p.IDs {
		e, err := w.spawner.Spawn(p.Positions[i], p.Velocities[i])
		if err != nil {
			return err
		}
		p.IDs[i] = e
	}
	return nil
}

//go:noinline
func spawnBatch(w *World, p Population) error {
	return w.spawner.SpawnBatch(p.IDs, p.Positions, p.Velocities)
}

func spawning(fill Filler) trial.Setup {
	return newWorldEachRound(func(s *trial.Sample, p Population) {
		w := WarmWorld(fill, p)
		s.Time(func() { must.Do(fill(w, p)) })
		w.SumEntities(&s.Sum, p.IDs)
	})
}

//go:noinline
func addEach(velocities ecs.Component[input.Velocity], ids []ecs.Entity, values []input.Velocity) error {
	for i, e := range ids {
		if err := velocities.Set(e, values[i]); err != nil {
			return err
		}
	}
	return nil
}

//go:noinline
func removeEach(velocities ecs.Component[input.Velocity], ids []ecs.Entity) error {
	for _, e := range ids {
		if err := velocities.Remove(e); err != nil {
			return err
		}
	}
	return nil
}

// spawnWithoutVelocity leaves entities with a position alone, and the world with room for their velocities.
func spawnWithoutVelocity(w *World, p Population) error {
	return errors.Join(SpawnEach(w, p), removeEach(w.Velocities, p.IDs))
}

// addRemoveRound gives every entity a velocity, and then takes them all away.
func addRemoveRound(s *trial.Sample, p Population) {
	w := FilledWorld(spawnWithoutVelocity, p)
	s.Time(func() { must.Do(addEach(w.Velocities, p.IDs, p.Velocities)) })
	w.SumEntities(&s.Sum, p.IDs)
	s.Time(func() { must.Do(removeEach(w.Velocities, p.IDs)) })
	w.SumEntities(&s.Sum, p.IDs)
}

//go:noinline
func destroyEach(w *ecs.World, ids []ecs.Entity) error {
	for _, e := range ids {
		if err := w.Destroy(e); err != nil {
			return err
		}
	}
	return nil
}

func destroyRound(s *trial.Sample, p Population) {
	w := FilledWorld(SpawnEach, p)
	for _, half := range input.Halves(p.IDs) {
		s.Time(func() { must.Do(destroyEach(w.World, half)) })
		w.SumEntities(&s.Sum, p.IDs)
	}
}
