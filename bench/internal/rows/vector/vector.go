// Package vector has the row that loops through a column kernel.
package vector

import (
	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/rows/entities"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/column"
	"github.com/orrery/orrery/ecs"
)

const tickSeconds = 1.0 / 60

// Iterate adds velocity × time to each position. As in the other iterate rows, an untimed pass
// first takes the caches back from the other side.
func Iterate(size int) trial.Round {
	p := entities.NewPopulation(size)
	w := entities.FilledWorld(entities.SpawnEach, p)
	q := ecs.NewQuery2[input.Position, input.Velocity](w.World, ecs.ReadOnly[input.Velocity]())
	return func(s *trial.Sample) {
		advanceColumns(q, tickSeconds)
		s.Time(func() { advanceColumns(q, tickSeconds) })
		w.SumEntities(&s.Sum, p.IDs)
	}
}

//go:noinline
func advanceColumns(q *ecs.Query2[input.Position, input.Velocity], seconds float64) {
	for _, chunk := range q.Chunks() {
		positions, velocities := chunk.Get()
		column.AddScaled(positions, velocities, seconds)
	}
}

// IterateSlices is the baseline of [Iterate].
func IterateSlices(size int) trial.Round {
	m := input.NewMotion(size)
	return func(s *trial.Sample) {
		advanceSlices(m.Positions, m.Velocities, tickSeconds)
		s.Time(func() { advanceSlices(m.Positions, m.Velocities, tickSeconds) })
		s.Sum.AddMotion(m)
	}
}

// advanceSlices rounds each product with float64, as the kernel does, so that no compiler fuses it with the sum.
//
//go:noinline
func advanceSlices(positions []input.Position, velocities []input.Velocity, seconds float64) {
	velocities = velocities[:len(positions)]
	for i := range positions {
		p, v := &positions[i], &velocities[i]
		p.X += float64(v.X * seconds)
		p.Y += float64(v.Y * seconds)
	}
}
