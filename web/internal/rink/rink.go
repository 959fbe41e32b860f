// Package rink is the real-time game that the TypeScript client's tests play. Skaters glide between posts, and throw pucks.
package rink

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

type (
	// Skater is what a player controls. Sensed sums up what its searches have found, so that a wrong bit in any shows.
	Skater struct {
		Throws int32
		Sensed float64
	}
	// Hat is attached to a skater.
	Hat struct{}
	// Post pushes skaters away.
	Post struct{}
	// Puck slides for a number of ticks.
	Puck struct {
		Velocity geom.Vec3
		Ticks    int32
	}
	move struct {
		Way   geom.Vec3
		Turn  float64
		Throw bool
	}
	thrown struct {
		By     ecs.Entity
		Number int32
	}
)

func (thrown) Audience() game.Audience { return game.Everyone() }

// speed is in units a second.
const speed = 10

// maxTurn is the most that a step takes without a panic.
const maxTurn = 1000

// Plugin returns what the clients share with the server.
func Plugin() *game.Plugin {
	p := game.NewPlugin("rink", "1.0.0")
	game.Load(p, transform.Module(), spatial.Module(spatial.History(400*time.Millisecond)))
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated(), game.Quantized("Position", 0.01))
	game.DefineComponent[Skater](p, "Skater", game.Checkpointed(), game.Replicated())
	game.DefineComponent[Puck](p, "Puck", game.Checkpointed(), game.Replicated())
	game.DefineComponent[Hat](p, "Hat", game.Replicated())
	game.DefineComponent[Post](p, "Post", game.Replicated())
	game.DefineEvent[thrown](p, "Thrown")
	game.DefineInput[move](p, "Move")
	game.Control(p, skate, game.Predicts[transform.Local](), game.Predicts[Skater]())
	game.Simulate[Puck](p, slide, game.Predicts[transform.Local](), game.Predicts[Puck]())
	return p
}

func skate(s *game.Step, e ecs.Entity, in move) {
	if in == (move{}) {
		return
	}
	pose, _ := game.Get[transform.Local](s, e)
	skater, _ := game.Get[Skater](s, e)
	pose.Rotation = pose.Rotation.Mul(geom.AxisAngle(geom.Vec3{X: 0.1, Z: 1}, in.Turn)).Normalize()
	pose.Position = pose.Position.Add(in.Way.Scale(speed * s.Delta().Seconds()))
	ahead := pose.Rotation.Rotate(geom.Vec3{X: 1})

	var buffer [8]spatial.Hit
	for _, post := range s.Space().Within(buffer[:0], pose.Position, 0.5, spatial.With[Post]()) {
		pose.Position = pose.Position.Add(pose.Position.Sub(post.Point).Normalize().Scale(0.5 - post.Distance))
	}
	for _, post := range s.Space().Nearest(buffer[:0], pose.Position, 20, 3, spatial.With[Post]()) {
		skater.Sensed += post.Distance
	}
	if hit, ok := s.SpaceAsSeen().Ray(pose.Position, ahead, 20, spatial.With[Post]()); ok {
		skater.Sensed += hit.Normal.Cross(ahead).Length() + hit.Point.Heading()
	}

	if in.Throw {
		skater.Throws++
		s.Emit(thrown{By: e, Number: skater.Throws})
		s.Spawn(Puck{Velocity: ahead.Scale(speed), Ticks: 3600}, transform.Local{Position: pose.Position})
	}
	game.Set(s, e, pose)
	game.Set(s, e, skater)
	if in.Turn > maxTurn {
		panic("the skater is dizzy")
	}
}

func slide(s *game.Step, e ecs.Entity) {
	pose, _ := game.Get[transform.Local](s, e)
	puck, _ := game.Get[Puck](s, e)
	if puck.Ticks == 0 {
		s.Destroy(e)
		return
	}
	puck.Ticks--
	pose.Position = pose.Position.Add(puck.Velocity.Scale(s.Delta().Seconds()))
	game.Set(s, e, pose)
	game.Set(s, e, puck)
}
