package physics_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/physics"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

func (s *sim) unchanged(e ecs.Entity, want physics.BodyState) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.state(e)); diff != "" {
		s.t.Fatalf("the body of %v differs:\n%s", e, diff)
	}
}

func TestCarCrossesAtSpeed(t *testing.T) {
	from, to, control := newRoad(t), newRoad(t), newRoad(t)
	car, twin := from.movingCar(), control.movingCar()
	old := from.body(car[0])
	if wheel := from.state(car[1]); math.Abs(wheel.Angle) < 2*math.Pi || wheel.Def.Velocity.X < 4 {
		t.Fatalf("the car is not under way: %+v", wheel)
	}
	moved, err := snapshot.Move(from.World, to.World, car[:1], snapshot.RefuseExternal())
	to.must(err)
	for i, e := range car {
		to.unchanged(moved.Entity(e), control.state(twin[i]))
	}
	if err := old.Push(physics.Vec2{X: 1}); !errors.Is(err, physics.ErrNotLive) {
		t.Errorf("pushing the old body gave %v", err)
	}
	from.holds(1, 0)
	to.holds(4, 2)
	to.run(120)
	control.run(120)
	for i, e := range car {
		got, want := to.state(moved.Entity(e)), control.state(twin[i])
		to.near("x", got.Position.X, want.Position.X, 0.02)
		to.near("y", got.Position.Y, want.Position.Y, 0.02)
		to.inStep(moved.Entity(e))
	}
}

func TestLopsidedSpinnerKeepsItsVelocity(t *testing.T) {
	from, to := newSim(t, 0), newSim(t, 0)
	def := physics.BodyDef{
		Kind: physics.Dynamic, Velocity: physics.Vec2{X: 1, Y: 2}, Spin: 7,
		Shapes: []physics.Shape{{Center: physics.Vec2{X: 3}, Radius: 1, Density: 1}, {Points: physics.Rectangle(1, 2), Density: 2}},
	}
	e := from.Spawn(transform.At(0, 0, 0), from.newBody(def))
	from.run(100)
	moved, err := snapshot.Move(from.World, to.World, []ecs.Entity{e})
	to.must(err)
	to.run(10)
	if diff := cmp.Diff(def, to.state(moved.Entity(e)).Def); diff != "" {
		t.Error(diff)
	}
}

func TestFailedMoveLeaksNothing(t *testing.T) {
	type cargo struct{ Mass int }
	refuse := errors.New("refused")
	panicAt := func(n int) func() {
		return func() {
			if n--; n == 0 {
				panic(refuse)
			}
		}
	}
	faults := map[string]func(from, to *sim){
		"unknown type":     func(from, _ *sim) { from.must(ecs.Of[int](from.World).Set(keyed(from), 1)) },
		"key in use":       func(_, to *sim) { to.must(to.SetKey(to.Spawn(), "car")) },
		"joints forbidden": func(_, to *sim) { snapshot.SetPolicy[physics.Joint](to.World, snapshot.Never) },
		"later materializer": func(from, _ *sim) {
			snapshot.SetPolicy[cargo](from.World, snapshot.Custom[cargo, int]{
				Capture:     func(snapshot.Site, *cargo) (int, error) { return 0, nil },
				Materialize: func(snapshot.Site, int) (cargo, error) { return cargo{}, refuse },
			})
		},
		"another type's hook": func(_, to *sim) {
			ecs.Of[cargo](to.World).OnAdd(func(ecs.Entity, *cargo) { panic(refuse) })
		},
	}
	for n := 1; n <= 3; n++ {
		faults[fmt.Sprint("body hook ", n)] = func(_, to *sim) {
			fail := panicAt(n)
			to.bodies.OnAdd(func(e ecs.Entity, _ *physics.Body) { to.body(e); fail() })
		}
	}
	for n := 1; n <= 2; n++ {
		faults[fmt.Sprint("joint hook ", n)] = func(_, to *sim) {
			fail := panicAt(n)
			to.joints.OnAdd(func(_, _ ecs.Entity, _ *physics.Joint) { fail() })
		}
	}
	for name, inject := range faults {
		t.Run(name, func(t *testing.T) {
			from, to, control := newRoad(t), newRoad(t), newRoad(t)
			car, twin := from.movingCar(), control.movingCar()
			from.must(from.SetKey(car[0], "car"))
			from.must(ecs.Of[cargo](from.World).Set(car[2], cargo{1}))
			ecs.Of[cargo](to.World)
			inject(from, to)
			held, entities := from.body(car[0]), to.Len()
			if _, err := snapshot.Move(from.World, to.World, car[:1]); err == nil {
				t.Fatal("the move succeeded")
			}
			if !held.Live() || to.Len() != entities {
				t.Fatalf("source body live: %v; the destination has %d entities, want %d", held.Live(), to.Len(), entities)
			}
			to.holds(1, 0)
			from.run(30)
			control.run(30)
			for i, e := range car {
				from.unchanged(e, control.state(twin[i]))
			}
			from.holds(4, 2)
		})
	}
}

func keyed(s *sim) ecs.Entity {
	e, _ := s.Lookup("car")
	return e
}

func TestCloneHasItsOwnBodies(t *testing.T) {
	s := newRoad(t)
	car := s.movingCar()
	cloned, err := snapshot.Clone(s.World, car[:1])
	s.must(err)
	twin, before := cloned.Entity(car[0]), s.state(car[0])
	s.unchanged(twin, before)
	s.must(s.body(twin).SetVelocity(physics.Vec2{X: 4}, 0))
	s.unchanged(car[0], before)
	ecs.Of[transform.Local](s.World).Mut(twin).Position.X += 100
	s.holds(7, 4)
	s.near("the distance to the copy's wheel", s.state(cloned.Entity(car[1])).Position.X-s.state(car[1]).Position.X, 100, 1e-9)
	s.must(s.Destroy(car[0]))
	s.run(120)
	s.near("the copy's speed", s.state(twin).Def.Velocity.X, 5, 0.05)
	s.holds(4, 2)
}

func TestPrefabOutlivesItsWorld(t *testing.T) {
	from, to := newRoad(t), newRoad(t)
	car := from.movingCar()
	want := from.state(car[0])
	prefab, err := snapshot.Capture(from.World, car[:1])
	from.must(err)
	from.must(from.Clear())
	for n := 1; n <= 4; n++ {
		for s, roads := range map[*sim]int{from: 0, to: 1} {
			restored, err := prefab.Restore(s.World)
			s.must(err)
			s.unchanged(restored.Roots()[0], want)
			s.run(5)
			s.holds(roads+3*n, 2*n)
		}
	}
	schedule.Of(to.World).Add("spawn").Run(func(schedule.Tick) {
		_, err := prefab.QueueRestore(to.World)
		to.must(err)
	})
	to.holds(16, 10)
	if _, err := prefab.Restore(ecs.NewWorld()); !errors.Is(err, ecs.ErrUnknown) {
		t.Errorf("a world without physics gave %v", err)
	}
}

func TestWheelLeavesItsJointBehind(t *testing.T) {
	from, to := newRoad(t), newRoad(t)
	car := from.movingCar()
	want := from.state(car[1])
	if _, err := snapshot.Move(from.World, to.World, car[1:2], snapshot.RefuseExternal()); !errors.Is(err, snapshot.ErrExternal) {
		t.Fatalf("got %v, want ErrExternal", err)
	}
	moved, err := snapshot.Move(from.World, to.World, car[1:2])
	to.must(err)
	from.holds(3, 1)
	to.holds(2, 0)
	to.near("x", to.state(moved.Roots()[0]).Position.X, want.Position.X, 1e-9)
	to.inStep(moved.Roots()...)
}

func TestTransferKeepsTheCarWhole(t *testing.T) {
	from, to := newRoad(t), newRoad(t)
	car := from.movingCar()
	_, err := snapshot.Transfer(from.World, to.World, car)
	to.must(err)
	for _, e := range car {
		to.unchanged(e, from.state(e))
	}
	from.must(from.Clear())
	from.holds(0, 0)
	to.holds(4, 2)
}

func TestCapturedFormsArePlainData(t *testing.T) {
	s := newRoad(t)
	car := s.movingCar()
	type forms struct {
		Body  physics.BodyState
		Joint physics.JointDef
	}
	joint, _ := s.joints.Get(car[1], car[0])
	want := forms{s.state(car[0]), joint.Def()}
	text, err := json.Marshal(want)
	s.must(err)
	var got forms
	s.must(json.Unmarshal(text, &got))
	if diff := cmp.Diff(want, got); diff != "" { // Diff also refuses an unexported field
		t.Error(diff)
	}
}
