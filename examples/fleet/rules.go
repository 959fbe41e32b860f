package fleet

import (
	"math"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

const (
	// TickRate is how many ticks make a second of the fleet's time when it is stepped by hand.
	TickRate = 60
	// LiveTickRate is that in real time, where each tick is also a frame for every player to decode.
	LiveTickRate = 12
)

// plugin adds the server's rules to the shared definitions.
func plugin(d design, rate int, grid shared.Grid, seed func(*ecs.World, shared.Place) error) *game.Plugin {
	p := shared.Plugin()
	game.Load(p, flight(rate), shipyard(d))
	addMigration(p)
	addGrid(p, grid, seed)
	addScrapyard(p, rate)
	game.Handle(p, validateLaunch, applyLaunch)
	game.Handle(p, validateSteer, applySteer)
	game.Answer(p, d.survey)
	game.Locatable(p, func(player game.Player, key string) bool { return key == shared.ShipKey(player.ID) })
	return p
}

// flight is the systems that need no host.
func flight(rate int) schedule.Module {
	tickSeconds := 1 / float64(rate) // Tick.Delta cannot hold a sixtieth exactly
	return schedule.Module{
		Name:     "fleet",
		Requires: []schedule.Module{transform.Module()},
		Setup: func(s *schedule.Schedule) {
			w := s.World()
			s.Add("fleet.TurnTurrets").Run(turnTurrets(w, tickSeconds))
			s.Add("fleet.Fly").Run(fly(w, tickSeconds))
		},
	}
}

// fly moves each ship along its course.
func fly(w *ecs.World, tickSeconds float64) func(schedule.Tick) {
	ships := ecs.NewQuery2[transform.Local, shared.Velocity](w, ecs.ReadOnly[shared.Velocity]())
	return func(schedule.Tick) {
		for _, row := range ships.All() {
			pose, v := row.Get()
			pose.Position = pose.Position.Add(v.Scale(tickSeconds))
		}
	}
}

// turnTurrets turns each turret that has a gunner. The gunners lie all over memory,
// and looking them up in a short loop of its own lets the cache misses overlap.
func turnTurrets(w *ecs.World, tickSeconds float64) func(schedule.Tick) {
	turrets, crews := ecs.NewQuery1[shared.Turret](w), ecs.Of[shared.Crew](w)
	mounts := ecs.NewQuery2[transform.Local, shared.Turret](w, ecs.ReadOnly[shared.Turret]())
	return func(schedule.Tick) {
		for _, row := range turrets.All() {
			t := row.Get()
			if gunner, ok := crews.Get(t.Gunner); ok {
				t.Angle += float64(t.Rate * gunner.Skill * tickSeconds)
				if math.Abs(t.Angle) >= 2*math.Pi {
					t.Angle = math.Mod(t.Angle, 2*math.Pi)
				}
			}
		}
		for _, row := range mounts.All() {
			pose, t := row.Get()
			pose.Rotation = geom.Heading(t.Angle)
		}
	}
}
