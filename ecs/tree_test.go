package ecs_test

import (
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
)

// survivors returns the positions of the living.
func survivors(w *ecs.World, entities ids) (positions []int) {
	for i, e := range entities {
		if w.Alive(e) {
			positions = append(positions, i)
		}
	}
	return positions
}

func TestParentAndChildren(t *testing.T) {
	w := newWorld(t)
	e := spawn(w, 4)
	must(t, w.SetParent(e[2], e[0]), w.SetParent(e[3], e[0]), w.SetParent(e[1], e[0]), w.SetParent(e[1], e[0]))
	same(t, "parents", ids{first(w.Parent(e[0])), first(w.Parent(e[1]))}, 0, e[0])
	clear(first(w.Children(e[0]))) // the slice is the caller's own
	same(t, "Children", first(w.Children(e[0])), e[1], e[2], e[3])
	same(t, "AppendChildren", first(w.AppendChildren(ids{e[3]}, e[0])), e[3], e[1], e[2], e[3])
	same(t, "Children of a leaf", first(w.Children(e[1])))
	must(t, second(w.Parent(e[0])), second(w.Children(e[1])))
}

func TestReparentKeepsComponentsAndSubtree(t *testing.T) {
	w := newWorld(t)
	pos, e := ecs.Of[Position](w), tree(t, w, -1, 0, 1, -1)
	must(t, pos.Set(e[1], Position{X: 4}))
	for _, parent := range (ids{e[3], 0}) {
		old := first(w.Parent(e[1]))
		must(t, w.SetParent(e[1], parent), w.Destroy(old))
		equal(t, "Parent", first(w.Parent(e[1])), parent)
		equal(t, "position", first(pos.Get(e[1])), Position{X: 4})
		same(t, "Children", first(w.Children(e[1])), e[2])
	}
}

func TestSetParentRefusalsChangeNothing(t *testing.T) {
	w := newWorld(t)
	e := tree(t, w, -1, 0, 1, 2)
	for parent, cause := range map[ecs.Entity]error{e[1]: ecs.ErrCycle, e[2]: ecs.ErrCycle, e[3]: ecs.ErrCycle, deadEntity(t, w): ecs.ErrDead} {
		refused(t, w.SetParent(e[1], parent), cause)
		equal(t, "Parent", first(w.Parent(e[1])), e[0])
	}
	refused(t, w.SetParent(e[3], e[3]), ecs.ErrCycle)
}

func TestDestroyTakesTheSubtreeBottomUp(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *ecs.World, do func(func() error)) {
		parents := []int{-1, 0, 1, 1, 2, 0, -1}
		pos, e := ecs.Of[Position](w), tree(t, w, parents...)
		var order []int
		pos.OnRemove(func(dying ecs.Entity, _ *Position) {
			i := slices.Index(e, dying)
			order = append(order, i)
			equal(t, "parent, in the hook", first(w.Parent(dying)), e[parents[i]])
			equal(t, "parent's component is readable", pos.Has(e[parents[i]]), true)
			equal(t, "Len, in the hook", w.Len(), len(e))
			same(t, "Dying", []bool{w.Dying(dying), w.Dying(e[0])}, true, false)
		})
		do(func() error { return w.Destroy(e[1]) })
		same(t, "order", order, 4, 2, 3, 1)
		same(t, "survivors", survivors(w, e), 0, 5, 6)
		same(t, "Children", first(w.Children(e[0])), e[5])
	})
}

func TestReusedSlotsHaveNoEdges(t *testing.T) {
	w := newWorld(t)
	likes, old := ecs.RelationOf[Likes](w), tree(t, w, -1, 0, 0, 1)
	must(t, likes.Add(old[1], old[2]), w.Destroy(old[0]))
	for i, e := range spawn(w, len(old)) {
		equal(t, "slot", e.Index(), old[i].Index())
		equal(t, "Parent", first(w.Parent(e)), 0)
		same(t, "edges", slices.Concat(first(w.Children(e)), likes.Targets(e), likes.Sources(e)))
	}
}

func TestDestroyRemovesAWholeCycle(t *testing.T) {
	for _, hooked := range []bool{false, true} {
		for length := 1; length <= 3; length++ {
			w := newWorld(t)
			e := tree(t, w, -1, 0, 1, 2, -1, -1)
			must(t, ecs.RelationOf[ecs.ChildOf](w).Add(e[0], e[length-1]))
			must(t, w.SetParent(e[5], e[4]), w.SetParent(e[4], e[3]), w.SetParent(e[4], 0)) // the check climbs into the cycle
			var removed ids
			if hooked {
				ecs.Of[Position](w).OnRemove(func(e ecs.Entity, _ *Position) { removed = append(removed, e) })
			}
			must(t, w.Destroy(e[length-1]))
			same(t, "survivors", survivors(w, e), 4, 5)
			if slices.Sort(removed); hooked {
				same(t, "hooks", removed, e[:4]...)
			}
		}
	}
}
