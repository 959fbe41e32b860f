package shared

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// Lengths are in units, speeds in units a second and times in ticks.
const (
	HeroRadius = 0.5
	heroSpeed  = 8
	muzzle     = 0.7

	boltSpeed  = 24
	boltLife   = 40
	boltReload = 10
	boltDamage = 10

	beamRange  = 16
	beamReload = 24
	BeamDamage = 20
)

// steer applies one input to a hero. The server runs it, and so does the player's client, at once.
func steer(s *game.Step, hero ecs.Entity, in Keys) {
	if game.Has[Down](s, hero) {
		return
	}
	pose, _ := game.Get[transform.Local](s, hero)
	if way := geom.XY(in.Way.X, in.Way.Y); way != (geom.Vec3{}) {
		speed := heroSpeed / max(1, way.Length()) // a player can send any length
		pose.Position = Walk(s.Space(), pose.Position, way.Scale(speed*s.Delta().Seconds()), HeroRadius)
	}
	if in.Aim != (geom.Vec3{}) {
		pose.Rotation = geom.Heading(in.Aim.Heading())
	}
	game.Set(s, hero, pose)

	gun, _ := game.Get[Gun](s, hero)
	gun.Reload = max(0, gun.Reload-1)
	switch {
	case gun.Reload > 0:
	case in.Beam:
		gun.Reload = beamReload
		fireBeam(s, hero, pose)
	case in.Bolt:
		gun.Reload = boltReload
		fireBolt(s, hero, pose)
	}
	game.Set(s, hero, gun)
}

// Walk returns where a body ends up after a short stride. It slides along walls.
func Walk(space spatial.View, from, stride geom.Vec3, radius float64) geom.Vec3 {
	at := from.Add(stride)
	var buffer [1]spatial.Hit
	for range 2 { // a corner has two walls
		for _, wall := range space.Nearest(buffer[:0], at, radius, 1, spatial.With[Wall]()) {
			at = at.Add(at.Sub(wall.Point).Normalize().Scale(radius - wall.Distance))
		}
	}
	return at
}

// fireBeam strikes at once. It searches the world as the player saw it, so they need not aim ahead of a target.
func fireBeam(s *game.Step, hero ecs.Entity, pose transform.Local) {
	who, _ := game.Get[Hero](s, hero)
	ahead := pose.Rotation.Rotate(geom.XY(1, 0))
	beam := Beamed{Hero: hero, By: who.Player, From: pose.Position, To: pose.Position.Add(ahead.Scale(beamRange))}
	if hit, ok := firstInLine(s.SpaceAsSeen(), hero, pose.Position, ahead, beamRange); ok {
		beam.To = hit.Point
		if game.Has[Health](s, hit.Entity) {
			beam.Target = hit.Entity
		}
	}
	s.Emit(beam)
}

// fireBolt spawns a bolt, which the player sees before the server has heard of it.
func fireBolt(s *game.Step, hero ecs.Entity, pose transform.Local) {
	who, _ := game.Get[Hero](s, hero)
	ahead := pose.Rotation.Rotate(geom.XY(1, 0))
	pose.Position = pose.Position.Add(ahead.Scale(muzzle))
	s.Spawn(pose, Bolt{By: who.Player, Velocity: ahead.Scale(boltSpeed), Damage: boltDamage, Ticks: boltLife})
	s.Emit(Fired{Hero: hero, By: who.Player, At: pose.Position})
}

// fly moves a bolt by one tick.
func fly(s *game.Step, e ecs.Entity) {
	bolt, _ := game.Get[Bolt](s, e)
	pose, _ := game.Get[transform.Local](s, e)
	stride := bolt.Velocity.Scale(s.Delta().Seconds())
	hit, stopped := firstInLine(s.Space(), 0, pose.Position, stride, stride.Length())
	if who, ok := game.Get[Hero](s, hit.Entity); ok && who.Player == bolt.By { // by name, as ids change at a border
		hit, stopped = firstInLine(s.Space(), hit.Entity, pose.Position, stride, stride.Length())
	}
	if stopped && game.Has[Health](s, hit.Entity) {
		s.Emit(Struck{By: bolt.By, Target: hit.Entity, At: hit.Point, Damage: bolt.Damage})
	}
	bolt.Ticks--
	if stopped || bolt.Ticks <= 0 {
		s.Destroy(e)
		return
	}
	pose.Position = pose.Position.Add(stride)
	game.Set(s, e, pose)
	game.Set(s, e, bolt)
}

// firstInLine finds the wall, monster or hero that stops a shot, on either side of a border.
func firstInLine(space spatial.View, shooter ecs.Entity, from, way geom.Vec3, length float64) (spatial.RayHit, bool) {
	return space.Ray(from, way, length, spatial.Except(shooter), spatial.Without[Down]())
}
