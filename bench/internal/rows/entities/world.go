package entities

import (
	"runtime"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
)

// A Population is the values that entities start with, and room for their ids.
type Population struct {
	input.Motion
	IDs []ecs.Entity
}

// NewPopulation returns the same values in every call.
func NewPopulation(size int) Population {
	return Population{input.NewMotion(size), make([]ecs.Entity, size)}
}

// newWorldEachRound sets up a workload that keeps no world between rounds. The order in which ids
// are reused depends on a world's history, in EnTT too, and rounds must be alike.
func newWorldEachRound(work func(*trial.Sample, Population)) trial.Setup {
	return func(size int) trial.Round {
		p := NewPopulation(size)
		return func(s *trial.Sample) { work(s, p) }
	}
}

// A World is an ecs.World with the handles that a user would keep.
type World struct {
	*ecs.World
	Positions  ecs.Component[input.Position]
	Velocities ecs.Component[input.Velocity]
	spawner    *ecs.Spawner2[input.Position, input.Velocity]
}

// A Filler spawns a population and stores its ids.
type Filler func(*World, Population) error

// WarmWorld returns a world that has been filled and emptied once.
func WarmWorld(fill Filler, p Population) *World {
	inner := ecs.NewWorld()
	w := &World{inner, ecs.Of[input.Position](inner), ecs.Of[input.Velocity](inner), ecs.NewSpawner2[input.Position, input.Velocity](inner)}
	must.Do(fill(w, p))
	must.Do(w.Clear())
	runtime.GC() // so that the garbage of growing is not collected on the clock
	return w
}

// FilledWorld returns a warm world that has been filled again.
func FilledWorld(fill Filler, p Population) *World {
	w := WarmWorld(fill, p)
	must.Do(fill(w, p))
	return w
}

// sumEntity adds whether e is alive, and the components that it has.
func (w *World) sumEntity(sum *trial.Checksum, e ecs.Entity) {
	if !w.Alive(e) {
		sum.Add(0)
		return
	}
	if p, ok := w.Positions.Get(e); ok {
		sum.AddFloats(p.X, p.Y)
	}
	if v, ok := w.Velocities.Get(e); ok {
		sum.AddFloats(v.X, v.Y)
	}
}

// SumEntities adds the size of the world and each of ids.
func (w *World) SumEntities(sum *trial.Checksum, ids []ecs.Entity) {
	sum.AddCount(w.Len())
	for _, e := range ids {
		w.sumEntity(sum, e)
	}
}
