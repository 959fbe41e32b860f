package ark

import (
	"github.com/mlange-42/ark/ecs"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
)

//go:noinline
func spawnWide(w *ecs.World, ids []ecs.Entity, v *input.Wide) {
	mapper := ecs.NewMap10[input.Position, input.Velocity, input.Force, input.Spin, input.Size,
		input.Anchor, input.Heading, input.Health, input.Shield, input.Fuel](w)
	next := 0
	mapper.NewBatchFn(len(ids), func(e ecs.Entity,
		position *input.Position, velocity *input.Velocity, force *input.Force, spin *input.Spin, size *input.Size,
		anchor *input.Anchor, heading *input.Heading, health *input.Health, shield *input.Shield, fuel *input.Fuel,
	) {
		i := next
		next++
		ids[i] = e
		*position = v.Positions[i]
		*velocity = v.Velocities[i]
		*force = v.Force[i]
		*spin = v.Spin[i]
		*size = v.Size[i]
		*anchor = v.Anchor[i]
		*heading = v.Heading[i]
		*health = v.Health[i]
		*shield = v.Shield[i]
		*fuel = v.Fuel[i]
	})
}

func wideFiller(size int) filler {
	values := input.NewWide(size)
	return func(w *world, p population) { spawnWide(w.World, p.ids, values) }
}

func sumComponent[T ~input.Pair](sum *trial.Checksum, w *world, ids []ecs.Entity) {
	component := ecs.NewMap[T](w.World)
	for _, e := range ids {
		if value := component.Get(e); value != nil {
			sum.AddFloats(input.Pair(*value).X, input.Pair(*value).Y)
		}
	}
}

func (w *world) sumWide(sum *trial.Checksum, ids []ecs.Entity) {
	w.sumEntities(sum, ids)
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
	p, fill := newPopulation(size), wideFiller(size)
	return func(s *trial.Sample) {
		w := warmWorld(fill, p)
		s.Time(func() { fill(w, p) })
		w.sumWide(&s.Sum, p.ids)
	}
}

// BatchAddRemove gives a twelfth component to all the entities of a filter, and takes it away.
func BatchAddRemove(size int) trial.Round {
	p := newPopulation(size)
	w := filledWorld(wideFiller(size), p)
	all := ecs.NewFilter1[input.Position](w.World).Register()
	boosts := ecs.NewMap[input.Boost](w.World)
	ecs.NewMap[input.Cargo](w.World).AddBatch(all.Batch(), &input.Cargo{X: 1, Y: 2})
	return func(s *trial.Sample) {
		s.Time(func() { boosts.AddBatch(all.Batch(), &input.Boost{X: 3, Y: 4}) })
		w.sumWide(&s.Sum, p.ids)
		s.Time(func() { boosts.RemoveBatch(all.Batch(), nil) })
		w.sumWide(&s.Sum, p.ids)
	}
}

// BatchDestroy destroys the first half of the entities, which have a tag, by one filter and the rest by another.
func BatchDestroy(size int) trial.Round {
	p := newPopulation(size)
	fill := func(w *world, p population) {
		tagged := ecs.NewMap3[input.Position, input.Velocity, tagA](w.World)
		for i := range p.ids {
			if i < size/2 {
				p.ids[i] = tagged.NewEntity(&p.Positions[i], &p.Velocities[i], &tagA{})
			} else {
				p.ids[i] = w.spawner.NewEntity(&p.Positions[i], &p.Velocities[i])
			}
		}
	}
	return func(s *trial.Sample) {
		w := filledWorld(fill, p)
		tagged := ecs.NewFilter1[input.Position](w.World).With(ecs.C[tagA]())
		all := ecs.NewFilter1[input.Position](w.World)
		w.RemoveEntities(all.Batch(), nil)
		fill(w, p)
		for _, filter := range []*ecs.Filter1[input.Position]{tagged, all} {
			s.Time(func() { w.RemoveEntities(filter.Batch(), nil) })
			w.sumEntities(&s.Sum, p.ids)
		}
	}
}
