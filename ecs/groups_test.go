package ecs_test

import (
	"math"
	"testing"

	"github.com/orrery/orrery/ecs"
)

func groupByHealth(w *ecs.World) *ecs.Groups[Health] {
	return ecs.GroupBy(w, func(h *Health) Health { return *h })
}

func TestGroupsAnnounceNetChanges(t *testing.T) {
	w := newWorld(t)
	a, b := w.Spawn(), w.Spawn()
	child := w.Spawn()
	must(t, w.SetParent(child, a))
	families := ecs.GroupByTarget[ecs.ChildOf](w)
	var j journal
	families.OnAppear(func(parent ecs.Entity) { j.add("appear %v", parent == a) })
	families.OnEmpty(func(parent ecs.Entity) { j.add("empty %v", parent == a) })
	j.expect(t, "at once", "appear true")
	w.Defer(func() { must(t, w.Destroy(child), w.SetParent(b, a)) })
	j.expect(t, "with the members replaced")
	same(t, "members", families.Members(a), b)
	must(t, w.Destroy(a))
	j.expect(t, "with the target dead", "empty true")

	families.Close()
	must(t, w.SetParent(w.Spawn(), w.Spawn()))
	same(t, "keys after Close", families.Keys())
	j.expect(t, "after Close")
}

func TestGroupCallbacksMayChangeKeys(t *testing.T) {
	w := newWorld(t)
	health, groups := ecs.Of[Health](w), groupByHealth(w)
	e := w.Spawn(Health(0))
	var j journal
	groups.OnAppear(func(key Health) {
		if j.add("%d", key); key%10 != 0 {
			must(t, health.Set(e, key+1))
		}
	})
	must(t, health.Set(e, 7))
	j.expect(t, "keys", "0", "7", "8", "9", "10")
}

func TestGroupCallbacksMayChangeAnotherGrouping(t *testing.T) {
	w := newWorld(t)
	e := w.Spawn(Health(0))
	var j journal
	groupByHealth(w).OnEmpty(func(key Health) { j.add("%d", key) })
	ecs.GroupBy(w, func(p *Position) float64 { return p.X }).OnAppear(func(float64) { must(t, ecs.Of[Health](w).Set(e, 1)) })
	w.Spawn(Position{})
	j.expect(t, "emptied", "0")
}

func TestGroupCallbacksThatNeverSettleAreStopped(t *testing.T) {
	w, reported := newReportingWorld(t)
	health, groups := ecs.Of[Health](w), groupByHealth(w)
	groups.OnAppear(func(key Health) { must(t, health.Set(groups.Members(key)[0], key+1)) })
	w.Spawn(Health(0))
	failAll(t, *reported, ecs.ErrQueueFull)
	groups.Close()
}

func TestFirstGroupCallbacksMayEmptyOrCloseGroups(t *testing.T) {
	w := newWorld(t)
	groups := groupByHealth(w)
	w.Spawn(Health(1))
	e := w.Spawn(Health(2))
	var j journal
	groups.OnAppear(func(key Health) {
		must(t, ecs.Of[Health](w).Set(e, 1))
		j.add("%d has %d", key, groups.Count(key))
	})
	j.expect(t, "callbacks", "1 has 1", "2 has 1")
	same(t, "keys", groups.Keys(), 1)

	w.Spawn(Health(3))
	j.expect(t, "a new group", "3 has 1")
	groups.OnAppear(func(key Health) {
		j.add("close at %d", key)
		groups.Close()
	})
	j.expect(t, "closing", "close at 1")
}

func TestBadKeysAreInNoGroup(t *testing.T) {
	w, reported := newReportingWorld(t)
	groups := ecs.GroupBy(w, func(p *Position) float64 {
		if p.X < 0 {
			panic(ecs.ErrValue)
		}
		return p.X
	})
	for _, x := range []float64{math.NaN(), -1, 2} {
		w.Spawn(Position{X: x})
	}
	same(t, "keys", groups.Keys(), 2)
	failAll(t, *reported, ecs.ErrValue)
}
