package entities

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
)

// In the iterate rows a round is two passes on each side: an untimed one that takes
// the caches back from the other side, and a timed one.

type motionQuery = ecs.Query2[input.Position, input.Velocity]

func readVelocity(w *World) *motionQuery {
	return ecs.NewQuery2[input.Position, input.Velocity](w.World, ecs.ReadOnly[input.Velocity]())
}

func writeVelocity(w *World) *motionQuery {
	return ecs.NewQuery2[input.Position, input.Velocity](w.World)
}

//go:noinline
func advanceRows(q *motionQuery) {
	for _, row := range q.All() {
		p, v := row.Get()
		p.X += v.X
		p.Y += v.Y
	}
}

//go:noinline
func advanceChunks(q *motionQuery) {
	for _, chunk := range q.Chunks() {
		positions, velocities := chunk.Get()
		velocities = velocities[:len(positions)]
		for i := range positions {
			p, v := &positions[i], &velocities[i]
			p.X += v.X
			p.Y += v.Y
		}
	}
}

//go:noinline
func advanceSlices(positions []input.Position, velocities []input.Velocity) {
	velocities = velocities[:len(positions)]
	for i := range positions {
		p, v := &positions[i], &velocities[i]
		p.X += v.X
		p.Y += v.Y
	}
}

// iterating is iteratingQuery for a pass that writes only the position.
func iterating(fill Filler, pass func(*motionQuery)) trial.Setup {
	return iteratingQuery(fill, readVelocity, pass)
}

// iteratingQuery times a pass over a query of a world that lasts through all the rounds.
func iteratingQuery(fill Filler, query func(*World) *motionQuery, pass func(*motionQuery)) trial.Setup {
	return func(size int) trial.Round {
		p := NewPopulation(size)
		w := FilledWorld(fill, p)
		q := query(w)
		return func(s *trial.Sample) {
			pass(q)
			s.Time(func() { pass(q) })
			w.SumEntities(&s.Sum, p.IDs)
		}
	}
}

func iteratingSlices(pass func([]input.Position, []input.Velocity)) trial.Setup {
	return func(size int) trial.Round {
		p := NewPopulation(size)
		return func(s *trial.Sample) {
			pass(p.Positions, p.Velocities)
			s.Time(func() { pass(p.Positions, p.Velocities) })
			s.Sum.AddMotion(p.Motion)
		}
	}
}

// IterateWatched is [Iterate] with a watcher on the position.
func IterateWatched(size int) trial.Round {
	p := NewPopulation(size)
	w := FilledWorld(SpawnEach, p)
	q, watcher := readVelocity(w), w.Positions.Watch()
	everyone := slices.SortedFunc(slices.Values(p.IDs), func(a, b ecs.Entity) int { return cmp.Compare(a.Index(), b.Index()) })
	changed := make([]ecs.Entity, 0, size)
	return func(s *trial.Sample) {
		advanceRows(q)
		watcher.Drain(changed[:0]) // the timed pass must find nothing marked already
		s.Time(func() { advanceRows(q) })
		changed = watcher.Drain(changed[:0])
		if !slices.Equal(changed, everyone) {
			must.Do(fmt.Errorf("the watcher gave %d entities, which are not the %d that changed", len(changed), size))
		}
		w.SumEntities(&s.Sum, p.IDs)
	}
}

type (
	tagA struct{}
	tagB struct{}
	tagC struct{}
	tagD struct{}
	tagE struct{}
)

// spawnArchetypes deals the population among the 32 combinations of five tags.
func spawnArchetypes(w *World, p Population) error {
	must.Do(SpawnEach(w, p))
	tagByBit[tagA](w, p.IDs, 0)
	tagByBit[tagB](w, p.IDs, 1)
	tagByBit[tagC](w, p.IDs, 2)
	tagByBit[tagD](w, p.IDs, 3)
	tagByBit[tagE](w, p.IDs, 4)
	return nil
}

func tagByBit[T ~struct{}](w *World, ids []ecs.Entity, bit int) {
	tag := ecs.Of[T](w.World)
	for i, e := range ids {
		if i>>bit&1 == 1 {
			must.Do(tag.Set(e, T{}))
		}
	}
}
