// Package ark has the sides that run on Ark, an archetype ECS for Go. Each does the steps, and gives
// the checksum, of the side of the same name in package entities. Here ecs is Ark's package.
package ark

import (
	"runtime"

	"github.com/mlange-42/ark/ecs"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
)

// A population is the values that entities start with, and room for their ids.
type population struct {
	input.Motion
	ids []ecs.Entity
}

func newPopulation(size int) population {
	return population{input.NewMotion(size), make([]ecs.Entity, size)}
}

func newWorldEachRound(work func(*trial.Sample, population)) trial.Setup {
	return func(size int) trial.Round {
		p := newPopulation(size)
		return func(s *trial.Sample) { work(s, p) }
	}
}

// A world is Ark's, with the mappers that a user would keep.
type world struct {
	*ecs.World
	positions  *ecs.Map[input.Position]
	velocities *ecs.Map[input.Velocity]
	parents    *ecs.Map[childOf]
	spawner    *ecs.Map2[input.Position, input.Velocity]
	nodes      *ecs.Map3[input.Position, input.Velocity, childOf]
	children   *ecs.Filter1[childOf]
}

// A filler spawns a population and stores its ids.
type filler func(*world, population)

// Ark makes a table for each parent, by default with room for 128 children. The forest needs 3.
const tableCapacity, childCapacity = 1024, 4

// warmWorld returns a world that has been filled and emptied once.
func warmWorld(fill filler, p population) *world {
	inner := ecs.NewWorld(tableCapacity, childCapacity)
	w := &world{
		World:      inner,
		positions:  ecs.NewMap[input.Position](inner),
		velocities: ecs.NewMap[input.Velocity](inner),
		parents:    ecs.NewMap[childOf](inner),
		spawner:    ecs.NewMap2[input.Position, input.Velocity](inner),
		nodes:      ecs.NewMap3[input.Position, input.Velocity, childOf](inner),
		children:   ecs.NewFilter1[childOf](inner),
	}
	fill(w, p)
	w.Reset()
	runtime.GC()
	return w
}

func filledWorld(fill filler, p population) *world {
	w := warmWorld(fill, p)
	fill(w, p)
	return w
}

func (w *world) count() int {
	q := ecs.NewFilter0(w.World).Query()
	defer q.Close()
	return q.Count()
}

func (w *world) sumEntity(sum *trial.Checksum, e ecs.Entity) {
	if !w.Alive(e) {
		sum.Add(0)
		return
	}
	if p := w.positions.Get(e); p != nil {
		sum.AddFloats(p.X, p.Y)
	}
	if v := w.velocities.Get(e); v != nil {
		sum.AddFloats(v.X, v.Y)
	}
}

func (w *world) sumEntities(sum *trial.Checksum, ids []ecs.Entity) {
	sum.AddCount(w.count())
	for _, e := range ids {
		w.sumEntity(sum, e)
	}
}
