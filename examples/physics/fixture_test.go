package physics_test

import (
	"math"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/physics"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// sim is a world with physics. What reaches its error handler fails the test, unless
// the test takes it from reported.
type sim struct {
	*ecs.World
	t        *testing.T
	bodies   ecs.Component[physics.Body]
	joints   ecs.Relation[physics.Joint]
	reported []error
}

func newSim(t *testing.T, gravity float64, options ...ecs.WorldOption) *sim {
	s := &sim{t: t}
	s.World = ecs.NewWorld(append(options, ecs.OnError(func(err error) { s.reported = append(s.reported, err) }))...)
	schedule.Of(s.World).Load(physics.Module(physics.Vec2{Y: gravity}))
	s.bodies, s.joints = ecs.Of[physics.Body](s.World), ecs.RelationOf[physics.Joint](s.World)
	t.Cleanup(func() {
		for _, err := range s.reported {
			t.Error("reported:", err)
		}
	})
	return s
}

func newRoad(t *testing.T, options ...ecs.WorldOption) *sim {
	s := newSim(t, -10, options...)
	_, err := physics.SpawnRoad(s.World)
	s.must(err)
	return s
}

func (s *sim) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *sim) run(ticks int) {
	s.t.Helper()
	for range ticks {
		s.must(schedule.Of(s.World).Step(time.Second / 60))
	}
}

// movingCar returns the chassis and wheels of a car that is up to speed.
func (s *sim) movingCar() []ecs.Entity {
	car, err := physics.SpawnCar(s.World, 0, 5)
	s.must(err)
	s.run(120)
	wheels, err := s.Children(car)
	s.must(err)
	return append([]ecs.Entity{car}, wheels...)
}

func (s *sim) newBody(def physics.BodyDef) physics.Body {
	s.t.Helper()
	body, err := physics.NewBody(def)
	s.must(err)
	return body
}

func (s *sim) ball() physics.Body {
	return s.newBody(physics.BodyDef{Kind: physics.Dynamic, Shapes: []physics.Shape{{Radius: 0.5, Density: 1}}})
}

func (s *sim) join(source, target ecs.Entity, def physics.JointDef) {
	s.t.Helper()
	joint, err := physics.NewJoint(def)
	s.must(err)
	s.must(s.joints.Set(source, target, joint))
}

func (s *sim) body(e ecs.Entity) physics.Body {
	s.t.Helper()
	body, _ := s.bodies.Get(e)
	if !body.Live() {
		s.t.Fatalf("%v has no live body", e)
	}
	return body
}

func (s *sim) state(e ecs.Entity) physics.BodyState { s.t.Helper(); return s.body(e).State() }

// holds checks Box2D's own counts, for bodies of one shape each.
func (s *sim) holds(bodies, joints int) {
	s.t.Helper()
	s.must(schedule.Of(s.World).Step(0))
	got, ok := ecs.ResourceOf[physics.Census](s.World).Get()
	if want := (physics.Census{Bodies: bodies, Shapes: bodies, Joints: joints}); !ok || got != want {
		s.t.Fatalf("Box2D holds %+v, want %+v", got, want)
	}
}

func (s *sim) near(what string, got, want, tolerance float64) {
	s.t.Helper()
	if ok := math.Abs(got-want) <= tolerance; !ok {
		s.t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// inStep checks that the entities' propagated poses are those of their bodies.
func (s *sim) inStep(entities ...ecs.Entity) {
	s.t.Helper()
	for _, e := range entities {
		pose, _ := ecs.Of[transform.WorldPose](s.World).Get(e)
		state := s.state(e)
		s.near("x", pose.Translation().X, state.Position.X, 1e-8)
		s.near("y", pose.Translation().Y, state.Position.Y, 1e-8)
		heading := math.Atan2(pose.Affine[1][0], pose.Affine[0][0])
		s.near("the turn between pose and body", math.Remainder(heading-state.Angle, 2*math.Pi), 0, 1e-8)
	}
}
