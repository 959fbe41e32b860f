package ecs

import "github.com/orrery/orrery/internal/world/core"

// Filter is a condition on an entity. It belongs to no world, so one filter can
// serve many. The zero Filter matches every entity.
type Filter struct {
	build func(*core.World) *core.Filter
}

func (f Filter) compile(w *core.World) *core.Filter {
	if f.build == nil {
		return &core.Filter{Op: core.FilterAll}
	}
	return f.build(w)
}

func (f Filter) applyTo(w *core.World, spec *core.QuerySpec) {
	spec.Filters = append(spec.Filters, f.compile(w))
}

func combine(op core.FilterOp, filters ...Filter) Filter {
	filters = append([]Filter(nil), filters...)
	return Filter{func(w *core.World) *core.Filter {
		f := &core.Filter{Op: op}
		for _, part := range filters {
			f.Parts = append(f.Parts, part.compile(w))
		}
		return f
	}}
}

// With matches an entity that has the component T.
func With[T any]() Filter { return has(core.ComponentOf[T]) }

func has(component func(*core.World) *core.Component) Filter {
	return Filter{func(w *core.World) *core.Filter {
		return &core.Filter{Op: core.FilterHas, Component: component(w)}
	}}
}

// Without matches an entity that lacks the component T.
func Without[T any]() Filter { return Not(With[T]()) }

// Not matches an entity that f does not.
func Not(f Filter) Filter { return combine(core.FilterNot, f) }

// All matches an entity that every one of the filters matches.
func All(filters ...Filter) Filter { return combine(core.FilterAll, filters...) }

// Any matches an entity that at least one of the filters matches.
func Any(filters ...Filter) Filter { return combine(core.FilterAny, filters...) }

// Related matches an entity with some target of the relation R that matches all
// of the given filters; with none, any target will do. So Related[ChildOf](f) is
// "the parent matches f". It is tested for each row, so it costs more than [With],
// and least for an [Exclusive] relation.
func Related[R any](target ...Filter) Filter { return related(core.RelationOf[R], All(target...)) }

// RelatedTo matches an entity with an edge of the relation R to target. A query
// that requires it visits only the sources of target, lowest id first.
func RelatedTo[R any](target Entity) Filter { return related(core.RelationOf[R], is(target)) }

func is(e Entity) Filter {
	return Filter{func(*core.World) *core.Filter { return &core.Filter{Op: core.FilterIs, Entity: e} }}
}

func related(relation func(*core.World) *core.Relation, target Filter) Filter {
	return Filter{func(w *core.World) *core.Filter {
		return &core.Filter{Op: core.FilterRelated, Relation: relation(w), Parts: []*core.Filter{target.compile(w)}}
	}}
}
