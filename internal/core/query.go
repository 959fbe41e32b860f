package core

import (
	"fmt"
	"slices"
)

// QuerySpec describes a query.
type QuerySpec struct {
	Fields   []*Component // the components that a loop gets
	ReadOnly []*Component
	Filters  []*Filter
}

// Query finds the entities that match a filter. The world holds no reference to
// it: it catches up with new tables when it is used.
type Query struct {
	world  *World
	fields []*Component
	writes [MaxArity]bool
	filter *Filter
	anchor *Filter

	tables []matchedTable
	seen   int // how many of the world's tables have been judged
}

type matchedTable struct {
	*Table
	perRow bool
}

// NewQuery returns a query. It panics on a contradictory spec.
func (w *World) NewQuery(spec QuerySpec) *Query {
	mustDiffer("query", spec.Fields)
	q := &Query{world: w, fields: spec.Fields, filter: &Filter{Op: FilterAll}, seen: 1}
	for i, c := range spec.Fields {
		q.writes[i] = c.mem.Size > 0 && !slices.Contains(spec.ReadOnly, c)
		q.filter.Parts = append(q.filter.Parts, &Filter{Op: FilterHas, Component: c})
	}
	for _, c := range spec.ReadOnly {
		if !slices.Contains(spec.Fields, c) {
			panic(fmt.Sprintf("ecs: ReadOnly names %s, which is not one of the query's components; use With to filter by it", c.name))
		}
	}
	q.filter.Parts = append(q.filter.Parts, spec.Filters...)
	q.anchor = q.filter.anchor()
	return q
}

// World returns the world that the query reads.
func (q *Query) World() *World { return q.world }

func (q *Query) catchUp() {
	all := q.world.Tables()
	for _, t := range all[q.seen:] {
		if v := q.filter.judge(t); v != never {
			q.tables = append(q.tables, matchedTable{t, v == perRow})
		}
	}
	q.seen = len(all)
}

// Matches reports whether e is alive and matches.
func (q *Query) Matches(e Entity) bool {
	return q.world.Alive(e) && q.filter.matches(q.world, e.Index())
}

// Count returns the number of matches.
func (q *Query) Count() int {
	n := 0
	c := q.Open(Peek)
	for c.Next() {
		n += len(c.Entities)
	}
	return n
}
