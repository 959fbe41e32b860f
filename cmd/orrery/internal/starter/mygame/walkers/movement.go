package walkers

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// speed is in units a second.
const speed = 6

// movement has the systems, which each sector runs at every tick.
func movement() schedule.Module {
	return schedule.Module{
		Name:     "walkers.movement",
		Requires: []schedule.Module{transform.Module()},
		Setup: func(s *schedule.Schedule) {
			s.Add("walkers.Step").Run(step(s.World()))
		},
	}
}

// step moves each walker toward its goal.
func step(w *ecs.World) func(schedule.Tick) {
	walking, goals := ecs.NewQuery2[transform.Local, Goal](w, ecs.ReadOnly[Goal]()), ecs.Of[Goal](w)
	return func(tick schedule.Tick) {
		stride := speed * tick.Delta.Seconds()
		for walker, row := range walking.All() {
			pose, goal := row.Get()
			if way := goal.At.Sub(pose.Position); way.Length() > stride {
				pose.Position = pose.Position.Add(way.Normalize().Scale(stride))
				pose.Rotation = geom.Heading(way.Heading())
			} else {
				pose.Position = goal.At
				w.Report(goals.Remove(walker))
			}
		}
	}
}
