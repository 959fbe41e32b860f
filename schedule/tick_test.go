package schedule_test

import (
	"errors"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

var errBroken = errors.New("broken")

func TestChangesApplyBetweenSystemsUnlessHeld(t *testing.T) {
	g := newGame(t)
	for _, name := range []string{"a", "b"} {
		g.Add(name).Run(func(schedule.Tick) {
			g.w.Spawn()
			g.log("%s %d", name, g.w.Len())
		})
	}
	g.tick("a 0", "b 1")
	g.HoldChanges(true)
	g.tick("a 2", "b 2")
	equal(t, "entities after a held tick", g.w.Len(), 4)
}

func TestDestroyLater(t *testing.T) {
	g := newGame(t)
	e, child := g.w.Spawn(Hull(1)), g.w.Spawn(Hull(2))
	must(t, g.w.SetParent(child, e))
	g.Add("doom").Run(func(tick schedule.Tick) {
		if tick.Number == 1 {
			must(t, g.DestroyLater(e), g.DestroyLater(e), g.DestroyLater(child), g.DestroyLater(g.w.Spawn(Hull(3))))
		}
	})
	g.radar().System().Run(func(schedule.Tick) { g.log("alive %v, dying %v", g.w.Alive(e), g.w.Dying(e)) })
	g.tick("enter 1", "enter 2", "enter 3", "alive true, dying true")
	equal(t, "entities", g.w.Len(), 0)
	refused(t, g.DestroyLater(e), ecs.ErrDead)

	e = g.w.Spawn()
	must(t, g.DestroyLater(e), g.w.Destroy(e), g.w.SpawnAt(e))
	g.tick("exit 2", "exit 1", "exit 3", "alive true, dying false")
	equal(t, "a later holder of the id lives", g.w.Alive(e), true)
}

func TestQueuedChangesThatMeetTheDead(t *testing.T) {
	for _, hold := range []bool{false, true} {
		g := newGame(t)
		g.HoldChanges(hold)
		victim, child := g.w.Spawn(), g.w.Spawn()
		destroy := func() { must(t, g.w.Destroy(victim)) }
		g.Add("destroy").Run(func(schedule.Tick) {
			if hold {
				destroy()
			}
		})
		g.Add("adopt").Run(func(schedule.Tick) {
			if !hold {
				destroy()
			}
			must(t, g.hull.Set(victim, 1), g.w.SetParent(child, victim), g.hull.Set(child, 2))
		})
		g.tick()
		equal(t, "dropped", g.w.Dropped(), 1)
		equal(t, "the refusal's entity", g.failure(ecs.ErrDead, "adopt").Entity, child)
		equal(t, "edges", ecs.RelationOf[ecs.ChildOf](g.w).TargetCount(child), 0)
		equal(t, "the flush went on", g.hull.Has(child), true)
	}
}

func TestPanicIsReportedByNameAndTheTickGoesOn(t *testing.T) {
	g := newGame(t)
	e := g.w.Spawn(Hull(1))
	fail := func() {
		for range ecs.NewQuery1[Hull](g.w).All() {
			g.w.Spawn()
			panic(errBroken)
		}
	}
	callback := func(ecs.Entity, hullRow) { fail() }
	m := schedule.OnUpdate[Hull](g.flying("faulty").Enter(callback).Exit(callback), callback)
	m.Each(func(schedule.Tick, ecs.Entity, hullRow) { fail() }).System().Run(func(schedule.Tick) { fail() })
	g.Add("next").Run(func(schedule.Tick) { g.log("%d", g.w.Len()) })
	events := schedule.EventsOf[int](g.w)
	events.Handle("listener", func(int) { fail() })
	events.Handle("second", func(int) { g.log("heard") })

	events.Emit(1)
	must(t, g.docked.Set(e, Docked{}), g.docked.Remove(e), g.hull.Set(e, 2))
	g.tick("7", "heard")
	for _, op := range []string{"Enter", "Exit", "Enter", "Update", "Run", "Each"} {
		failure := g.failure(errBroken, "faulty")
		equal(t, "the operation", failure.Op, op)
		equal(t, "it names the entity", failure.Entity == e, op != "Run")
	}
	_ = g.failure(errBroken, "listener")
}

func TestWorldSurvivesAnErrorHandlerThatPanics(t *testing.T) {
	for _, hold := range []bool{false, true} {
		w := ecs.NewWorld(ecs.OnError(func(err error) { panic(err) }))
		s := schedule.Of(w)
		s.HoldChanges(hold)
		faulty := s.Add("faulty").Run(func(schedule.Tick) { panic(errBroken) })
		panics(t, `"faulty"`, func() { _ = s.Step(step) })
		faulty.Remove()
		must(t, s.Step(step))
	}
}

func TestStepRefusals(t *testing.T) {
	g := newGame(t)
	g.Add("nested").Run(func(schedule.Tick) {
		refused(t, g.Step(step), schedule.ErrInTick)
		refused(t, g.RunPhase(schedule.Draw), schedule.ErrInTick)
	})
	refused(t, g.Step(-1), ecs.ErrValue)
	g.w.Defer(func() { refused(t, g.Step(step), ecs.ErrDeferred) })
	g.tick()
	equal(t, "ticks", g.Now().Number, 1)
}

func TestAChainOfHeldDestroysEndsInItsTick(t *testing.T) {
	g := newGame(t)
	var chain []ecs.Entity
	for i := range 500 {
		chain = append(chain, g.w.Spawn(Hull(i+1)))
	}
	g.hull.OnRemove(func(_ ecs.Entity, next *Hull) {
		if int(*next) < len(chain) {
			must(t, g.DestroyLater(chain[*next]))
		}
	})
	must(t, g.DestroyLater(chain[0]))
	g.tick()
	equal(t, "entities", g.w.Len(), 0)
}

func TestAnEndlessChainOfHeldDestroysIsReported(t *testing.T) {
	g, endless := newGame(t), true
	g.hull.OnRemove(func(ecs.Entity, *Hull) {
		if endless {
			must(t, g.DestroyLater(g.w.Spawn(Hull(1))))
		}
	})
	must(t, g.DestroyLater(g.w.Spawn(Hull(1))))
	g.tick()
	equal(t, "the operation", g.failure(ecs.ErrQueueFull, "").Op, "DestroyLater")
	endless = false
	g.tick()
	equal(t, "entities", g.w.Len(), 0)
}

func TestReportNamesTheSystemAndWaitsForItsEnd(t *testing.T) {
	g := newGame(t)
	g.Add("dock").Run(func(schedule.Tick) {
		g.w.Report(nil)
		g.w.Report(&ecs.Error{Op: "Dock", Err: errBroken})
		equal(t, "reported inside the system", len(g.reported), 0)
	})
	g.tick()
	_ = g.failure(errBroken, "dock")
	g.w.Report(errBroken)
	same(t, "reported outside any scope", g.reported, errBroken)
	g.reported = nil
}

func TestWorkersCannotChangeTheSchedule(t *testing.T) {
	g := newGame(t)
	g.w.Spawn()
	system, events := g.Add("idle"), schedule.EventsOf[Hull](g.w)
	for name, change := range map[string]func(){
		"Disable": system.Disable, "Enable": system.Enable, "Remove": system.Remove,
		"Add":              func() { g.Add("more") },
		"Run":              func() { system.Run(func(schedule.Tick) {}) },
		"AddPhase":         func() { g.AddPhase("More", schedule.Update) },
		"Handle":           func() { events.Handle("more", func(Hull) {}) },
		"remove a handler": events.Handle("old", func(Hull) {}),
	} {
		t.Run(name, func(t *testing.T) {
			panics(t, "Worker.Queue", func() {
				ecs.Parallel(ecs.NewQuery(g.w), 2, func(*ecs.Worker, ecs.Entity, struct{}) { change() })
			})
		})
	}
}
