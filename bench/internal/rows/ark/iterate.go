package ark

import (
	"github.com/mlange-42/ark/ecs"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
)

// The sides of the iterate rows. Iterate and IterateChunks compare each form of loop with its like. The other
// two use the form in which Ark is faster: columns for large tables, and rows for the forest's small ones.
var (
	Iterate       = iterating(spawnEach, advanceRows)
	IterateChunks = iterating(spawnEach, advanceColumns)
	Iterate32     = iterating(spawnArchetypes, advanceColumns)
	IterateForest = iterating(spawnForest, advanceRows)
)

type motionFilter = ecs.Filter2[input.Position, input.Velocity]

func iterating(fill filler, pass func(*motionFilter)) trial.Setup {
	return func(size int) trial.Round {
		p := newPopulation(size)
		w := filledWorld(fill, p)
		filter := ecs.NewFilter2[input.Position, input.Velocity](w.World).Register()
		return func(s *trial.Sample) {
			pass(filter)
			s.Time(func() { pass(filter) })
			w.sumEntities(&s.Sum, p.ids)
		}
	}
}

//go:noinline
func advanceRows(filter *motionFilter) {
	q := filter.Query()
	for q.Next() {
		p, v := q.Get()
		p.X += v.X
		p.Y += v.Y
	}
}

//go:noinline
func advanceColumns(filter *motionFilter) {
	q := filter.Query()
	for q.NextTable() {
		positions, velocities := q.GetColumns()
		velocities = velocities[:len(positions)]
		for i := range positions {
			p, v := &positions[i], &velocities[i]
			p.X += v.X
			p.Y += v.Y
		}
	}
}

type (
	tagA struct{}
	tagB struct{}
	tagC struct{}
	tagD struct{}
	tagE struct{}
)

func spawnArchetypes(w *world, p population) {
	spawnEach(w, p)
	tagByBit[tagA](w, p.ids, 0)
	tagByBit[tagB](w, p.ids, 1)
	tagByBit[tagC](w, p.ids, 2)
	tagByBit[tagD](w, p.ids, 3)
	tagByBit[tagE](w, p.ids, 4)
}

func tagByBit[T any](w *world, ids []ecs.Entity, bit int) {
	tag := ecs.NewMap[T](w.World)
	for i, e := range ids {
		if i>>bit&1 == 1 {
			tag.AddFn(e, nil)
		}
	}
}
