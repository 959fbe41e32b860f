package hierarchy_test

import (
	"runtime/debug"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
)

func TestDeepAndWideTrees(t *testing.T) {
	n := 1_000_000
	if testing.Short() {
		n = 100_000
	}
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20)) // recursion would overflow it
	for shape, depth := range map[string]int{"chain": n, "star": 1} {
		t.Run(shape, func(t *testing.T) {
			w := ecs.NewWorld()
			tree := hierarchy.Of(w)
			ids := make([]ecs.Entity, n+1)
			check(ecs.NewSpawner1[hierarchy.Name](w).SpawnBatch(ids, slices.Repeat([]hierarchy.Name{"x"}, n+1)))
			for i := 1; i <= n; i++ {
				check(w.SetParent(ids[i], ids[min(i, depth)-1]))
			}
			root, last := ids[0], ids[n]
			same(t, "Root", must(tree.Root(last)), root)
			same(t, "Depth", must(tree.Depth(last)), depth)
			same(t, "IsAncestor", tree.IsAncestor(root, last), true)
			same(t, "ChildCount", tree.ChildCount(root), n/depth)
			same(t, "FindPath", must(tree.FindPath(root, must(tree.Path(root, last)))), last)
			check(ecs.Of[hierarchy.Name](w).Set(last, "last"))
			same(t, "Find", must(tree.Find(root, "last")), last)

			hits, calls := hierarchy.EventsOf[hit](tree), 0
			hits.OnEvery(func(_, _ ecs.Entity, _ *hit) hierarchy.Flow { calls++; return hierarchy.Continue })
			must(hits.On(last, record(new([]string), "", hierarchy.Continue)))
			must(hits.Up(last, hit{}))
			must(hits.Down(root, hit{}))
			same(t, "deliveries", calls, depth+1+n+1)

			check(ecs.RelationOf[ecs.ChildOf](w).Add(root, last))
			fails(t, errorOf(tree.Root(last)), "Root", ecs.ErrCycle, "")
			same(t, "Ancestors", len(slices.Collect(tree.Ancestors(last))), depth)
			same(t, "Descendants", slices.Equal(slices.Collect(tree.Descendants(root)), ids[1:]), true)
			check(w.Destroy(root))
			same(t, "entities left", w.Len(), 0)
		})
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	f := newFamily(t)
	hits, count := hierarchy.EventsOf[hit](f.tree), 0
	handle := func(_, _ ecs.Entity, h *hit) hierarchy.Flow { count += h.Damage; return hierarchy.Continue }
	hits.OnEvery(handle)
	must(hits.On(f.b, handle))
	same(t, "allocations", testing.AllocsPerRun(10, func() {
		for e := range f.tree.Descendants(f.a) {
			for range f.tree.Ancestors(e) {
				count++
			}
			check(f.tree.Walk(e, func(ecs.Entity, int) hierarchy.Flow { count++; return hierarchy.Continue }))
			must(f.tree.Root(e))
			must(hits.Up(e, hit{1}))
			must(hits.Down(e, hit{1}))
		}
		must(f.tree.Find(f.a, "f"))
		must(f.tree.FindPath(f.a, "b/e[0]"))
	}), 0)
}
