package physics_test

import (
	"math"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/physics"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

func TestPosesFollowBodies(t *testing.T) {
	s := newRoad(t)
	car := s.movingCar()
	resting := s.Spawn(transform.At(-20, 0.5, 7), s.ball())
	ecs.Of[transform.Local](s.World).Mut(resting).Scale = geom.Vec3{X: 2, Y: 3, Z: 1}
	s.must(transform.Of(s.World).Attach(resting, car[1], transform.KeepWorld))
	for range 120 {
		s.run(1)
		s.inStep(append(car, resting)...)
	}
	pose, err := transform.Of(s.World).Pose(resting)
	s.must(err)
	s.near("x of a body at rest, attached to a wheel", pose[0][3], -20, 1e-6)
	s.near("its height", pose[2][3], 7, 1e-9)
	s.near("its scale", pose[1][1], 3, 1e-6)
}

func TestBodyAtRestIsQuietUntilItsFloorMoves(t *testing.T) {
	s := newSim(t, -10)
	road, err := physics.SpawnRoad(s.World)
	s.must(err)
	ball := s.Spawn(transform.At(0, 1, 0), s.ball())
	s.run(120)
	locals := ecs.Of[transform.Local](s.World)
	watcher := locals.Watch()
	watcher.Drain(nil)
	s.run(5)
	if changed := watcher.Drain(nil); len(changed) != 0 {
		t.Errorf("%v changed", changed)
	}
	locals.Mut(road).Position.Y -= 3
	s.run(120)
	s.near("y", s.state(ball).Position.Y, -2.5, 0.02)
}

func TestPushFollowsMass(t *testing.T) {
	s := newSim(t, 0)
	e := s.Spawn(s.ball())
	s.must(s.body(e).Push(physics.Vec2{X: math.Pi}))
	s.run(60)
	s.near("x", s.state(e).Position.X, 4, 1e-6)
	s.inStep(e)
}

func TestJointsHoldAnArm(t *testing.T) {
	end := physics.Vec2{X: -2}
	for name, c := range map[string]struct {
		def   physics.JointDef
		angle float64
	}{
		"weld":  {physics.JointDef{Kind: physics.Weld, SourceAnchor: end, Angle: 0.3}, 0.3},
		"limit": {physics.JointDef{SourceAnchor: end, MinAngle: -0.5, MaxAngle: 1}, -0.5},
		"motor": {physics.JointDef{SourceAnchor: end, MaxAngle: 1, Motor: physics.Motor{Speed: 2, Torque: 100}}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSim(t, -10)
			wall, arm := s.Spawn(transform.At(0, 0, 0), physics.Body{}), s.Spawn(transform.At(2, 0, 0), s.ball())
			s.join(arm, wall, physics.JointDef{Kind: physics.Rod, Length: 9})
			s.join(arm, wall, c.def)
			s.run(180)
			s.near("the angle", s.state(arm).Angle, c.angle, 0.05)
			s.near("y", s.state(arm).Position.Y, 2*math.Sin(c.angle), 0.1)
		})
	}
}

func TestMotorCanBeReversed(t *testing.T) {
	s := newRoad(t)
	car := s.movingCar()
	for _, wheel := range car[1:] {
		s.must(s.joints.Mut(wheel, car[0]).SetMotor(physics.Motor{Speed: 5, Torque: 3}))
	}
	s.run(240)
	s.near("the speed", s.state(car[0]).Def.Velocity.X, -2, 0.05)
}
