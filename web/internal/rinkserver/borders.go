package main

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
	"github.com/orrery/orrery/web/internal/rink"
)

// border is where along X the sector "west" ends and "east" begins.
const border = -100

// borders hands each skater that has passed the border to the other sector.
func borders() schedule.Module {
	return schedule.Module{Name: "rink.borders", Setup: func(s *schedule.Schedule) {
		skaters := ecs.NewQuery1[transform.Local](s.World(), ecs.ReadOnly[transform.Local](), ecs.With[rink.Skater]())
		sector := game.SectorOf(s.World())
		s.Add("rink.Leave", schedule.In(schedule.Validate)).Run(func(schedule.Tick) {
			for skater, pose := range skaters.All() {
				home := "east"
				if pose.Get().Position.X < border {
					home = "west"
				}
				if home != sector.Name() {
					sector.Handoff(skater, home)
				}
			}
		})
	}}
}
