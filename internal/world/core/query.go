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
	Order    []Criterion
	// Optional lets an entity match without the fields.
	Optional bool
}

// Query finds the entities that match a filter. Unless it is ordered the world
// holds no reference to it: it catches up with new tables when it is used.
type Query struct {
	world    *World
	fields   []*Component
	writes   [maxArity]bool
	optional bool
	filter   *Filter
	anchor   *Filter
	order    *order

	tables        []matchedTable
	seen          int // how many of the world's tables have been looked at
	redefinitions int // the world's count when they were
	// rows is nil until some table needs a test of each row. tags has the sparse tags that it requires.
	rows *rowFilter
	tags []*Component
}

// matchedTable is a table that can hold matches. perRow means that each row needs a test.
type matchedTable struct {
	*table
	perRow bool
}

// NewQuery returns a query. It panics on a contradictory spec.
func (w *World) NewQuery(spec QuerySpec) *Query {
	mustDiffer("query", spec.Fields)
	q := &Query{world: w, fields: spec.Fields, optional: spec.Optional, filter: &Filter{Op: FilterAll}, seen: 1}
	for i, c := range spec.Fields {
		q.writes[i] = c.mem.Size > 0 && c.base == nil && !slices.Contains(spec.ReadOnly, c)
		if q.writes[i] && slices.ContainsFunc(c.concrete(), func(c *Component) bool { return c.readOnly }) {
			panic(fmt.Sprintf("ecs: a query may write %s, which only reactors write; give it ecs.ReadOnly", c.name))
		}
		if !spec.Optional {
			q.filter.Parts = append(q.filter.Parts, &Filter{Op: FilterHas, Component: c})
		}
	}
	for _, c := range spec.ReadOnly {
		if !slices.Contains(spec.Fields, c) {
			panic(fmt.Sprintf("ecs: ReadOnly names %s, which is not one of the query's components; use With to filter by it", c.name))
		}
	}
	q.filter.Parts = append(q.filter.Parts, spec.Filters...)
	q.anchor = q.filter.anchor()
	if len(spec.Order) > 0 {
		q.order = newOrder(w, q.filter, spec.Order)
	}
	return q
}

// Close stops keeping the query's order.
func (q *Query) Close() {
	if q.order != nil {
		q.order.close()
		q.order = nil
	}
}

// World returns the world that the query reads.
func (q *Query) World() *World { return q.world }

// Fields returns the components that a loop gets.
func (q *Query) Fields() []*Component { return q.fields }

// Filter returns the whole condition, with the fields in it.
func (q *Query) Filter() *Filter { return q.filter }

func (q *Query) catchUp() {
	w := q.world
	if q.redefinitions != w.redefinitions {
		q.tables, q.rows, q.tags, q.seen, q.redefinitions = nil, nil, nil, 1, w.redefinitions
	}
	if q.seen == len(w.tables.list) {
		return
	}
	for _, t := range w.tables.list[q.seen:] {
		v := q.filter.matchTable(t)
		if v != never {
			q.tables = append(q.tables, matchedTable{t, v == perRow})
		}
		if v == perRow && q.rows == nil {
			q.rows, q.tags = newRowFilter(w, q.filter), q.filter.requiredTags(nil)
		}
	}
	if q.rows != nil {
		q.rows.catchUp()
	}
	q.seen = len(w.tables.list)
}

// rareShare is how many rows can be tested for a sparse tag in the time that it takes to look at one of its holders.
const rareShare = 32

// rareTag returns a sparse tag that the query requires, if it has so few holders that it is quicker to go through those.
func (q *Query) rareTag() (rarest *Component) {
	if len(q.tags) == 0 {
		return nil
	}
	least := 0
	for _, t := range q.tables {
		least += len(t.entities)
	}
	for _, c := range q.tags {
		if cost := rareShare * c.tagged.Len(); cost < least {
			rarest, least = c, cost
		}
	}
	return rarest
}

// Matches reports whether e is alive and matches.
func (q *Query) Matches(e Entity) bool {
	return q.world.Alive(e) && q.filter.matches(q.world, e.Index())
}

// Count returns the number of matches.
func (q *Query) Count() int {
	n := 0
	c := q.Open(NoAccess)
	for c.Next() {
		n += c.End - c.First
	}
	return n
}
