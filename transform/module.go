package transform

import "github.com/orrery/orrery/schedule"

// Module returns a module with one system, "transform.Propagate", which calls
// [Space.Propagate] in the PostUpdate phase.
func Module() schedule.Module {
	return schedule.Module{Name: "transform", Setup: func(s *schedule.Schedule) {
		space := Of(s.World())
		s.Add("transform.Propagate", schedule.In(schedule.PostUpdate)).Run(func(schedule.Tick) { space.Propagate() })
	}}
}
