package ecs_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
)

var byHealth = ecs.OrderBy(func(a, b *Health) int { return cmp.Compare(*a, *b) })

func TestOrderHoldsWhileALoopChangesIt(t *testing.T) {
	w := newWorld(t)
	e := ids{w.Spawn(Health(2)), w.Spawn(Health(1), Docked{}), w.Spawn(Health(2), Docked{}), w.Spawn(Health(0))}
	q := ecs.NewQuery1[Health](w, byHealth)
	var visited ids
	for id, row := range q.All() {
		visited = append(visited, id)
		*row.Get() = -*row.Get()
		must(t, ecs.Of[Health](w).Modified(id))
		equal(t, "a nested loop's count", q.Count(), 4)
	}
	same(t, "the first loop", visited, e[3], e[1], e[0], e[2])
	visited = nil
	for chunk := range q.Chunks() {
		visited = append(visited, chunk...)
	}
	same(t, "the next", visited, e[0], e[2], e[1], e[3])
}

func TestOrderRecoversFromAPanic(t *testing.T) {
	w, broken := newWorld(t), true
	e := ids{w.Spawn(Health(2)), w.Spawn(Health(1))}
	q := ecs.NewQuery(w, ecs.OrderBy(func(a, b *Health) int {
		if broken {
			panic("broken")
		}
		return cmp.Compare(*a, *b)
	}))
	panicsWith(t, "broken", func() { q.Count() })
	broken = false
	same(t, "the order", slices.Collect(q.All()), e[1], e[0])
}

func TestParentsFirstPutsCyclesLast(t *testing.T) {
	w := newWorld(t)
	e := tree(t, w, 1, 2, -1, 4, 5, -1)
	q := ecs.NewQuery(w, ecs.ParentsFirst[ecs.ChildOf]())
	same(t, "two chains", slices.Collect(q.All()), e[2], e[5], e[1], e[4], e[0], e[3])
	must(t, ecs.RelationOf[ecs.ChildOf](w).Add(e[2], e[1]))
	same(t, "a chain and a cycle", slices.Collect(q.All()), e[5], e[4], e[3], e[1], e[2], e[0])
	panicsWith(t, "ecs.Exclusive", func() { ecs.NewQuery(w, ecs.ParentsFirst[Likes]()) })
}
