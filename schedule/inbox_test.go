package schedule_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

func TestInboxThenRunThenEach(t *testing.T) {
	g := newGame(t)
	a, b := g.w.Spawn(Hull(1)), g.w.Spawn(Hull(2))
	m := g.radar().Each(func(_ schedule.Tick, _ ecs.Entity, row hullRow) { g.log("each %d", *row.Get()) })
	m.System().Run(func(schedule.Tick) { g.log("run") })
	g.tick("enter 1", "enter 2", "run", "each 1", "each 2")

	must(t, g.hull.Set(b, 3), g.w.Destroy(a))
	g.w.Spawn(Hull(4))
	must(t, g.hull.Set(b, 5))
	g.tick("update 5", "exit 1", "enter 4", "run", "each 5", "each 4")
}

func TestEntryAndExitBetweenDrains(t *testing.T) {
	g := newGame(t)
	g.radar()
	g.flying("sweeper").Exit(g.says("swept"))
	must(t, g.w.Destroy(g.w.Spawn(Hull(1))))
	g.tick("swept 1")

	e := g.w.Spawn(Hull(2))
	must(t, g.docked.Set(e, Docked{}), g.hull.Set(e, 3), g.docked.Remove(e))
	g.tick("enter 3", "exit 2", "enter 3", "swept 2")

	must(t, g.hull.Set(e, 4), g.docked.Set(e, Docked{}), g.hull.Set(e, 5), g.docked.Remove(e), g.w.Destroy(e))
	g.tick("exit 4", "swept 4", "swept 5")
}

func TestCallbacksWriteLiveComponents(t *testing.T) {
	g := newGame(t)
	repair := func(_ ecs.Entity, row hullRow) { *row.Get() = min(*row.Get()+1, 4) }
	schedule.OnUpdate[Hull](g.flying("repair").Enter(repair), repair)
	g.radar()
	e := g.w.Spawn(Hull(1))
	g.tick("enter 2", "update 2")
	g.tick("update 3")
	g.tick("update 4")
	g.tick()

	g.flying("wear").Each(func(_ schedule.Tick, _ ecs.Entity, row hullRow) { *row.Get() = 0 })
	g.tick()
	equal(t, "the hull", *g.hull.Mut(e), 0)
	g.tick("update 1")
}

func TestUpdateOnEntryAndOutsideTheQuery(t *testing.T) {
	g := newGame(t)
	e := g.w.Spawn(Hull(1))
	m := schedule.OnUpdate[Hull](g.flying("radar"), g.says("hull"), schedule.OnEntry())
	schedule.OnUpdate[Shield](m, g.says("shield"), schedule.OnEntry()).Enter(g.says("enter"))
	must(t, g.hull.Set(e, 2))
	g.tick("enter 2", "hull 2")
	must(t, ecs.Of[Shield](g.w).Set(e, 1))
	g.tick("shield 2")
	must(t, ecs.Of[Shield](g.w).Remove(e))
	g.tick()
}

func TestUpdateOfAnAliasWhoseComponentIsReplaced(t *testing.T) {
	g := newGame(t)
	ecs.Implement[Gauge, Hull](g.w)
	ecs.Implement[Gauge, Shield](g.w)
	e := g.w.Spawn(Hull(1), Shield(2))
	schedule.OnUpdate[Gauge](schedule.Match(g.Add("gauge"), ecs.NewQuery1[Gauge](g.w)),
		func(_ ecs.Entity, row ecs.Row1[Gauge]) { g.log("%d", gaugeLevel(row.Get())) })
	must(t, g.hull.Remove(e))
	g.tick("2")
}

func TestUpdateOfAnOpaqueTypeDoesNotFeedItself(t *testing.T) {
	type Cargo []string
	for _, failing := range []bool{false, true} {
		g := newGame(t)
		e := g.w.Spawn(Cargo{})
		schedule.OnUpdate[Cargo](schedule.Match(g.Add("weigh"), ecs.NewQuery1[Cargo](g.w)), func(ecs.Entity, ecs.Row1[Cargo]) {
			if g.log("weigh"); failing {
				panic(errBroken)
			}
		})
		must(t, ecs.Of[Cargo](g.w).Modified(e))
		if g.tick("weigh"); failing {
			_ = g.failure(errBroken, "weigh")
		}
		g.tick()
	}
}

func TestExitReleasesWhatTheDeadHeld(t *testing.T) {
	type Texture struct{ Pixels *[64]int }
	g := newGame(t)
	schedule.Match(g.Add("gpu"), ecs.NewQuery1[Texture](g.w)).
		Exit(func(_ ecs.Entity, row ecs.Row1[Texture]) { g.log("free %d", row.Get().Pixels[0]) })
	pixels := &[64]int{7}
	held := weak.Make(pixels)
	g.w.Spawn(Texture{pixels})
	must(t, g.w.Clear())
	runtime.GC()
	g.tick("free 7")
	runtime.GC()
	equal(t, "the copy for Exit is kept", held.Value() != nil, false)
}

func TestProjectionsAtEntryExitAndBetween(t *testing.T) {
	g := newGame(t)
	likes := ecs.RelationOf[Likes](g.w)
	m := g.flying("fan")
	liked := schedule.Project(m, ecs.NewProjection1[Shield](g.w, ecs.AllTargets[Likes]()))
	says := func(word string) func(ecs.Entity, hullRow) {
		return func(ecs.Entity, hullRow) {
			var shields []int
			for _, row := range liked.All() {
				shields = append(shields, level(row.Get()))
			}
			g.log("%s %v", word, shields)
		}
	}
	schedule.OnUpdate[Hull](m.Enter(says("enter")).Exit(says("exit")), says("update"))

	e, a, b, c := g.w.Spawn(), g.w.Spawn(Shield(1)), g.w.Spawn(Shield(2)), g.w.Spawn(Shield(3))
	must(t, likes.Add(e, b), likes.Add(e, a), g.hull.Set(e, 1))
	must(t, likes.Remove(e, b), ecs.Of[Shield](g.w).Set(b, 4), g.w.Destroy(a), likes.Add(e, c), g.hull.Set(e, 2))
	g.tick("enter [4 0]", "update [3]")
	must(t, g.w.Destroy(e), g.w.Destroy(c))
	g.tick("exit [3]")
	panics(t, "outside Enter", func() { says("none")(0, hullRow{}) })
}

func TestDisableDiscardsEvents(t *testing.T) {
	g := newGame(t)
	a, b := g.w.Spawn(Hull(1)), g.w.Spawn(Hull(2))
	system := g.radar().System()
	g.tick("enter 1", "enter 2")

	system.Disable()
	c := g.w.Spawn(Hull(3))
	must(t, g.w.Destroy(a), g.hull.Set(b, 4))
	g.tick()
	system.Enable()
	g.tick()
	must(t, g.hull.Set(c, 5), g.w.Destroy(b))
	g.tick("update 5", "exit 4")
}

func TestCancelledEntryDoesNotHideTheExitOfAnother(t *testing.T) {
	g := newGame(t)
	system := g.radar().System()
	first := g.w.Spawn(Hull(1))
	system.Disable()
	must(t, g.w.Destroy(first))
	second := g.w.Spawn(Hull(2))
	equal(t, "the slot", second.Index(), first.Index())
	system.Enable()
	must(t, g.w.Destroy(second))
	g.tick("exit 2")
}

func TestSystemStopsItselfAtOnce(t *testing.T) {
	g := newGame(t)
	m := g.flying("once")
	m.Enter(func(e ecs.Entity, row hullRow) {
		g.says("enter")(e, row)
		m.System().Disable()
	}).System().Run(func(schedule.Tick) { g.log("run") })
	g.w.Spawn(Hull(1))
	g.w.Spawn(Hull(2))
	g.tick("enter 1")
	m.System().Enable()
	g.tick("enter 2")
	m.Each(func(schedule.Tick, ecs.Entity, hullRow) {
		g.log("each")
		m.System().Remove()
	}).System().Enable()
	g.tick("run", "each")

	m.System().Enable()
	g.w.Spawn(Hull(3))
	g.named("once")
	g.tick("once")
}

func TestSetUpMistakesPanic(t *testing.T) {
	g := newGame(t)
	each := func(schedule.Tick, ecs.Entity, hullRow) {}
	m := g.radar().Each(each)
	m.System().Run(func(schedule.Tick) {})
	gone, stranger := g.Add("gone"), ecs.NewWorld()
	gone.Remove()
	for want, mistake := range map[string]func(){
		`"radar" is given Enter twice`: func() { m.Enter(g.says("")) },
		"Exit twice":                   func() { m.Exit(g.says("")) },
		"Each twice":                   func() { m.Each(each) },
		"Run twice":                    func() { m.System().Run(func(schedule.Tick) {}) },
		"Update of Hull twice":         func() { schedule.OnUpdate[Hull](m, g.says("")) },
		"a query twice":                func() { schedule.Match(m.System(), ecs.NewQuery(g.w)) },
		"after it was removed":         func() { gone.Run(func(schedule.Tick) {}) },
		"query of another world":       func() { schedule.Match(g.Add("other"), ecs.NewQuery(stranger)) },
		"projection of another world":  func() { schedule.Project(m, ecs.NewProjection1[Hull](stranger, ecs.AllTargets[Likes]())) },
		"is in another world":          func() { schedule.Of(stranger).Add("x", schedule.On(m.System().Clock())) },
		`"radar" is empty or taken`:    func() { g.Add("radar") },
		`no phase "Late"`:              func() { g.Add("late", schedule.In("Late")) },
		`"Load" is empty or taken`:     func() { g.AddPhase(schedule.Load, schedule.Store) },
		"positive interval":            func() { schedule.Every(0) },
		"EveryNth(0)":                  func() { schedule.EveryNth(0) },
		"LimitEventRounds(0)":          func() { g.LimitEventRounds(0) },
	} {
		panics(t, want, mistake)
	}
	g.tick()
}

func TestUpdateOfAnOpaqueTypeHearsTheSystemsOtherCallbacks(t *testing.T) {
	type Cargo []string
	g := newGame(t)
	load := func(_ ecs.Entity, row ecs.Row2[Hull, Cargo]) {
		_, cargo := row.Get()
		*cargo = append(*cargo, "ore")
	}
	m := schedule.Match(g.Add("load"), ecs.NewQuery2[Hull, Cargo](g.w)).Enter(load)
	schedule.OnUpdate[Hull](m, load)
	schedule.OnUpdate[Cargo](m, func(_ ecs.Entity, row ecs.Row2[Hull, Cargo]) {
		_, cargo := row.Get()
		g.log("cargo %d", len(*cargo))
	})
	e := g.w.Spawn(Hull(1), Cargo{})
	g.tick()
	g.tick("cargo 1")
	must(t, g.hull.Set(e, 2))
	g.tick()
	g.tick("cargo 2")
	g.tick()
}

func TestReadOnlyKeepsUpdatesOfAnOpaqueTypeFromWakingEachOther(t *testing.T) {
	type Cargo []string
	g := newGame(t)
	for _, name := range []string{"a", "b"} {
		m := schedule.Match(g.Add(name), ecs.NewQuery1[Cargo](g.w, ecs.ReadOnly[Cargo]()))
		schedule.OnUpdate[Cargo](m, func(ecs.Entity, ecs.Row1[Cargo]) { g.log("%s", name) })
	}
	must(t, ecs.Of[Cargo](g.w).Modified(g.w.Spawn(Cargo{})))
	g.tick("a", "b")
	g.tick()
}
