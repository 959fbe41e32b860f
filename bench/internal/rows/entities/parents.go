package entities

import (
	"slices"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
)

// The rows here loop over the forest and look at each node's parent. As in the iterate rows, a round
// is an untimed pass and a timed one.

type powered struct{}

// drawPowered flags each node that has children with a chance of one half.
func drawPowered(size int) []bool {
	flags := make([]bool, size)
	r := input.SeedChanges
	for i := range flags {
		flags[i] = slices.Contains(input.ParentInTree[:], i%input.TreeSize) && r.Below(2) == 0
	}
	return flags
}

func spawnPoweredForest(w *World, p Population) error {
	must.Do(SpawnForest(w, p))
	tag := ecs.Of[powered](w.World)
	for i, flagged := range drawPowered(len(p.IDs)) {
		if flagged {
			must.Do(tag.Set(p.IDs[i], powered{}))
		}
	}
	return nil
}

// Related advances the nodes whose parent has a tag.
func Related(size int) trial.Round {
	query := func(w *World) *motionQuery {
		return ecs.NewQuery2[input.Position, input.Velocity](w.World,
			ecs.ReadOnly[input.Velocity](), ecs.Related[ecs.ChildOf](ecs.With[powered]()))
	}
	return iteratingQuery(spawnPoweredForest, query, advanceRows)(size)
}

// RelatedByIndex is the baseline of [Related].
func RelatedByIndex(size int) trial.Round {
	parents, flags := input.ForestShape(size), drawPowered(size)
	return iteratingSlices(func(p []input.Position, v []input.Velocity) { advanceUnderFlagged(p, v, parents, flags) })(size)
}

//go:noinline
func advanceUnderFlagged(positions []input.Position, velocities []input.Velocity, parents input.Shape, flags []bool) {
	positions, velocities = positions[:len(parents)], velocities[:len(parents)]
	for i, parent := range parents {
		if parent != input.NoParent && flags[parent] {
			p, v := &positions[i], &velocities[i]
			p.X += v.X
			p.Y += v.Y
		}
	}
}

// Projection advances each node by its parent's velocity. The tag of [Related] spreads the parents over two tables.
func Projection(size int) trial.Round {
	p := NewPopulation(size)
	w := FilledWorld(spawnPoweredForest, p)
	q := ecs.NewQuery1[input.Position](w.World)
	parent := ecs.NewProjection1[input.Velocity](w.World, ecs.FirstTarget[ecs.ChildOf](), ecs.ReadOnly[input.Velocity]())
	return func(s *trial.Sample) {
		followProjected(q, parent)
		s.Time(func() { followProjected(q, parent) })
		w.SumEntities(&s.Sum, p.IDs)
	}
}

//go:noinline
func followProjected(q *ecs.Query1[input.Position], parent *ecs.Projection[ecs.Row1[input.Velocity]]) {
	for e, row := range q.All() {
		p := row.Get()
		for _, above := range parent.From(e) {
			if v := above.Get(); v != nil {
				p.X += v.X
				p.Y += v.Y
			}
		}
	}
}

// ProjectionByIndex is the baseline of [Projection].
func ProjectionByIndex(size int) trial.Round {
	parents := input.ForestShape(size)
	return iteratingSlices(func(p []input.Position, v []input.Velocity) { followIndexed(p, v, parents) })(size)
}

//go:noinline
func followIndexed(positions []input.Position, velocities []input.Velocity, parents input.Shape) {
	positions = positions[:len(parents)]
	for i, parent := range parents {
		if parent != input.NoParent {
			p, v := &positions[i], &velocities[parent]
			p.X += v.X
			p.Y += v.Y
		}
	}
}
