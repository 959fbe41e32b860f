package entities

import (
	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
)

// SpawnValues spawns entities of three components through World.Spawn.
func SpawnValues(size int) trial.Round { return spawningThree(size, spawnValues) }

// SpawnWithSpawner is the baseline of [SpawnValues].
func SpawnWithSpawner(size int) trial.Round { return spawningThree(size, spawnWithSpawner) }

func spawningThree(size int, spawn func(*ecs.World, []ecs.Entity, *input.Wide) error) trial.Round {
	p, values := NewPopulation(size), input.NewWide(size)
	fill := func(w *World, p Population) error { return spawn(w.World, p.IDs, values) }
	return func(s *trial.Sample) {
		w := WarmWorld(fill, p)
		s.Time(func() { must.Do(fill(w, p)) })
		w.SumEntities(&s.Sum, p.IDs)
		sumComponent[input.Health](&s.Sum, w, p.IDs)
	}
}

//go:noinline
func spawnValues(w *ecs.World, ids []ecs.Entity, values *input.Wide) error {
	for i := range ids {
		ids[i] = w.Spawn(values.Positions[i], values.Velocities[i], values.Health[i])
	}
	return nil
}

//go:noinline
func spawnWithSpawner(w *ecs.World, ids []ecs.Entity, values *input.Wide) error {
	spawner := ecs.NewSpawner3[input.Position, input.Velocity, input.Health](w)
	for i := range ids {
		e, err := spawner.Spawn(values.Positions[i], values.Velocities[i], values.Health[i])
		if err != nil {
			return err
		}
		ids[i] = e
	}
	return nil
}
