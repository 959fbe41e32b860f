package ecs

import (
	"iter"

	"github.com/orrery/orrery/internal/world/core"
)

// QueryOption is a [Filter] or another term of a query. An entity must match
// all of a query's filters. A nil QueryOption sets nothing.
type QueryOption interface {
	applyTo(w *core.World, spec *core.QuerySpec)
}

type queryOption func(*core.World, *core.QuerySpec)

func (o queryOption) applyTo(w *core.World, spec *core.QuerySpec) { o(w, spec) }

// ReadOnly promises that a query's loops do not write T, which must be one of
// its components. That spares the comparison by which writes to a watched
// component are noticed. A host's sector does not rely on the promise: it logs a
// write that breaks it, and gives loops only copies of a trait.
func ReadOnly[T any]() QueryOption {
	return queryOption(func(w *core.World, spec *core.QuerySpec) {
		spec.ReadOnly = append(spec.ReadOnly, core.ComponentOf[T](w))
	})
}

// Query finds the entities that match a filter. It caches the tables that can
// match, so keep it. [Query1] to [Query8] also give a loop their components;
// read an optional component through its handle.
//
// A loop defers the world until it ends by any means but a panic. A panic must
// pass through [World.Defer], a hook or a system for the world to recover.
// Loops may nest, even over one query. The same calls give the same order.
type Query struct {
	typed[struct{}]
	q *core.Query
}

type typed[R any] = core.Typed[R]

// Rows is any query whose rows have the type R, such as a [Query2] with its [Row2].
// A plain [Query] has rows of struct{}. Only the queries of this package implement it,
// and it has no method for a program to call: pass it to [Among], [Parallel] or schedule.Match.
type Rows[R any] interface{ rowSource[R] }

type rowSource[R any] interface{ core.RowSource[R] }

// NewQuery returns a query that gives entities alone.
func NewQuery(w *World, options ...QueryOption) *Query {
	q := newQuery(w, options)
	return &q
}

func newQuery(w *World, options []QueryOption, fields ...*core.Component) Query {
	q := w.core().NewQuery(specFor(w, options, fields))
	return Query{core.NewTyped(q, func(*core.Bases, int) (row struct{}) { return row }), q}
}

func specFor(w *World, options []QueryOption, fields []*core.Component) core.QuerySpec {
	spec := core.QuerySpec{Fields: fields}
	for _, option := range options {
		if option != nil {
			option.applyTo(w.core(), &spec)
		}
	}
	return spec
}

// Among is a loop over those of the given entities that are alive and match a
// query, in the order given. It costs in proportion to them.
func Among[R any](q Rows[R], entities ...Entity) iter.Seq2[Entity, R] {
	return func(yield func(Entity, R) bool) {
		parts := core.PartsOf(q)
		parts.Each(parts.Query.OpenAmong(entities...), yield)
	}
}

// Count returns the number of matching entities.
func (q *Query) Count() int { return q.q.Count() }

// Matches reports whether e is alive and matches.
func (q *Query) Matches(e Entity) bool { return q.q.Matches(e) }

// All yields each matching entity.
func (q *Query) All() iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		c := q.q.Open(core.NoAccess)
		for c.Next() {
			for _, e := range c.Entities[c.First:c.End] {
				if !yield(e) {
					c.Stop(0)
					return
				}
			}
		}
	}
}
