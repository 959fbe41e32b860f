package hierarchy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
)

func TestWalkSeesTheTreeAsItBegan(t *testing.T) {
	f := newFamily(t)
	var seen []ecs.Entity
	var late ecs.Entity
	for e := range f.tree.Descendants(f.a) {
		if seen = append(seen, e); e == f.b {
			check(f.w.SetParent(f.d, f.f))
			check(f.w.Destroy(f.b))
			late = spawn(f.w, f.c, "late")
			fails(t, f.w.Clear(), "Clear", ecs.ErrDeferred, "")
		}
		sameList(t, "a nested walk", slices.Collect(f.tree.Descendants(f.b)), f.d, f.e)
	}
	sameList(t, "during", seen, f.b, f.d, f.e, f.c, f.f)
	sameList(t, "after", slices.Collect(f.tree.Descendants(f.a)), f.c, f.f, f.d, late)

	seen = nil
	for e := range f.tree.Ancestors(f.d) {
		seen = append(seen, e)
		check(f.w.Destroy(f.a))
	}
	sameList(t, "ancestors", seen, f.f, f.c, f.a)
	same(t, "entities left", f.w.Len(), 0)
}

func TestPanicEndsTheScopeAndGoesOn(t *testing.T) {
	f := newFamily(t)
	query, hits := ecs.NewQuery(f.w), hierarchy.EventsOf[hit](f.tree)
	var queued ecs.Entity
	explode := func() hierarchy.Flow {
		queued = f.w.Spawn()
		for range query.All() {
			panic("boom")
		}
		return hierarchy.Continue
	}
	hits.OnEvery(func(_, _ ecs.Entity, _ *hit) hierarchy.Flow { return explode() })
	for name, run := range map[string]func(){
		"Walk":        func() { check(f.tree.Walk(f.a, func(ecs.Entity, int) hierarchy.Flow { return explode() })) },
		"Descendants": func() { f.tree.Descendants(f.a)(func(ecs.Entity) bool { return explode() == 0 }) },
		"Ancestors":   func() { f.tree.Ancestors(f.d)(func(ecs.Entity) bool { return explode() == 0 }) },
		"Up":          func() { must(hits.Up(f.d, hit{})) },
		"Down":        func() { must(hits.Down(f.a, hit{})) },
	} {
		for range 101 { // more than events may nest
			same(t, name, panicOf(run), any("boom"))
			same(t, name+" left the world deferred", f.w.Deferred(), false)
			same(t, name+" applied the queue", f.w.Alive(queued), true)
		}
		sameList(t, "after "+name, slices.Collect(f.tree.Descendants(f.a)), f.b, f.d, f.e, f.c, f.f)
	}
}

func TestDeadEntityReachesNothingOfItsSuccessor(t *testing.T) {
	f := newFamily(t)
	check(f.w.Destroy(f.b))
	heir := spawn(f.w, f.a, "heir")
	child := spawn(f.w, heir, "child")
	same(t, "slot", heir.Index(), f.b.Index())
	hits := hierarchy.EventsOf[hit](f.tree)
	for _, dead := range []ecs.Entity{f.b, 0, 1 << 50} {
		for op, err := range map[string]error{
			"Root": errorOf(f.tree.Root(dead)), "Depth": errorOf(f.tree.Depth(dead)), "Walk": f.tree.Walk(dead, nil),
			"Find": errorOf(f.tree.Find(dead, "child")), "FindPath": errorOf(f.tree.FindPath(dead, "")),
			"Path": errorOf(f.tree.Path(f.a, dead)), "Up": errorOf(hits.Up(dead, hit{})), "Down": errorOf(hits.Down(dead, hit{})),
			"On": errorOf(hits.On(dead, record(nil, "", hierarchy.Stop))),
		} {
			fails(t, err, op, ecs.ErrDead, "")
		}
		fails(t, errorOf(f.tree.Path(dead, child)), "Path", ecs.ErrDead, "")
		same(t, "ChildCount", f.tree.ChildCount(dead), 0)
		same(t, "IsAncestor", f.tree.IsAncestor(dead, child) || f.tree.IsAncestor(f.a, dead), false)
		sameList(t, "Ancestors", slices.Collect(f.tree.Ancestors(dead)))
		sameList(t, "Descendants", slices.Collect(f.tree.Descendants(dead)))
	}
}

func TestOverNeedsAnExclusiveRelation(t *testing.T) {
	w := ecs.NewWorld()
	message, _ := panicOf(func() { hierarchy.Over[follows](w) }).(string)
	same(t, message, strings.Contains(message, "ecs.Exclusive()"), true)
	ecs.RelationOf[follows](w, ecs.Exclusive())
	same(t, "handles", hierarchy.Over[follows](w), hierarchy.Over[follows](w))
}

func TestParallelWorkersMayWalk(t *testing.T) {
	f := newFamily(t)
	for range 500 {
		spawn(f.w, spawn(f.w, f.f, "x"), "y")
	}
	sizes := make([]int, f.w.Len()+1)
	ecs.Parallel(ecs.NewQuery1[hierarchy.Name](f.w), 4, func(_ *ecs.Worker, e ecs.Entity, _ ecs.Row1[hierarchy.Name]) {
		sizes[e.Index()] = len(slices.Collect(f.tree.Descendants(e))) + len(slices.Collect(f.tree.Ancestors(e)))
		if must(f.tree.FindPath(f.a, must(f.tree.Path(f.a, e)))) != e || must(f.tree.Find(f.a, "f")) != f.f {
			t.Errorf("a search from a worker went astray at %v", e)
		}
	})
	for e := range ecs.NewQuery(f.w).All() {
		same(t, "relatives", sizes[e.Index()], len(slices.Collect(f.tree.Descendants(e)))+must(f.tree.Depth(e)))
	}
}
