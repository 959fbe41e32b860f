package ecs

import (
	"iter"

	"github.com/orrery/orrery/internal/world/core"
)

// Path is one step along a relation. It belongs to no world.
type Path struct {
	relation  func(*core.World) *core.Relation
	direction core.Direction
}

// FirstTarget leads to an entity's oldest target of the relation R.
func FirstTarget[R any]() Path { return Path{core.RelationOf[R], core.FirstTarget} }

// AllTargets leads to each of an entity's targets of R, oldest first.
func AllTargets[R any]() Path { return Path{core.RelationOf[R], core.AllTargets} }

// AllSources leads to each entity that has it as a target of R, lowest id first.
func AllSources[R any]() Path { return Path{core.RelationOf[R], core.AllSources} }

// Projection reads the components at the end of a [Path], in rows of type R. Make
// one with [NewProjection1] and its kin. Every entity reached has a row, with a
// nil pointer for each component that it lacks.
type Projection[R any] core.Projection[R]

func newProjection[R any](w *World, path Path, options []QueryOption, row func(*core.Bases, int) R, fields ...*core.Component) *Projection[R] {
	spec := specFor(w, options, fields)
	spec.Optional = true
	if len(spec.Filters)+len(spec.Order) > 0 {
		panic("ecs: a projection gives every entity that its path reaches; give it no option but ReadOnly")
	}
	if path.relation == nil {
		panic("ecs: a projection has the zero Path; use FirstTarget, AllTargets or AllSources")
	}
	parts := core.Parts[R]{Query: w.core().NewQuery(spec), Row: row}
	return (*Projection[R])(core.NewProjection(parts, core.Path{Relation: path.relation(w.core()), Direction: path.direction}))
}

// From yields each entity that the path reaches from e, with its components. It
// is a query loop: it defers the world, and its writes are noticed.
func (p *Projection[R]) From(e Entity) iter.Seq2[Entity, R] {
	return func(yield func(Entity, R) bool) {
		projection := (*core.Projection[R])(p)
		reached, row, cursor := projection.Begin(e)
		for reached != 0 {
			more := yield(reached, row)
			if projection.Over(cursor) {
				return
			}
			reached, row = projection.Next(reached, cursor, more)
		}
	}
}
