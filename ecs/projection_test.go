package ecs_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
)

func TestProjectionsGiveARowForEachEntityReached(t *testing.T) {
	w := newWorld(t)
	likes, health := ecs.RelationOf[Likes](w), ecs.Of[Health](w)
	e := ids{w.Spawn(Health(1), Docked{}), w.Spawn(Health(2)), w.Spawn(Health(3)), w.Spawn(Docked{})}
	must(t, likes.Add(e[0], e[2]), likes.Add(e[0], e[3]), likes.Add(e[0], e[1]), likes.Add(e[3], e[1]))
	watcher := health.Watch()
	watcher.Drain(nil)
	reaches := func(path ecs.Path, from ecs.Entity, want ...ecs.Entity) {
		t.Helper()
		var got ids
		for id, row := range ecs.NewProjection2[Health, Docked](w, path).From(from) {
			got = append(got, id)
			h, docked := row.Get()
			equal(t, "Docked is present", docked != nil, ecs.Of[Docked](w).Has(id))
			if equal(t, "Health is present", h != nil, health.Has(id)); h != nil {
				equal(t, "its value", *h, first(health.Get(id)))
			}
		}
		same(t, "reached", got, want...)
	}
	reaches(ecs.FirstTarget[Likes](), e[0], e[2])
	reaches(ecs.AllTargets[Likes](), e[0], e[2], e[3], e[1])
	reaches(ecs.AllSources[Likes](), e[1], e[0], e[3])
	reaches(ecs.FirstTarget[Likes](), e[1])
	reaches(ecs.AllTargets[Likes](), deadEntity(t, w))

	for _, row := range ecs.NewProjection1[Health](w, ecs.AllTargets[Likes]()).From(e[0]) {
		*row.Get()++
		break
	}
	same(t, "written", watcher.Drain(nil), e[2])
	panicsWith(t, "no option but ReadOnly", func() { ecs.NewProjection1[Health](w, ecs.AllTargets[Likes](), ecs.With[Docked]()) })
	panicsWith(t, "zero Path", func() { ecs.NewProjection1[Health](w, ecs.Path{}) })
}

func TestAmongKeepsTheGivenOrder(t *testing.T) {
	w := newWorld(t)
	e := ids{w.Spawn(Health(1)), w.Spawn(Health(2)), w.Spawn(Health(3)), w.Spawn(), deadEntity(t, w)}
	var got []Health
	for _, row := range ecs.Among(ecs.NewQuery1[Health](w, byHealth), e[2], e[4], e[0], e[3], e[1], e[1], 0) {
		got = append(got, *row.Get())
	}
	same(t, "rows", got, 3, 1, 2, 2)
}

func TestAProjectionInsideALoop(t *testing.T) {
	w := newWorld(t)
	e := tree(t, w, -1, 0, 1)
	must(t, ecs.Of[Health](w).Set(e[0], 5))
	parent := ecs.NewProjection2[Position, Health](w, ecs.FirstTarget[ecs.ChildOf]())
	reach := func(from ecs.Entity) (reached ecs.Entity, health *Health) {
		for target, row := range parent.From(from) {
			reached = target
			_, health = row.Get()
		}
		return reached, health
	}
	dead := deadEntity(t, w)
	var watcher *ecs.Watcher
	w.Defer(func() {
		for from, want := range map[ecs.Entity]ecs.Entity{e[0]: 0, e[1]: e[0], e[2]: e[1], dead: 0} {
			reached, health := reach(from)
			equal(t, "reached", reached, want)
			equal(t, "has health", health != nil, want == e[0])
		}
		for _, row := range parent.From(e[2]) {
			watcher = ecs.Of[Position](w).Watch()
			position, _ := row.Get()
			position.X++
		}
	})
	equal(t, "seen by a watcher that began in the visit", len(watcher.Drain(nil)), 1)
	w.Defer(func() {
		reach(e[1])
		equal(t, "seen after a read", len(watcher.Drain(nil)), 0)
		for _, row := range parent.From(e[1]) {
			position, _ := row.Get()
			position.X++
		}
	})
	equal(t, "seen after a write", len(watcher.Drain(nil)), 1)
}
