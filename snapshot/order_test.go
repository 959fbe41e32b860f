package snapshot_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
)

func TestACloneNamesItsOwnChildWhateverTheOrder(t *testing.T) {
	register := []func(*ecs.World){
		func(w *ecs.World) { ecs.Of[Target](w) },
		func(w *ecs.World) { ecs.Of[Holder](w) },
		func(w *ecs.World) { ecs.Of[Name](w) },
	}
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		for _, childFirst := range []bool{false, true} {
			w := ecs.NewWorld()
			for _, n := range order {
				register[n](w)
			}
			root, child := w.Spawn(), w.Spawn()
			if childFirst {
				root, child = child, root
			}
			must(t, w.SetParent(child, root), ecs.Of[Name](w).Set(child, "child"),
				ecs.Of[Target](w).Set(root, Target{child}), ecs.Of[Holder](w).Set(root, Holder{ids{child}}))
			made, err := snapshot.Clone(w, ids{root})
			must(t, err)
			twin := made.Entity(root)
			children := first(w.Children(twin))
			equal(t, "the copy's children", children, ids{made.Entity(child)})
			equal(t, "the child is a copy", children[0] != child, true)
			equal(t, "field", first(ecs.Of[Target](w).Get(twin)), Target{children[0]})
			equal(t, "slice", first(ecs.Of[Holder](w).Get(twin)), Holder{children})
			equal(t, "the original", first(ecs.Of[Target](w).Get(root)), Target{child})
		}
	}
}
