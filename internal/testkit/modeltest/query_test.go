package modeltest

import (
	"fmt"
	"iter"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/transform"
)

// filter is one condition as the engine, the model and the log know it.
type filter struct {
	ecs.Filter
	matches func(ecs.Entity) bool
	text    string
}

func (w *world) anyFilter(depth int) filter {
	m, k, r := w.model, w.anyKindOrPose(), w.anyRelation()
	choices := 9
	if depth == 0 {
		choices = 5
	}
	choice := w.random.IntN(choices)
	switch choice {
	case 0:
		return filter{ecs.Filter{}, m.alive, "Filter{}"}
	case 1:
		return filter{kinds[k].with, func(e ecs.Entity) bool { return m.value(k, e) != nil }, fmt.Sprintf("With[%v]", k)}
	case 2:
		return filter{kinds[k].without, func(e ecs.Entity) bool { return m.value(k, e) == nil }, fmt.Sprintf("Without[%v]", k)}
	case 3:
		return filter{relations[r].related(), func(e ecs.Entity) bool { return m.target(r, e) != 0 }, fmt.Sprintf("Related[%v]", r)}
	case 4:
		_, target := w.anyEdge(r)
		return filter{relations[r].relatedTo(target), func(e ecs.Entity) bool { return m.edge(r, e, target) != nil }, fmt.Sprintf("RelatedTo[%v](%v)", r, target)}
	}
	a, b := w.anyFilter(depth-1), w.anyFilter(depth-1)
	switch choice {
	case 5:
		return filter{ecs.Not(a.Filter), func(e ecs.Entity) bool { return !a.matches(e) }, "Not(" + a.text + ")"}
	case 6:
		return filter{ecs.Any(a.Filter, b.Filter), func(e ecs.Entity) bool { return a.matches(e) || b.matches(e) }, "Any(" + a.text + ", " + b.text + ")"}
	case 7:
		return filter{ecs.All(a.Filter, b.Filter), func(e ecs.Entity) bool { return a.matches(e) && b.matches(e) }, "All(" + a.text + ", " + b.text + ")"}
	}
	return filter{relations[r].related(a.Filter), func(e ecs.Entity) bool { return slices.ContainsFunc(m.targets(r, e), a.matches) }, fmt.Sprintf("Related[%v](%s)", r, a.text)}
}

// visit is one entity of a loop, with a pointer for each field.
type visit struct {
	entity   ecs.Entity
	pointers []any
}

// query is a typed query with its types erased. Each turn of rows has one
// visit, and each turn of chunks has a chunk's.
type query struct {
	*ecs.Query
	filter       filter
	fields       []kind
	writes       []kind
	rows, chunks iter.Seq[[]visit]
}

func (w *world) anyQuery() *query {
	f := w.anyFilter(2)
	switch w.random.IntN(7) {
	case 0:
		return queryOf0(w, f)
	case 1:
		return queryOf1[health](w, f, kindHealth)
	case 2:
		return queryOf1[cargo](w, f, kindCargo)
	case 3:
		return queryOf1[transform.Local](w, f, kindLocal)
	case 4:
		return queryOf2[health, cargo](w, f, kindHealth, kindCargo)
	case 5:
		return queryOf2[health, stunned](w, f, kindHealth, kindStunned)
	}
	return queryOf2[label, transform.Local](w, f, kindLabel, kindLocal)
}

func queryOf0(w *world, f filter) *query {
	q := ecs.NewQuery(w.World, f.Filter)
	rows := func(yield func([]visit) bool) {
		for e := range q.All() {
			if !yield([]visit{{entity: e}}) {
				break
			}
		}
	}
	return &query{q, f, nil, nil, rows, rows}
}

func queryOf1[A any](w *world, f filter, k kind) *query {
	q := ecs.NewQuery1[A](w.World, f.Filter)
	rows := func(yield func([]visit) bool) {
		for e, row := range q.All() {
			if !yield([]visit{{e, []any{row.Get()}}}) {
				break
			}
		}
	}
	chunks := func(yield func([]visit) bool) {
		for ids, chunk := range q.Chunks() {
			var visits []visit
			for i, e := range ids {
				visits = append(visits, visit{e, []any{&chunk.Get()[i]}})
			}
			if !yield(visits) {
				break
			}
		}
	}
	return &query{&q.Query, f, []kind{k}, []kind{k}, rows, chunks}
}

func queryOf2[A, B any](w *world, f filter, ka, kb kind) *query {
	options, writes := []ecs.QueryOption{f.Filter}, []kind{ka, kb}
	if w.oneIn(3) {
		options, writes = append(options, ecs.ReadOnly[B]()), writes[:1]
	}
	q := ecs.NewQuery2[A, B](w.World, options...)
	rows := func(yield func([]visit) bool) {
		for e, row := range q.All() {
			if a, b := row.Get(); !yield([]visit{{e, []any{a, b}}}) {
				break
			}
		}
	}
	chunks := func(yield func([]visit) bool) {
		for ids, chunk := range q.Chunks() {
			a, b := chunk.Get()
			var visits []visit
			for i, e := range ids {
				visits = append(visits, visit{e, []any{&a[i], &b[i]}})
			}
			if !yield(visits) {
				break
			}
		}
	}
	return &query{&q.Query, f, []kind{ka, kb}, writes, rows, chunks}
}

// keptQuery is usually an old query, whose cache has to catch up.
func (w *world) keptQuery() *query {
	q := &w.queries[w.random.IntN(len(w.queries))]
	if *q == nil || w.oneIn(3) {
		*q = w.anyQuery()
	}
	return *q
}

// matches finds by brute force what q should.
func (m *model) matches(q *query) []ecs.Entity {
	return slices.DeleteFunc(m.living(), func(e ecs.Entity) bool {
		return !q.filter.matches(e) || slices.ContainsFunc(q.fields, func(k kind) bool { return m.value(k, e) == nil })
	})
}

// loop runs a query, with writes and other steps in its body.
func (w *world) loop() {
	q, m := w.keptQuery(), w.model
	turns, form := q.rows, "rows"
	if w.oneIn(2) {
		turns, form = q.chunks, "chunks"
	}
	w.logf("for the %s of %v, writing %v, where %s {", form, q.fields, q.writes, q.filter.text)
	want := m.matches(q)
	agree(w, "Count", 0, q.Count(), len(want))
	for _, e := range append(m.living(), w.recent...) {
		agree(w, "Matches", e, q.Matches(e), slices.Contains(want, e))
	}

	var got []ecs.Entity
	whole, steps := true, w.random.IntN(5)
	m.enter()
	w.loops++
	for visits := range turns {
		for _, v := range visits {
			if !slices.Contains(want, v.entity) || slices.Contains(got, v.entity) {
				w.failf("the loop gave %v after %v, and should give each of %v once", v.entity, got, want)
			}
			got = append(got, v.entity)
			w.visit(q, v)
		}
		if steps > 0 && w.oneIn(2) {
			steps--
			w.mention(oneOf(w.run, visits...).entity)
			w.step()
		}
		if w.oneIn(3 * len(want)) {
			w.logf("break")
			whole = false
			break
		}
	}
	w.loops--
	m.leave()
	if w.logf("}"); whole {
		slices.Sort(got)
		w.agreeOnList("the loop's entities", 0, got, want)
	}
}

func (w *world) visit(q *query, v visit) {
	for i, k := range q.fields {
		w.agreeOnValue("the loop's value", v.entity, load(v.pointers[i]), w.model.value(k, v.entity))
		switch {
		case !slices.Contains(q.writes, k) || k == kindStunned:
		case w.oneIn(3):
			value := w.anyValue(k)
			w.logf("the %v of %v = %v", k, v.entity, value)
			store(v.pointers[i], value)
			w.model.mutate(k, v.entity, value)
		case k == kindCargo: // it cannot be compared, so a visit is a change
			w.model.touch(k, v.entity)
		}
	}
}

// deferSteps runs steps in World.Defer, and sometimes leaves it by a panic from
// inside a loop.
func (w *world) deferSteps() {
	var thrown any
	defer func() {
		if caught := recover(); caught != thrown {
			panic(fmt.Sprintf("Defer raised %v, want %v", caught, thrown))
		}
		w.model.leave()
		w.logf("})")
	}()
	w.logf("Defer({")
	w.model.enter()
	w.Defer(func() {
		for range w.random.IntN(10) {
			w.step()
		}
		if w.oneIn(5) {
			for range ecs.NewQuery(w.World).All() {
				w.logf("panic in a loop")
				thrown = errCursed
				panic(thrown)
			}
		}
	})
}
