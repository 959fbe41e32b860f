package physics_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/physics"
	"github.com/orrery/orrery/transform"
)

func TestBadDescriptionsAreRefusedByName(t *testing.T) {
	body := func(def physics.BodyDef) error { _, err := physics.NewBody(def); return err }
	shape := func(s physics.Shape) error { return body(physics.BodyDef{Shapes: []physics.Shape{s}}) }
	joint := func(def physics.JointDef) error { _, err := physics.NewJoint(def); return err }
	clockwise := physics.Rectangle(1, 1)
	slices.Reverse(clockwise)
	for want, err := range map[string]error{
		"BodyKind":         body(physics.BodyDef{Kind: 9}),
		"Spin is NaN":      body(physics.BodyDef{Kind: physics.Dynamic, Spin: math.NaN()}),
		"static":           body(physics.BodyDef{Spin: 1}),
		"Drag":             body(physics.BodyDef{Drag: -1}),
		"shape 0":          shape(physics.Shape{}),
		"Density":          shape(physics.Shape{Radius: 1, Density: -1}),
		"number of Points": shape(physics.Shape{Points: make([]physics.Vec2, 9)}),
		"convex":           shape(physics.Shape{Points: make([]physics.Vec2, 3)}),
		"anticlockwise":    shape(physics.Shape{Points: clockwise}),
		"also a Radius":    shape(physics.Shape{Points: physics.Rectangle(1, 1), Radius: 1}),
		"JointKind":        joint(physics.JointDef{Kind: 9}),
		"Axis":             joint(physics.JointDef{Kind: physics.Wheel}),
		"Length":           joint(physics.JointDef{Kind: physics.Rod}),
		"MaxAngle":         joint(physics.JointDef{MinAngle: 1}),
		"has a Motor":      joint(physics.JointDef{Kind: physics.Weld, Motor: physics.Motor{Torque: 1}}),
		"Motor.Torque":     new(physics.Joint).SetMotor(physics.Motor{Torque: -1}),
	} {
		if !errors.Is(err, ecs.ErrValue) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrValue with %q", err, want)
		}
	}
}

func (s *sim) takeReport(want string) {
	s.t.Helper()
	if len(s.reported) != 1 || !strings.Contains(s.reported[0].Error(), want) {
		s.t.Fatalf("reported %v, want one error with %q", s.reported, want)
	}
	s.reported = nil
}

func TestBadPoseIsReportedAndTheRestMoves(t *testing.T) {
	s := newSim(t, -10)
	bad, good := s.Spawn(transform.At(math.NaN(), 0, 0), s.ball()), s.Spawn(transform.At(5, 0, 0), s.ball())
	s.run(1)
	s.takeReport("ignores its pose")
	s.near("the speed of the other body", s.state(good).Def.Velocity.Y, -10.0/60, 1e-6)
	s.must(ecs.Of[transform.Local](s.World).Set(bad, transform.At(-5, 0, 0)))
	s.run(1)
	s.inStep(bad, good)
}

func TestJointToItselfIsReported(t *testing.T) {
	s := newSim(t, 0)
	e := s.Spawn(s.ball())
	s.must(s.joints.Add(e, e))
	s.takeReport("to itself")
	s.holds(1, 0)
}
