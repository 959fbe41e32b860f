package server

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

const (
	sight    = 10  // how far a monster sees
	leash    = 8   // how far it wanders from its nest
	reach    = 0.2 // how far past its body it bites
	biteRest = 45  // the ticks between two bites
	agility  = 0.1 // the share of a turn that it makes in a tick
)

// nest is where a monster starts, and what it drops.
type nest struct {
	At    geom.Vec3
	Drops shared.Kind
}

// brain moves a monster.
type brain struct {
	Speed  float64
	Damage int32
	// Rest is the ticks until it can bite again.
	Rest int32
}

func addMonsters(p *game.Plugin) {
	game.DefineTrait[nest](p, "Nest")
	game.DefineComponent[brain](p, "Brain", game.Checkpointed())
	game.Load(p, schedule.Module{Name: "arena.monsters", Requires: []schedule.Module{spatial.Module()}, Setup: func(s *schedule.Schedule) {
		s.Add("arena.Hunt").Run(hunt(s.World()))
	}})
}

func spawnMonster(w *ecs.World, home nest, brute bool) {
	radius, health, mind := 0.5, int32(30), brain{Speed: 4.5, Damage: 8}
	if brute {
		radius, health, mind = 0.9, 120, brain{Speed: 2.5, Damage: 25}
	}
	w.Spawn(shared.Monster{Brute: brute}, shared.Health{Left: health, Full: health}, mind, home,
		spatial.Sphere{Radius: radius}, transform.Local{Position: home.At})
}

// hunt has each monster chase and bite the nearest hero in sight, or else wander. Its searches reach over borders.
func hunt(w *ecs.World) func(schedule.Tick) {
	monsters := ecs.NewQuery4[transform.Local, brain, spatial.Sphere, nest](w,
		ecs.ReadOnly[spatial.Sphere](), ecs.ReadOnly[nest](), ecs.Without[shared.Down]())
	sector, index := game.SectorOf(w), spatial.Of(w)
	return func(tick schedule.Tick) {
		space := index.Now()
		for monster, row := range monsters.All() {
			pose, mind, body, home := row.Get()
			mind.Rest = max(0, mind.Rest-1)
			ahead, speed := pose.Rotation.Rotate(geom.XY(1, 0)), mind.Speed
			wish := ahead.Add(geom.XY(sector.Rand().NormFloat64(), sector.Rand().NormFloat64()).Scale(0.5))
			switch hero, seen := prey(space, pose.Position); {
			case !seen:
				speed /= 2
				if homeward := home.At.Sub(pose.Position); homeward.Length() > leash {
					wish = wish.Add(homeward.Normalize())
				}
			case hero.Distance > body.Radius+reach:
				wish = hero.Point.Sub(pose.Position).Normalize()
			default:
				wish, speed = hero.Point.Sub(pose.Position).Normalize(), 0
				if mind.Rest == 0 {
					mind.Rest = biteRest
					sector.Emit(shared.Struck{Target: hero.Entity, At: hero.Point, Damage: mind.Damage})
				}
			}
			wish = wish.Add(elbowRoom(space, monster, pose.Position, body.Radius))
			pose.Rotation = pose.Rotation.Slerp(geom.Heading(wish.Heading()), agility)
			pose.Position = shared.Walk(space, pose.Position, ahead.Scale(speed*tick.Delta.Seconds()), body.Radius)
		}
	}
}

// prey finds the nearest hero, unless a wall is in the way.
func prey(space spatial.View, from geom.Vec3) (spatial.Hit, bool) {
	hero, found := nearestHero(space, from, sight)
	if !found {
		return hero, false
	}
	_, hidden := space.Ray(from, hero.Point.Sub(from), hero.Distance, spatial.With[shared.Wall]())
	return hero, !hidden
}

// nearestHero finds one who is standing. It may be a ghost.
func nearestHero(space spatial.View, from geom.Vec3, within float64) (spatial.Hit, bool) {
	var buffer [1]spatial.Hit
	heroes := space.Nearest(buffer[:0], from, within, 1, spatial.With[shared.Hero](), spatial.Without[shared.Down]())
	if len(heroes) == 0 {
		return spatial.Hit{}, false
	}
	return heroes[0], true
}

// elbowRoom returns a push away from the walls and other monsters that are close by.
func elbowRoom(space spatial.View, monster ecs.Entity, at geom.Vec3, radius float64) (push geom.Vec3) {
	var buffer [8]spatial.Hit
	near := space.Within(buffer[:0], at, radius+0.3, spatial.With[shared.Wall]())
	near = space.Within(near, at, radius+0.3, spatial.With[shared.Monster](), spatial.Without[shared.Down](), spatial.Except(monster))
	for _, other := range near {
		push = push.Add(at.Sub(other.Point).Normalize())
	}
	return push
}
