package ecs_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
)

func TestABatchTakesTheMatchesAtTheTimeOfTheCall(t *testing.T) {
	w := newWorld(t)
	health, all := ecs.Of[Health](w), ecs.NewQuery1[Position](w)
	e := spawn(w, 3, Position{}, Health(1))
	var later ecs.Entity
	w.Defer(func() {
		later = w.Spawn(Position{}, Health(1))
		must(t, ecs.RemoveAll[Health](all))
		must(t, health.Set(e[0], 7)) // which waits behind the removal
		value, _ := health.Get(e[0])
		equal(t, "while deferred", value, 1)
	})
	equal(t, "who has health", fmt.Sprint(health.Has(e[0]), health.Has(e[1]), health.Has(later)), "true false true")
	w.Defer(func() {
		must(t, ecs.DestroyAll(all))
		equal(t, "dying", w.Dying(e[2]), true)
		later = w.Spawn(Position{})
	})
	equal(t, "entities", w.Len(), 1)
	equal(t, "the later one lives", w.Alive(later), true)
}

func TestABatchCountsAsOneQueuedChange(t *testing.T) {
	w, reported := newReportingWorld(t, ecs.QueueLimit(10))
	spawn(w, 50, Position{})
	all := ecs.NewQuery(w)
	w.Defer(func() {
		must(t, ecs.SetAll(all, Health(1)))
		must(t, ecs.Of[Docked](w).Set(w.Spawn(), Docked{}))
	})
	equal(t, "with health", ecs.NewQuery1[Health](w).Count(), 50)
	equal(t, "reports", len(*reported), 0)
}

func TestHooksThatKeepMakingBatchesAreStopped(t *testing.T) {
	w, reported := newReportingWorld(t, ecs.QueueLimit(1000))
	spawn(w, 100, Position{})
	all, calls := ecs.NewQuery(w), 0
	ecs.Of[Docked](w).OnAdd(func(ecs.Entity, *Docked) {
		calls++
		_ = ecs.RemoveAll[Docked](all)
		_ = ecs.SetAll(all, Docked{})
	})
	must(t, ecs.SetAll(all, Docked{}))
	if len(*reported) != 1 || !errors.Is((*reported)[0], ecs.ErrQueueFull) || calls > 100_000 {
		t.Errorf("after %d calls the handler has been told %v", calls, *reported)
	}
}

func TestSpawnBatchRefusesUnsuitableColumns(t *testing.T) {
	type path []Position
	w := newWorld(t, ecs.EntityLimit(3))
	for want, columns := range map[string][]any{
		"component 2 is nil":      {[]Health{}, nil},
		"give a slice":            {Health(1)},
		"give a []ecs_test.path":  {path{{}}},
		"given twice":             {[]Health{}, []Health{}},
		"2 values of component 2": {[]Position{}, []Health{1, 2}},
	} {
		if err := w.SpawnBatch(make(ids, 3), columns...); !errors.Is(err, ecs.ErrValue) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	equal(t, "past the limit", errors.Is(w.SpawnBatch(make(ids, 4), []Health{}), ecs.ErrEntityLimit), true)
	equal(t, "entities", w.Len(), 0)
}

func TestASliceIsAComponentToSpawnAndAColumnToSpawnBatch(t *testing.T) {
	w := newWorld(t)
	e := make(ids, 1)
	must(t, w.SpawnBatch(e, []Health{5}))
	equal(t, "the batch's has a Health", ecs.Of[Health](w).Has(e[0]), true)
	equal(t, "Spawn's has a slice", ecs.Of[[]Health](w).Has(w.Spawn([]Health{5})), true)
}

func TestBatchesAndSparseTagsDoNotAllocate(t *testing.T) {
	w := newWorld(t)
	stunned := ecs.Of[Stunned](w, ecs.Sparse())
	e, positions, healths := make(ids, 300), make([]Position, 300), []Health{5}
	all, awake := ecs.NewQuery(w), ecs.NewQuery1[Position](w, ecs.Without[Stunned]())
	parent := ecs.NewProjection1[Position](w, ecs.FirstTarget[ecs.ChildOf]())
	children := ecs.NewQuery1[Position](w, ecs.Related[ecs.ChildOf](ecs.With[Stunned]()))
	byParent := ecs.NewQuery(w, ecs.OrderByTarget[ecs.ChildOf](func(a, b *Health) int { return int(*a - *b) }))
	round := func() {
		_ = w.SpawnBatch(e, positions, healths, []Docked{})
		for n := 0; n < len(e); n += 3 {
			_ = stunned.Set(e[n], Stunned{})
			_ = w.SetParent(e[n+1], e[n])
		}
		for child, row := range children.All() {
			for _, above := range parent.From(child) {
				*row.Get() = *above.Get()
			}
		}
		equal(t, "ordered", byParent.Count(), 100)
		_ = ecs.SetAll(awake, Velocity{1, 2})
		_ = ecs.RemoveAll[Docked](all)
		_ = ecs.DestroyAll(all)
	}
	for range 3 {
		round()
	}
	equal(t, "allocations", testing.AllocsPerRun(5, round), 0)
}

func TestAnOrderReadByTheHooksOfSetAll(t *testing.T) {
	w := newWorld(t)
	for n := range 100 {
		if e := w.Spawn(Health(n * 37 % 100)); n%3 == 0 {
			must(t, ecs.Of[Docked](w).Set(e, Docked{}))
		}
	}
	q := ecs.NewQuery1[Health](w, ecs.ReadOnly[Health](), ecs.OrderBy(func(a, b *Health) int { return int(*a - *b) }))
	checkOrder := func(ecs.Entity, *Health) {
		var values []Health
		for _, row := range q.All() {
			values = append(values, *row.Get())
		}
		equal(t, "sorted", slices.IsSorted(values), true)
	}
	checkOrder(0, nil)
	ecs.Of[Health](w).OnSet(checkOrder)
	must(t, ecs.SetAll(ecs.NewQuery(w, ecs.With[Docked]()), Health(50)))
	checkOrder(0, nil)
}
