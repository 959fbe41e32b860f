package ecs_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
)

func TestHooksRunInRegistrationOrder(t *testing.T) {
	w := newWorld(t)
	pos, health := ecs.Of[Position](w), ecs.Of[Health](w)
	var events journal
	for _, n := range []int{1, 3} {
		health.OnSet(func(ecs.Entity, *Health) { events.add("set%d", n) })
		health.OnAdd(func(ecs.Entity, *Health) { events.add("add%d", n) })
		health.OnRemove(func(ecs.Entity, *Health) { events.add("remove%d", n) })
		pos.OnAdd(func(ecs.Entity, *Position) { events.add("add%d", n+1) })
		pos.OnRemove(func(ecs.Entity, *Position) { events.add("remove%d", n+1) })
	}
	must(t, w.Destroy(w.Spawn(Position{}, Health(1))))
	events.expect(t, "hooks", "add1", "add2", "add3", "add4", "set1", "set3", "remove1", "remove2", "remove3", "remove4")
}

func TestWhichHooksRun(t *testing.T) {
	var w *ecs.World
	var health ecs.Component[Health]
	var e ecs.Entity
	const added = "add 2, set 2"
	for name, c := range map[string]struct {
		do   func() error
		want string
	}{
		"Spawn":          {func() error { w.Spawn(Health(2)); return nil }, added},
		"SpawnAt":        {func() error { return w.SpawnAt(first(w.AllocateID()), Health(2)) }, added},
		"spawner":        {func() error { return second(ecs.NewSpawner1[Health](w).Spawn(2)) }, added},
		"batch":          {func() error { return ecs.NewSpawner1[Health](w).SpawnBatch(make(ids, 2), []Health{2, 3}) }, added + ", add 3, set 3"},
		"Set that adds":  {func() error { return health.Set(w.Spawn(), 2) }, added},
		"Set":            {func() error { return health.Set(e, 2) }, "set 2"},
		"Modified":       {func() error { return health.Modified(e) }, "set 1"},
		"Remove":         {func() error { return health.Remove(e) }, "remove 1"},
		"Destroy":        {func() error { return w.Destroy(e) }, "remove 1"},
		"Remove of none": {func() error { return health.Remove(w.Spawn()) }, ""},
		"table change":   {func() error { return ecs.Of[Docked](w).Set(e, Docked{}) }, ""},
		"Mut":            {func() error { *health.Mut(e) = 2; return nil }, ""},
		"query": {func() error {
			for _, row := range ecs.NewQuery1[Health](w).All() {
				*row.Get() = 2
			}
			return nil
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			eitherWay(t, func(t *testing.T, world *ecs.World, do func(func() error)) {
				w, health, e = world, ecs.Of[Health](world), world.Spawn(Health(1))
				var events journal
				note := func(kind string) func(ecs.Entity, *Health) {
					return func(e ecs.Entity, h *Health) {
						equal(t, "deferred, with the component there", w.Deferred() && health.Has(e), true)
						events.add("%s %d", kind, *h)
					}
				}
				health.OnAdd(note("add"))
				health.OnSet(note("set"))
				health.OnRemove(note("remove"))
				do(c.do)
				equal(t, "hooks", strings.Join(events, ", "), c.want)
			})
		})
	}
}

// eitherWay runs a test whose changes are made at once, and again with them queued.
func eitherWay(t *testing.T, test func(t *testing.T, w *ecs.World, do func(func() error))) {
	t.Run("at once", func(t *testing.T) {
		test(t, newWorld(t), func(f func() error) { must(t, f()) })
	})
	t.Run("deferred", func(t *testing.T) {
		w := newWorld(t)
		test(t, w, func(f func() error) { w.Defer(func() { must(t, f()) }) })
	})
}

func TestLateHookReachesWarmPaths(t *testing.T) {
	w := newWorld(t)
	health, spawner, e := ecs.Of[Health](w), ecs.NewSpawner1[Health](w), w.Spawn()
	churn := func() { must(t, w.Destroy(first(spawner.Spawn(1))), health.Set(e, 1), health.Remove(e)) }
	churn()
	calls := 0
	health.OnAdd(func(ecs.Entity, *Health) { calls++ })
	health.OnRemove(func(ecs.Entity, *Health) { calls++ })
	churn()
	equal(t, "hook calls", calls, 4)
}

func TestHookEditsItsValueAndQueuesTheRest(t *testing.T) {
	w := newWorld(t)
	health, docked := ecs.Of[Health](w), ecs.Of[Docked](w)
	health.OnAdd(func(e ecs.Entity, h *Health) {
		*h *= 2
		must(t, docked.Set(e, Docked{}))
		equal(t, "docked in the hook", docked.Has(e), false)
	})
	e := w.Spawn(Health(4))
	equal(t, "health", first(health.Get(e)), 8)
	equal(t, "docked afterwards", docked.Has(e), true)
}

func TestHookPanicIsReportedAndTheOperationCompletes(t *testing.T) {
	w, reported := newReportingWorld(t)
	health, likes, boom := ecs.Of[Health](w), ecs.RelationOf[Likes](w), errors.New("boom")
	explode := func() {
		for range ecs.NewQuery(w).All() { // the engine has to end this loop too
			panic(boom)
		}
	}
	later := 0
	for _, on := range []func(func(ecs.Entity, *Health)){health.OnAdd, health.OnSet, health.OnRemove} {
		on(func(ecs.Entity, *Health) { explode() })
		on(func(ecs.Entity, *Health) { later++ })
	}
	likes.OnAdd(func(_, _ ecs.Entity, _ *Likes) { explode() })
	likes.OnRemove(func(_, _ ecs.Entity, _ *Likes) { explode() })

	e, other := w.Spawn(), w.Spawn()
	must(t, health.Set(e, 1), likes.Add(e, other))
	equal(t, "added", health.Has(e) && likes.Has(e, other), true)
	must(t, w.Destroy(e))
	equal(t, "alive", w.Alive(e), false)
	equal(t, "calls of later hooks", later, 3)
	var events journal
	for _, err := range *reported {
		failure := fails(t, err, boom)
		panicked, ok := errors.AsType[*ecs.PanicError](err)
		equal(t, "has the entity and a stack", failure.Entity == e && ok && len(panicked.Stack) > 0, true)
		events.add("%s %s", failure.Op, failure.Component)
	}
	events.expect(t, "reported", "OnAdd Health", "OnSet Health", "OnAdd Likes", "OnRemove Health", "OnRemove Likes")
}
