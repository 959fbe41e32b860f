package ark

import (
	"github.com/mlange-42/ark/ecs"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
)

// The sides of the rows that read, spawn, change and destroy plain entities.
var (
	Get        = newWorldEachRound(getRound)
	Spawn      = spawning(spawnEach)
	SpawnBatch = spawning(spawnBatch)
	AddRemove  = newWorldEachRound(addRemoveRound)
	Destroy    = newWorldEachRound(destroyRound)
)

// getEach uses the Get that checks for a dead entity, as Orrery's does.
//
//go:noinline
func getEach(positions *ecs.Map[input.Position], ids []ecs.Entity) (total float64) {
	for _, e := range ids {
		total += positions.Get(e).X
	}
	return total
}

func getRound(s *trial.Sample, p population) {
	w := filledWorld(spawnEach, p)
	r := input.SeedShuffle
	input.Shuffle(&r, p.ids)
	s.Sum.AddFloats(getEach(w.positions, p.ids))
	var total float64
	s.Time(func() { total = getEach(w.positions, p.ids) })
	s.Sum.AddFloats(total)
}

// GetCached reads a few entities again and again, in a shuffled order.
func GetCached(size int) trial.Round {
	p := newPopulation(input.CachedEntities(size))
	w := filledWorld(spawnEach, p)
	r := input.SeedShuffle
	input.Shuffle(&r, p.ids)
	return func(s *trial.Sample) {
		var total float64
		s.Time(func() {
			for range size / len(p.ids) {
				total += getEach(w.positions, p.ids)
			}
		})
		s.Sum.AddFloats(total)
	}
}

//go:noinline
func spawnEach(w *world, p population) {
	for i := range p.ids {
		p.ids[i] = w.spawner.NewEntity(&p.Positions[i], &p.Velocities[i])
	}
}

//go:noinline
func spawnBatch(w *world, p population) {
	i := 0
	w.spawner.NewBatchFn(len(p.ids), func(e ecs.Entity, position *input.Position, velocity *input.Velocity) {
		p.ids[i], *position, *velocity = e, p.Positions[i], p.Velocities[i]
		i++
	})
}

func spawning(fill filler) trial.Setup {
	return newWorldEachRound(func(s *trial.Sample, p population) {
		w := warmWorld(fill, p)
		s.Time(func() { fill(w, p) })
		w.sumEntities(&s.Sum, p.ids)
	})
}

//go:noinline
func addEach(velocities *ecs.Map[input.Velocity], ids []ecs.Entity, values []input.Velocity) {
	for i, e := range ids {
		velocities.Add(e, &values[i])
	}
}

//go:noinline
func removeEach(velocities *ecs.Map[input.Velocity], ids []ecs.Entity) {
	for _, e := range ids {
		velocities.Remove(e)
	}
}

func spawnWithoutVelocity(w *world, p population) {
	spawnEach(w, p)
	removeEach(w.velocities, p.ids)
}

func addRemoveRound(s *trial.Sample, p population) {
	w := filledWorld(spawnWithoutVelocity, p)
	s.Time(func() { addEach(w.velocities, p.ids, p.Velocities) })
	w.sumEntities(&s.Sum, p.ids)
	s.Time(func() { removeEach(w.velocities, p.ids) })
	w.sumEntities(&s.Sum, p.ids)
}

//go:noinline
func destroyEach(w *ecs.World, ids []ecs.Entity) {
	for _, e := range ids {
		w.RemoveEntity(e)
	}
}

func destroyRound(s *trial.Sample, p population) {
	w := filledWorld(spawnEach, p)
	for _, half := range input.Halves(p.ids) {
		s.Time(func() { destroyEach(w.World, half) })
		w.sumEntities(&s.Sum, p.ids)
	}
}
