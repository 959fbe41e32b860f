package ecs_test

import (
	"iter"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
)

func TestFilters(t *testing.T) {
	w := newWorld(t)
	likes := ecs.RelationOf[Likes](w)
	e := slices.Concat(spawn(w, 4, Health(0)), spawn(w, 2, Health(0), Docked{}), spawn(w, 1, Position{}))
	for i := range 6 {
		*ecs.Of[Health](w).Mut(e[i]) = Health(i)
	}
	for _, edge := range [][2]int{{4, 6}, {2, 6}, {0, 6}, {0, 5}, {3, 5}, {6, 6}} {
		must(t, likes.Add(e[edge[0]], e[edge[1]]))
	}
	type terms = []ecs.QueryOption
	docked, toLast := ecs.With[Docked](), ecs.RelatedTo[Likes](e[6])
	for name, c := range map[string]struct {
		terms terms
		want  []Health
	}{
		"none":           {nil, []Health{0, 1, 2, 3, 4, 5}},
		"zero filter":    {terms{ecs.Filter{}, ecs.ReadOnly[Health]()}, []Health{0, 1, 2, 3, 4, 5}},
		"With":           {terms{docked}, []Health{4, 5}},
		"Without":        {terms{ecs.Without[Docked]()}, []Health{0, 1, 2, 3}},
		"contradiction":  {terms{docked, ecs.Not(docked)}, nil},
		"any target":     {terms{ecs.Related[Likes]()}, []Health{0, 2, 3, 4}},
		"no target":      {terms{ecs.Not(ecs.Related[Likes]())}, []Health{1, 5}},
		"given target":   {terms{toLast}, []Health{0, 2, 4}},
		"two targets":    {terms{toLast, ecs.RelatedTo[Likes](e[5])}, []Health{0}},
		"dead target":    {terms{ecs.RelatedTo[Likes](e[6] + 1)}, nil},
		"zero target":    {terms{ecs.RelatedTo[ecs.ChildOf](0)}, nil},
		"kind of target": {terms{ecs.Related[Likes](docked)}, []Health{0, 3}},
		"All":            {terms{ecs.All(docked, toLast)}, []Health{4}},
		"Any":            {terms{ecs.Any(docked, toLast)}, []Health{0, 2, 4, 5}},
		"Any of nothing": {terms{ecs.Any()}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			q := ecs.NewQuery1[Health](w, c.terms...)
			var rows, columns []Health
			for id, row := range q.All() {
				equal(t, "entity of the row", id, e[*row.Get()])
				rows = append(rows, *row.Get())
			}
			for entities, chunk := range q.Chunks() {
				for i, h := range chunk.Get() {
					equal(t, "entity of the column", entities[i], e[h])
				}
				columns = append(columns, chunk.Get()...)
			}
			same(t, "rows", rows, c.want...)
			same(t, "columns", columns, c.want...)
			equal(t, "Count", q.Count(), len(c.want))
			for i, id := range e {
				equal(t, "Matches", q.Matches(id), slices.Contains(c.want, Health(i)))
			}
		})
	}
}

func TestCachedQueryFollowsTheWorld(t *testing.T) {
	w := newWorld(t)
	parent := w.Spawn()
	all, children := ecs.NewQuery(w, ecs.With[Health]()), ecs.NewQuery(w, ecs.RelatedTo[ecs.ChildOf](parent))
	equal(t, "matches at first", all.Count()+children.Count(), 0)
	a, b := w.Spawn(Health(1)), w.Spawn(Health(1), Docked{})
	must(t, w.SetParent(b, parent), w.SetParent(a, parent))
	same(t, "in new tables", slices.Collect(all.All()), a, b)
	must(t, ecs.Of[Health](w).Remove(a))
	same(t, "after Remove", slices.Collect(all.All()), b)
	same(t, "children", slices.Collect(children.All()), a, b)
	must(t, w.Destroy(parent))
	must(t, w.SetParent(w.Spawn(), w.Spawn()), w.SetParent(w.Spawn(), parent+1))
	equal(t, "matches once the slot is reused", all.Count()+children.Count(), 0)
}

func TestOptionalComponentThroughItsHandle(t *testing.T) {
	w := newWorld(t)
	w.Spawn(Position{})
	w.Spawn(Position{}, Health(3))
	health := ecs.Of[Health](w)
	var events journal
	for e := range ecs.NewQuery1[Position](w).All() {
		h, ok := health.Get(e)
		events.add("%d %t", h, ok)
	}
	events.expect(t, "rows", "0 false", "3 true")
}

func TestLoopsNest(t *testing.T) {
	w := newWorld(t)
	spawn(w, 3, Health(1))
	q, pairs := ecs.NewQuery1[Health](w), 0
	for range q.All() {
		for range q.All() {
			pairs++
			w.Spawn(Health(1))
		}
		equal(t, "Len after the inner loop", w.Len(), 3)
	}
	same(t, "pairs and Len", []int{pairs, w.Len()}, 9, 12)
}

func TestLeavingALoopEndsItsDeferral(t *testing.T) {
	type loop = iter.Seq[int]
	for kind, loopOver := range map[string]func(*ecs.Query1[Health]) loop{
		"entities": func(q *ecs.Query1[Health]) loop {
			return func(yield func(int) bool) { q.Query.All()(func(ecs.Entity) bool { return yield(0) }) }
		},
		"rows": func(q *ecs.Query1[Health]) loop {
			return func(yield func(int) bool) { q.All()(func(ecs.Entity, ecs.Row1[Health]) bool { return yield(0) }) }
		},
		"chunks": func(q *ecs.Query1[Health]) loop {
			return func(yield func(int) bool) { q.Chunks()(func(ids, ecs.Chunk1[Health]) bool { return yield(0) }) }
		},
	} {
		for way, leave := range map[string]func(*testing.T, *ecs.World, loop){
			"break": func(_ *testing.T, w *ecs.World, l loop) {
				for range l {
					w.Spawn()
					break
				}
			},
			"return from two": func(_ *testing.T, w *ecs.World, l loop) {
				for range l {
					for range l {
						w.Spawn()
						return
					}
				}
			},
			"panic": func(t *testing.T, w *ecs.World, l loop) {
				equal[any](t, "panic", recovered(func() {
					w.Defer(func() {
						for range l {
							for range l {
								w.Spawn()
								panic("boom")
							}
						}
					})
				}), "boom")
			},
			"panic recovered inside Defer": func(t *testing.T, w *ecs.World, l loop) {
				w.Defer(func() {
					equal[any](t, "panic", recovered(func() { l(func(int) bool { panic("boom") }) }), "boom")
					w.Spawn()
				})
			},
			"stopped pull": func(_ *testing.T, w *ecs.World, l loop) {
				next, stop := iter.Pull(l)
				defer stop()
				next()
				w.Spawn()
			},
		} {
			t.Run(kind+"/"+way, func(t *testing.T) {
				w := newWorld(t)
				spawn(w, 2, Health(1))
				spawn(w, 2, Health(1), Docked{})
				q := ecs.NewQuery1[Health](w)
				leave(t, w, loopOver(q))
				equal(t, "Deferred", w.Deferred(), false)
				same(t, "Len and Count", []int{w.Len(), q.Count()}, 5, 4)
			})
		}
	}
}
