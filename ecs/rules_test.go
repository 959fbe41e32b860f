package ecs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
)

func panicsWith(t *testing.T, want string, f func()) {
	t.Helper()
	if got := fmt.Sprint(recovered(f)); !strings.Contains(got, want) {
		t.Errorf("panic = %q, want it to hold %q", got, want)
	}
}

func TestExclusiveGroupSwitchesInOneStep(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *ecs.World, do func(func() error)) {
		docked := ecs.Of[Docked](w, ecs.ExclusiveIn("state"))
		moving := ecs.Of[Velocity](w, ecs.ExclusiveIn("state"), ecs.ExclusiveIn("motion"))
		health := ecs.Of[Health](w, ecs.ExclusiveIn("motion"))
		e := w.Spawn(Docked{}, Health(1), Position{X: 3})
		var j journal
		docked.OnRemove(func(e ecs.Entity, _ *Docked) { j.add("undock, moving %v", moving.Has(e)) })
		moving.OnAdd(func(e ecs.Entity, _ *Velocity) { j.add("move, docked %v", docked.Has(e) || health.Has(e)) })
		do(func() error { return moving.Set(e, Velocity{X: 1}) })
		j.expect(t, "hooks", "undock, moving false", "move, docked false")
		same(t, "components", first(w.Components(e)), "Position", "Velocity")

		w.Defer(func() { must(t, docked.Set(e, Docked{}), moving.Set(e, Velocity{X: 2})) })
		same(t, "after two queued states", first(w.Components(e)), "Position", "Velocity")
		equal(t, "the last state", first(moving.Get(e)), Velocity{X: 2})
	})
}

func TestExclusiveGroupRefusals(t *testing.T) {
	w, reported := newReportingWorld(t)
	ecs.Of[Docked](w, ecs.ExclusiveIn("state"))
	ecs.Of[Velocity](w, ecs.ExclusiveIn("state"))
	equal(t, "a spawn in two states", w.Spawn(Docked{}, Velocity{}), 0)
	failAll(t, *reported, ecs.ErrRule)
	panicsWith(t, "one exclusive group", func() { ecs.NewSpawner2[Docked, Velocity](w) })
	w.Spawn(Docked{}, Health(1))
	panicsWith(t, "have been used together", func() { ecs.Of[Health](w, ecs.ExclusiveIn("state")) })
}

func TestOneOfHoldsItsTargets(t *testing.T) {
	for _, byKey := range []bool{false, true} {
		w, reported := newReportingWorld(t)
		e := tree(t, w, -1, 0, 1, -1)
		factions, guild, branch, pilot := e[0], e[1], e[2], e[3]
		rule := ecs.OneOf(factions)
		if must(t, w.SetKey(factions, "factions")); byKey {
			rule = ecs.OneOfKey("factions")
		}
		follows := ecs.RelationOf[Follows](w, ecs.Exclusive(), rule)
		must(t, follows.Add(pilot, guild))
		refused(t, follows.Add(pilot, branch), ecs.ErrRule)
		refused(t, follows.Add(pilot, factions), ecs.ErrRule)
		refused(t, w.SetParent(guild, pilot), ecs.ErrRule)
		refused(t, w.SetParent(guild, 0), ecs.ErrRule)
		w.Defer(func() { must(t, follows.Add(pilot, branch)) })
		failAll(t, *reported, ecs.ErrRule)
		same(t, "targets", follows.Targets(pilot), guild)
		must(t, follows.RemoveAll(pilot), w.SetParent(guild, 0))
	}
}

func TestOwnedTargetsDieWithTheirEdge(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *ecs.World, do func(func() error)) {
		one, many := ecs.RelationOf[Follows](w, ecs.Exclusive(), ecs.OwnsTargets()), ecs.RelationOf[Likes](w, ecs.OwnsTargets())
		e := tree(t, w, -1, -1, 1, 1, -1, -1, -1)
		do(func() error { return one.Add(e[0], e[1]) })
		do(func() error { return one.Add(e[0], e[1]) })
		do(func() error { return one.Add(e[0], e[2]) }) // it is taken from the old target, which then dies
		same(t, "survivors of a replacement", survivors(w, e), 0, 2, 4, 5, 6)
		must(t, many.Add(e[0], e[4]), many.Add(e[0], e[5]), many.Add(e[0], e[6]))
		do(func() error { return many.Remove(e[0], e[5]) })
		same(t, "children", first(w.Children(e[0])), e[2], e[4], e[6])
		do(func() error { return many.RemoveAll(e[0]) })
		same(t, "survivors of removals", survivors(w, e), 0, 2)
	})
}

func TestOwnershipViolationsChangeNothing(t *testing.T) {
	w := newWorld(t)
	owns := ecs.RelationOf[Follows](w, ecs.Exclusive(), ecs.OwnsTargets())
	e := tree(t, w, -1, 0, -1, -1, -1)
	must(t, owns.Add(e[1], e[2]), owns.Add(e[3], e[4]))
	refused(t, owns.Add(e[1], e[0]), ecs.ErrCycle)
	refused(t, owns.Add(e[1], e[1]), ecs.ErrCycle)
	refused(t, owns.Add(e[1], e[4]), ecs.ErrRule)
	refused(t, w.SetParent(e[2], e[0]), ecs.ErrRule)
	refused(t, w.SetParent(e[2], 0), ecs.ErrRule)
	same(t, "survivors", survivors(w, e), 0, 1, 2, 3, 4)
	same(t, "targets", owns.Targets(e[1]), e[2])
	same(t, "children", first(w.Children(e[1])), e[2])
}
