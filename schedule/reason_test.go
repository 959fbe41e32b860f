package schedule_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

// newWitness returns a game that logs the reason for each hook, Enter, Exit and Run.
func newWitness(t *testing.T) *game {
	g := newGame(t)
	g.hull.OnAdd(func(ecs.Entity, *Hull) { g.log("add %v", g.w.Reason()) })
	g.hull.OnRemove(func(ecs.Entity, *Hull) { g.log("remove %v", g.w.Reason()) })
	g.flying("witness").
		Enter(func(ecs.Entity, hullRow) { g.log("enter %v", g.w.Reason()) }).
		Exit(func(ecs.Entity, hullRow) { g.log("exit %v", g.w.Reason()) }).
		System().Run(func(schedule.Tick) { equal(t, "the reason in Run", g.w.Reason(), ecs.Ordinary) })
	return g
}

// heard checks the reason that a hook has been given, and that the next tick's callback is.
func (g *game) heard(hook, callback string, reason ecs.Reason) {
	g.t.Helper()
	g.expect(hook + " " + reason.String())
	equal(g.t, "the reason at rest", g.w.Reason(), ecs.Ordinary)
	g.tick(callback + " " + reason.String())
}

func TestReasonsOfATraveller(t *testing.T) {
	a, b, c := newWitness(t), newWitness(t), newWitness(t)
	roots := []ecs.Entity{a.w.Spawn(Hull(1))}
	a.heard("add", "enter", ecs.Ordinary)

	_, err := snapshot.Transfer(a.w, b.w, roots)
	must(t, err)
	a.tick() // it keeps its entities
	b.heard("add", "enter", ecs.Arriving)

	moved, err := snapshot.Move(b.w, c.w, roots)
	must(t, err)
	b.heard("remove", "exit", ecs.Departing)
	c.heard("add", "enter", ecs.Arriving)

	cloned, err := snapshot.Clone(c.w, moved.Roots())
	must(t, err)
	c.heard("add", "enter", ecs.Ordinary)
	must(t, c.w.Destroy(cloned.Roots()[0]))
	c.heard("remove", "exit", ecs.Ordinary)
}

func TestWhatAHookQueuesIsOrdinary(t *testing.T) {
	from, to := newGame(t), newWitness(t)
	ecs.Of[Shield](to.w).OnAdd(func(ecs.Entity, *Shield) { to.w.Spawn(Hull(1)) })
	_, err := snapshot.Move(from.w, to.w, []ecs.Entity{from.w.Spawn(Shield(1))})
	must(t, err)
	to.heard("add", "enter", ecs.Ordinary)
}

func TestTheReasonOfALoad(t *testing.T) {
	from, to := newGame(t), newWitness(t)
	from.w.Spawn(Hull(1))
	file, err := save.Capture(from.w)
	must(t, err)
	_, err = file.Load(to.w)
	must(t, err)
	to.heard("add", "enter", ecs.Loading)
}
