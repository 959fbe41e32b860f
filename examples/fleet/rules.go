package fleet

import (
	"math"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// tickSeconds stands in for Tick.Delta, which cannot hold a sixtieth exactly.
const tickSeconds = 1.0 / TickRate

// Module returns the rules of one sector, each tick of which is 1/[TickRate] of a
// second. It registers everything that a ship may arrive with, as snapshot.Move
// requires. A sector that nobody takes ships from wraps into itself.
func Module() schedule.Module {
	return schedule.Module{
		Name:     "fleet",
		Requires: []schedule.Module{transform.Module()},
		Setup: func(s *schedule.Schedule) {
			w := s.World()
			scene.Register(w)
			ecs.Of[ship](w)
			ecs.RelationOf[reportsTo](w, ecs.Exclusive())

			s.Add("fleet.Fly").Run(fly(w))
			s.Add("fleet.TurnTurrets").Run(turnTurrets(w))
			crossed := ecs.NewQuery1[transform.Local](w, ecs.With[crossing]())
			schedule.Match(s.Add("fleet.Arrive", schedule.In(schedule.Validate)), crossed).Enter(arrive(w))
			s.Add("fleet.LookOut", schedule.In(schedule.PostUpdate)).Run(lookOut(w))
		},
	}
}

// ahead returns where one tick takes a ship.
func ahead(pose *transform.Local, v *velocity) geom.Vec3 {
	return pose.Position.Add(v.Scale(tickSeconds))
}

// fly moves each ship along its course.
func fly(w *ecs.World) func(schedule.Tick) {
	ships := ecs.NewQuery2[transform.Local, velocity](w, ecs.ReadOnly[velocity]())
	return func(schedule.Tick) {
		for _, row := range ships.All() {
			pose, v := row.Get()
			pose.Position = ahead(pose, v)
		}
	}
}

// turnTurrets turns each turret that has a gunner. The gunners lie all over memory,
// and looking them up in a short loop of its own lets the cache misses overlap.
func turnTurrets(w *ecs.World) func(schedule.Tick) {
	turrets, crews := ecs.NewQuery1[turret](w), ecs.Of[crew](w)
	mounts := ecs.NewQuery2[transform.Local, turret](w, ecs.ReadOnly[turret]())
	return func(schedule.Tick) {
		for _, row := range turrets.All() {
			t := row.Get()
			if gunner, ok := crews.Get(t.Gunner); ok {
				if t.Angle += float64(t.Rate * gunner.Skill * tickSeconds); math.Abs(t.Angle) >= 2*math.Pi {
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

// lookOut marks each ship that the next tick will take over a border. A ship can
// change worlds only between ticks, so looking ahead is what lets every tick end
// with every ship inside its sector.
func lookOut(w *ecs.World) func(schedule.Tick) {
	ships := ecs.NewQuery2[transform.Local, velocity](w, ecs.ReadOnly[transform.Local](), ecs.ReadOnly[velocity]())
	crossings := ecs.Of[crossing](w)
	return func(schedule.Tick) {
		for root, row := range ships.All() {
			if dx, dy := beyond(ahead(row.Get())); dx != 0 || dy != 0 {
				_ = crossings.Set(root, crossing{DX: dx, DY: dy}) // a full queue tells the error handler
			}
		}
	}
}

// arrive restates in this sector's terms the position of a ship that has crossed.
// The sector that the ship left never hears of it, because an entry and an exit
// between two runs of a system cancel out.
func arrive(w *ecs.World) func(ecs.Entity, ecs.Row1[transform.Local]) {
	crossings := ecs.Of[crossing](w)
	return func(root ecs.Entity, row ecs.Row1[transform.Local]) {
		pose := row.Get()
		pose.Position = wrap(pose.Position)
		_ = crossings.Remove(root) // a full queue tells the error handler
	}
}
