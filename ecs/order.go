package ecs

import (
	"fmt"

	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// OrderBy requires the component T, and sorts a query's loops by it. compare
// returns what [cmp.Compare] would, and must change nothing. Ties go to the next
// ordering that the query has, and at last to the lowest id.
//
// The order is brought up to date when a loop starts, by sorting only the entities
// that have changed and merging them with the rest. The world keeps an ordered
// query alive until [Query.Close].
func OrderBy[T any](compare func(a, b *T) int) QueryOption {
	return queryOption(func(w *core.World, spec *core.QuerySpec) {
		With[T]().applyTo(w, spec)
		spec.Order = append(spec.Order, core.Criterion{Component: core.ComponentOf[T](w), Compare: mem.Comparison(compare)})
	})
}

// OrderByTarget is [OrderBy] for the component T of an entity's target of the relation R, such as the layer of its
// parent. It requires a target that has T, and of several takes the oldest. The order follows both that value and the edge.
func OrderByTarget[R, T any](compare func(a, b *T) int) QueryOption {
	return queryOption(func(w *core.World, spec *core.QuerySpec) {
		Related[R](With[T]()).applyTo(w, spec)
		spec.Order = append(spec.Order, core.Criterion{Component: core.ComponentOf[T](w), Compare: mem.Comparison(compare), Relation: core.RelationOf[R](w)})
	})
}

// ParentsFirst is an ordering, like [OrderBy], by depth in the [Exclusive]
// relation R, so that each entity comes after its ancestors. Members of a cycle
// come after every tree, followed by what hangs from them.
func ParentsFirst[R any]() QueryOption {
	return queryOption(func(w *core.World, spec *core.QuerySpec) {
		r := core.RelationOf[R](w)
		if r.Rules()&core.Exclusive == 0 {
			panic(fmt.Sprintf("ecs: ParentsFirst names %s, which has many targets; register it first with ecs.Exclusive", r.Name()))
		}
		spec.Order = append(spec.Order, core.Criterion{Relation: r})
	})
}

// Close drops the query's order, which the world then stops keeping. A query
// without one needs no Close.
func (q *Query) Close() { q.q.Close() }
