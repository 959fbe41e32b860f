package ecs_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
)

func healths(q *ecs.Query1[Health]) (values []Health) {
	for _, row := range q.All() {
		values = append(values, *row.Get())
	}
	return values
}

func TestAnOrderReadInsideALoopThatWritesItsKey(t *testing.T) {
	w, random := newWorld(t), rand.New(rand.NewPCG(1, 2))
	e, health := spawn(w, 300, Health(0)), ecs.Of[Health](w)
	all, ordered := ecs.NewQuery1[Health](w), ecs.NewQuery1[Health](w, byHealth, ecs.ReadOnly[Health]())
	write := func(h *Health) {
		*h = Health(random.IntN(1000))
		if random.IntN(2) == 0 {
			must(t, health.Set(e[random.IntN(len(e))], Health(random.IntN(1000))))
		}
	}
	for _, row := range all.All() {
		if write(row.Get()); !slices.IsSorted(healths(ordered)) {
			t.Fatal("unsorted inside a loop over rows")
		}
	}
	for _, chunk := range all.Chunks() {
		for i := range chunk.Get() {
			write(&chunk.Get()[i])
			ordered.Count()
		}
	}
	equal(t, "sorted after a loop over chunks", slices.IsSorted(healths(ordered)), true)
}

func TestAnOrderByAnOpaqueKeyReadInsideALoop(t *testing.T) {
	type Cargo []int
	w := newWorld(t)
	a, b, c := w.Spawn(Cargo{10}), w.Spawn(Cargo{20}, Docked{}), w.Spawn(Cargo{30})
	ordered := ecs.NewQuery(w, ecs.OrderBy(func(a, b *Cargo) int { return cmp.Compare((*a)[0], (*b)[0]) }))
	ordered.Count()
	d := w.Spawn(Cargo{5})
	for _, row := range ecs.NewQuery1[Cargo](w, ecs.With[Docked]()).All() {
		(*row.Get())[0] = 0
		ordered.Count()
	}
	var got ids
	for e := range ordered.All() {
		got = append(got, e)
	}
	same(t, "order", got, b, d, a, c)
}

func TestAValueWrittenReadAndWrittenBack(t *testing.T) {
	w := newWorld(t)
	e, groups, watcher := w.Spawn(Health(1)), groupByHealth(w), ecs.Of[Health](w).Watch()
	for _, row := range ecs.NewQuery1[Health](w).All() {
		*row.Get() = 2
		same(t, "keys in the loop", groups.Keys(), 2)
		*row.Get() = 1
	}
	same(t, "keys", groups.Keys(), 1)

	watcher.Drain(nil)
	for _, row := range ecs.NewQuery1[Health](w).All() {
		*row.Get() = 2
		same(t, "changed in the loop", watcher.Drain(nil), e)
		same(t, "changed again", watcher.Drain(nil))
		*row.Get() = 1
	}
	same(t, "changed back", watcher.Drain(nil), e)
}

func TestGroupsMadeInsideALoopSeeItsLaterWrites(t *testing.T) {
	w := newWorld(t)
	w.Spawn(Health(1))
	var groups *ecs.Groups[Health]
	for _, row := range ecs.NewQuery1[Health](w).All() {
		groups = groupByHealth(w)
		same(t, "keys in the loop", groups.Keys(), 1)
		*row.Get() = 2
	}
	same(t, "keys", groups.Keys(), 2)
}

func TestAHookThatReadsAndThenWrites(t *testing.T) {
	w := newWorld(t)
	groups := groupByHealth(w)
	ecs.Of[Health](w).OnAdd(func(_ ecs.Entity, h *Health) {
		if groups.Count(*h) > 2 {
			*h++
		}
	})
	e := spawn(w, 3, Health(0))
	same(t, "the overflow", groups.Members(1), e[2])

	w = newWorld(t)
	w.Spawn(Health(10))
	w.Spawn(Health(20))
	last, health, ordered := w.Spawn(Health(30)), ecs.Of[Health](w), ecs.NewQuery1[Health](w, byHealth)
	health.OnAdd(func(_ ecs.Entity, h *Health) {
		ordered.Count()
		*h = 0
		*health.Mut(last) = 5
		same(t, "order in the hook", healths(ordered), 0, 5, 10, 20)
		*h = 12
	})
	w.Spawn(Health(15))
	same(t, "order", healths(ordered), 5, 10, 12, 20)
}
