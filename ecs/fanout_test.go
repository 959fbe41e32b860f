package ecs_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
)

// A step that looked at the source's other targets would not finish.
func TestOneSourceOfManyTargets(t *testing.T) {
	w := newWorld(t)
	follows, source, targets := ecs.RelationOf[Follows](w), w.Spawn(Health(0)), spawnBatch(t, w, million()/10)
	groups := ecs.GroupByTarget[Follows](w)
	tracked := ecs.NewQuery(w, ecs.Related[Follows](ecs.With[Docked]()), byHealth)
	each := func(targets ids, change func(target ecs.Entity) error) {
		for _, target := range targets {
			if err := change(target); err != nil {
				t.Fatal(err)
			}
		}
	}
	each(targets, func(target ecs.Entity) error { return follows.Add(source, target) })
	equal(t, "matches without a docked target", tracked.Count(), 0)
	must(t, follows.Add(source, w.Spawn(Docked{})))
	equal(t, "matches with one", tracked.Count(), 1)

	third := len(targets) / 3
	each(targets[:third], func(target ecs.Entity) error { return follows.Remove(source, target) })
	each(targets[third:2*third], w.Destroy)
	equal(t, "groups are the targets", slices.Equal(groups.Keys(), follows.Targets(source)), true)
	must(t, follows.RemoveAll(source))
	equal(t, "matches and groups at the end", tracked.Count()+len(groups.Keys()), 0)
}

// check compares the tracker of a nested filter with a search, on a graph with cycles.
func TestGroupsAndTrackersFollowSingleEdges(t *testing.T) {
	w, random := newWorld(t), rand.New(rand.NewPCG(3, 4))
	follows, docked, e := ecs.RelationOf[Follows](w), ecs.Of[Docked](w), spawn(w, 6, Health(0))
	groups := ecs.GroupByTarget[Follows](w, ecs.Without[Docked]())
	ecs.NewQuery(w, byHealth, ecs.Related[Follows](ecs.Not(ecs.Related[Follows](ecs.Without[Docked]()))))
	ecs.NewQuery(w, byHealth, ecs.Related[Follows](ecs.Related[Follows](ecs.Related[Follows](ecs.With[Docked]()))))
	edit := func() {
		switch a, b := e[random.IntN(len(e))], e[random.IntN(len(e))]; random.IntN(10) {
		case 0:
			must(t, docked.Set(a, Docked{}))
		case 1:
			must(t, docked.Remove(a))
		case 2, 3, 4:
			must(t, follows.Add(a, b))
		default:
			must(t, follows.Remove(a, b))
		}
	}
	for step := range 5000 {
		w.Defer(func() {
			for range 1 + random.IntN(3) {
				edit()
			}
		})
		if victim := e[random.IntN(len(e))]; step%20 == 0 {
			must(t, w.Destroy(victim), w.SpawnAt(victim, Health(0)))
		}
		check(t, w)
		for _, target := range e {
			if got, want := groups.Members(target), slices.DeleteFunc(follows.Sources(target), docked.Has); !slices.Equal(got, want) {
				t.Fatalf("step %d: the group of %v = %v, want %v", step, target, got, want)
			}
		}
	}
}
