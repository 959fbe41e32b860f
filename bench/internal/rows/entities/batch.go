package entities

import (
	"errors"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
)

//go:noinline
func spawnWide(w *ecs.World, ids []ecs.Entity, v *input.Wide) error {
	return w.SpawnBatch(ids, v.Positions, v.Velocities, v.Force, v.Spin, v.Size, v.Anchor, v.Heading, v.Health, v.Shield, v.Fuel)
}

// wideFiller returns a filler that gives each entity ten components.
func wideFiller(size int) Filler {
	values := input.NewWide(size)
	return func(w *World, p Population) error { return spawnWide(w.World, p.IDs, values) }
}

// sumComponent adds the T of each of ids that has one.
func sumComponent[T ~input.Pair](sum *trial.Checksum, w *World, ids []ecs.Entity) {
	component := ecs.Of[T](w.World)
	for _, e := range ids {
		if value, ok := component.Get(e); ok {
			sum.AddFloats(input.Pair(value).X, input.Pair(value).Y)
		}
	}
}

func (w *World) sumWide(sum *trial.Checksum, ids []ecs.Entity) {
	w.SumEntities(sum, ids)
	sumComponent[input.Force](sum, w, ids)
	sumComponent[input.Spin](sum, w, ids)
	sumComponent[input.Size](sum, w, ids)
	sumComponent[input.Anchor](sum, w, ids)
	sumComponent[input.Heading](sum, w, ids)
	sumComponent[input.Health](sum, w, ids)
	sumComponent[input.Shield](sum, w, ids)
	sumComponent[input.Fuel](sum, w, ids)
	sumComponent[input.Cargo](sum, w, ids)
	sumComponent[input.Boost](sum, w, ids)
}

// SpawnWide spawns entities of ten components in one call.
func SpawnWide(size int) trial.Round {
	p, fill := NewPopulation(size), wideFiller(size)
	return func(s *trial.Sample) {
		w := WarmWorld(fill, p)
		s.Time(func() { must.Do(fill(w, p)) })
		w.sumWide(&s.Sum, p.IDs)
	}
}

// BatchAddRemove gives a twelfth component to all the entities of a query, and takes it away.
func BatchAddRemove(size int) trial.Round {
	p := NewPopulation(size)
	w := FilledWorld(wideFiller(size), p)
	q := ecs.NewQuery1[input.Position](w.World)
	must.Do(ecs.SetAll(q, input.Cargo{X: 1, Y: 2}))
	return func(s *trial.Sample) {
		s.Time(func() { must.Do(ecs.SetAll(q, input.Boost{X: 3, Y: 4})) })
		w.sumWide(&s.Sum, p.IDs)
		s.Time(func() { must.Do(ecs.RemoveAll[input.Boost](q)) })
		w.sumWide(&s.Sum, p.IDs)
	}
}

// BatchDestroy destroys the first half of the entities, which have a tag, by one query and the rest by another.
func BatchDestroy(size int) trial.Round {
	p := NewPopulation(size)
	fill := func(w *World, p Population) error {
		half := size / 2
		return errors.Join(
			w.SpawnBatch(p.IDs[:half], p.Positions[:half], p.Velocities[:half], []tagA{}),
			w.SpawnBatch(p.IDs[half:], p.Positions[half:], p.Velocities[half:]))
	}
	return func(s *trial.Sample) {
		w := FilledWorld(fill, p)
		tagged := ecs.NewQuery1[input.Position](w.World, ecs.With[tagA]())
		all := ecs.NewQuery1[input.Position](w.World)
		must.Do(ecs.DestroyAll(all)) // so that whatever the call keeps for the next has grown
		must.Do(fill(w, p))
		for _, q := range []*ecs.Query1[input.Position]{tagged, all} {
			s.Time(func() { must.Do(ecs.DestroyAll(q)) })
			w.SumEntities(&s.Sum, p.IDs)
		}
	}
}
