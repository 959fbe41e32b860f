package schedule_test

import (
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/core"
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

func TestClocksAccumulateDelta(t *testing.T) {
	g := newGame(t)
	fired := map[string][]time.Duration{} // pairs of time and delta, in milliseconds
	add := func(name string, clock schedule.Clock, options ...schedule.Option) *schedule.System {
		return g.Add(name, append(options, schedule.On(clock))...).Run(func(tick schedule.Tick) {
			fired[name] = append(fired[name], tick.Time/time.Millisecond, tick.Delta/time.Millisecond)
		})
	}
	every := schedule.Every(25 * time.Millisecond)
	add("interval", every)
	add("half", every.EveryNth(2))
	third := add("third", schedule.EveryNth(3))
	add("follower", third.Clock().EveryNth(2))
	add("early", third.Clock(), schedule.In(schedule.Load))
	paused := add("paused", schedule.EveryNth(2))
	for n := 1; n <= 10; n++ {
		switch g.tick(); n {
		case 2:
			paused.Disable()
		case 7:
			paused.Enable()
			add("late", every)
		}
	}
	same(t, "interval", fired["interval"], 30, 30, 50, 20, 80, 30, 100, 20)
	same(t, "half", fired["half"], 50, 50, 100, 50)
	same(t, "third", fired["third"], 30, 30, 60, 30, 90, 30)
	same(t, "follower", fired["follower"], 60, 60)
	same(t, "early", fired["early"], 40, 40, 70, 30, 100, 30)
	same(t, "paused", fired["paused"], 20, 20, 80, 10, 100, 20)
	same(t, "late", fired["late"], 80, 10, 100, 20)
}

func TestModulesLoadOncePerWorld(t *testing.T) {
	g := newGame(t)
	module := func(name string, requires ...schedule.Module) schedule.Module {
		return schedule.Module{Name: name, Requires: requires, Setup: func(s *schedule.Schedule) {
			g.log("%s", name)
			s.Add(name + ".run")
		}}
	}
	base := module("base")
	top := module("top", module("left", base), module("right", base))
	g.Load(top, base, top)
	g.expect("base", "left", "right", "top")
	equal(t, "the module of a system", g.System("left.run").Module(), "left")
	equal(t, "that of a free one", g.Add("free").Module(), "")
	schedule.Of(ecs.NewWorld()).Load(base)
	g.expect("base")

	panics(t, "a requires b requires a", func() { g.Load(module("a", module("b", module("a")))) })
	panics(t, "no name", func() { g.Load(schedule.Module{}) })
	same(t, "loaded", []bool{g.Loaded("top"), g.Loaded("a"), g.Loaded("b")}, true, false, false)
}

func TestEveryMakesUpForARoundedStep(t *testing.T) {
	const sixtieth, years = time.Second / 60, 60 * 100_000_000
	for _, c := range []struct {
		name           string
		step, interval time.Duration
		start          uint64
		want           []uint64
	}{
		{"a second", sixtieth, time.Second, 0, []uint64{60, 120}},
		{"a second, years on", sixtieth, time.Second, years, []uint64{60, 120}},
		{"sixty steps, years on", sixtieth, 60 * sixtieth, years, []uint64{60, 120}},
		{"an exact step, years on", 20 * time.Millisecond, time.Second, years, []uint64{50, 100}},
		{"just over a second", sixtieth, time.Second + 1, 0, []uint64{61, 121}},
		{"a step that is truly short", sixtieth - 1, time.Second, 0, []uint64{61, 121}},
	} {
		g := newGame(t)
		(*core.World)(g.w).SetClock(core.Clock{Tick: c.start, Time: time.Duration(c.start) * c.step})
		var fired []uint64
		g.Add("clock", schedule.On(schedule.Every(c.interval))).Run(func(tick schedule.Tick) { fired = append(fired, tick.Number-c.start) })
		for range 125 {
			must(t, g.Step(c.step))
		}
		same(t, c.name, fired, c.want...)
	}
}
