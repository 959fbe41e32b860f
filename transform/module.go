package transform

import "github.com/orrery/orrery/schedule"

// Module returns a module with one system, "transform.Propagate", which calls
// [Space.Propagate] in the PostUpdate phase of each tick in which a pose has changed.
func Module() schedule.Module {
	return schedule.Module{Name: "transform", Setup: func(s *schedule.Schedule) {
		space := Of(s.World())
		stale := func() bool { return !space.stale.Touched.IsEmpty() }
		s.Add("transform.Propagate", schedule.In(schedule.PostUpdate), schedule.When(stale)).Run(func(schedule.Tick) { space.Propagate() })
	}}
}
