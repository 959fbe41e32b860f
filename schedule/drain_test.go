package schedule_test

import (
	"cmp"
	"iter"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

func TestAWriteBeforeAPanicIsHeardAndTheDrainGoesOn(t *testing.T) {
	g := newGame(t)
	m := g.flying("faulty").Enter(func(_ ecs.Entity, row hullRow) {
		*row.Get() += 10
		if *row.Get() == 12 {
			panic(errBroken)
		}
	})
	schedule.OnUpdate[Hull](m, g.says("update"))
	g.w.Spawn(Hull(1))
	second := g.w.Spawn(Hull(2))
	g.w.Spawn(Hull(3))
	g.tick()
	failure := g.failure(errBroken, "faulty")
	equal(t, "the operation", failure.Op, "Enter")
	equal(t, "the entity", failure.Entity, second)
	g.tick("update 11", "update 12", "update 13")
}

func TestAWatcherThatACallbackStartsHearsOnlyOfRealWrites(t *testing.T) {
	g := newGame(t)
	g.flying("first").Enter(func(_ ecs.Entity, row hullRow) {
		switch *row.Get() {
		case 2:
			schedule.OnUpdate[Hull](g.flying("late"), g.says("update"))
			*row.Get() = 20
		case 3:
			ecs.Of[Shield](g.w).OnAdd(func(ecs.Entity, *Shield) {})
		case 4:
			*row.Get() = 40
		}
	})
	for n := range Hull(5) {
		g.w.Spawn(n)
	}
	g.tick()
	g.tick("update 20", "update 40")
}

func TestAnOrderSeesTheWriteOfTheCallbackThatReadsIt(t *testing.T) {
	g := newGame(t)
	ordered := ecs.NewQuery1[Hull](g.w, ecs.ReadOnly[Hull](), ecs.OrderBy(func(a, b *Hull) int { return cmp.Compare(*a, *b) }))
	g.flying("negate").Enter(func(_ ecs.Entity, row hullRow) {
		*row.Get() = -*row.Get()
		for _, least := range ordered.All() {
			g.log("%d", *least.Get())
			break
		}
	})
	for n := range Hull(3) {
		g.w.Spawn(n + 1)
	}
	g.tick("-1", "-2", "-3")
}

func TestALoopThatACallbackLeavesOpenEndsWithIt(t *testing.T) {
	g := newGame(t)
	shielded := ecs.NewQuery1[Shield](g.w)
	g.flying("careless").Enter(func(ecs.Entity, hullRow) {
		next, stop := iter.Pull2(shielded.All())
		t.Cleanup(stop)
		_, row, _ := next()
		*row.Get()++
	})
	schedule.OnUpdate[Shield](schedule.Match(g.Add("shields"), shielded), func(_ ecs.Entity, row ecs.Row1[Shield]) {
		g.log("shield %d", *row.Get())
	})
	g.w.Spawn(Shield(0))
	g.w.Spawn(Hull(1))
	g.w.Spawn(Hull(2))
	g.tick("shield 2")
}

func TestSystemsWithOneQueryEachHearOfManyChanges(t *testing.T) {
	const count = 1000 // several times what is collected before it is posted
	g := newGame(t)
	var sums [2]struct{ entered, updated, exited Hull }
	for n, name := range []string{"first", "second"} {
		sum := &sums[n]
		m := g.flying(name).Enter(func(_ ecs.Entity, row hullRow) { sum.entered += *row.Get() })
		m.Exit(func(_ ecs.Entity, row hullRow) {
			sum.exited += *row.Get()
			*row.Get() = 0 // the copy is this system's own
		})
		schedule.OnUpdate[Hull](m, func(_ ecs.Entity, row hullRow) { sum.updated += *row.Get() })
	}
	ships := make([]ecs.Entity, count)
	must(t, g.w.SpawnBatch(ships, []Hull{1}))
	g.tick()
	for range 2 {
		for _, e := range ships {
			*g.hull.Mut(e)++
		}
	}
	for n, e := range ships[:count/2] {
		must(t, g.hull.Set(e, Hull(n)), g.w.Destroy(e))
	}
	g.tick()
	for _, sum := range sums {
		same(t, "what was heard", []Hull{sum.entered, sum.updated, sum.exited}, count, 3*count/2, count/2*(count/2-1)/2)
	}
}
