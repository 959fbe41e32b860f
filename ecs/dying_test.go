package ecs_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
)

func TestARemoveHookReadsItsDyingParent(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *ecs.World, do func(func() error)) {
		health := ecs.Of[Health](w)
		root, middle, leaf := w.Spawn(Health(1)), w.Spawn(Health(2), Docked{}), w.Spawn(Health(3), Docked{})
		must(t, w.SetParent(middle, root), w.SetParent(leaf, middle))
		var read []Health
		ecs.Of[Docked](w).OnRemove(func(e ecs.Entity, _ *Docked) {
			read = append(read, first(health.Get(first(w.Parent(e)))))
		})
		do(func() error { return w.Destroy(root) })
		same(t, "the parents' health", read, 2, 1)
	})
}
