package schedule_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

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
