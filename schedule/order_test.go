package schedule_test

import (
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

func TestPhasesRunInOrder(t *testing.T) {
	g := newGame(t)
	g.AddPhase("A", schedule.Update)
	g.AddPhase("B", schedule.Update)
	g.AddPhase("A2", "A")
	g.AddPhase("Last", schedule.Store)
	g.AddPhase("Overlay", schedule.Draw)
	for _, name := range strings.Fields("Overlay Draw Last Store PreStore PostUpdate Validate B A2 A PreUpdate PostLoad Load") {
		g.named(name, schedule.In(schedule.Phase(name)))
	}
	g.named("default")
	g.tick(strings.Fields("Load PostLoad PreUpdate default A A2 B Validate PostUpdate PreStore Store Last")...)

	must(t, g.RunPhase("Overlay"), g.RunPhase(schedule.Draw), g.RunPhase(schedule.Load))
	g.expect("Overlay", "Draw", "Load")
	equal(t, "now", g.Now(), schedule.Tick{Number: 1, Time: step, Delta: step})
	refused(t, g.RunPhase("None"), ecs.ErrUnknown)
}

func TestConstraints(t *testing.T) {
	g := newGame(t)
	g.named("a")
	g.named("b", schedule.After("later"))
	err := fails(t, g.Step(step), ecs.ErrUnknown)
	equal(t, "the error names both", strings.Contains(err.Error(), `"b" is ordered against system "later"`), true)
	g.named("c", schedule.Before("a"))
	later := g.named("later", schedule.After("a"))
	g.named("d")
	g.tick("c", "a", "later", "b", "d")

	panics(t, "a before later before b before x before a", func() { g.named("x", schedule.After("b"), schedule.Before("a")) })
	panics(t, "x before x", func() { g.named("x", schedule.After("x")) })
	panics(t, "Store comes after Update", func() { g.named("x", schedule.In(schedule.Store), schedule.Before("a")) })
	equal(t, "a refused system", g.System("x"), nil)
	later.Remove()
	g.tick("c", "a", "b", "d")
}

func TestSystemsComeAndGoInsideATick(t *testing.T) {
	g := newGame(t)
	g.w.Spawn(Hull(1))
	g.Add("boss").Run(func(tick schedule.Tick) {
		if tick.Number == 1 {
			g.System("old").Remove()
			g.radar()
			g.w.Spawn(Hull(2))
		}
	})
	g.named("old")
	g.tick()
	g.tick("enter 1", "enter 2")
}
