package physics_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/physics"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

// balanced checks that Box2D has a body for each Body, a joint for each edge between
// two of them, and nothing else.
func (s *sim) balanced() {
	s.t.Helper()
	bodies, joints := 0, 0
	for e := range ecs.NewQuery(s.World, ecs.With[physics.Body]()).All() {
		bodies++
		for _, target := range s.joints.Targets(e) {
			if s.bodies.Has(target) {
				joints++
			}
		}
	}
	s.holds(bodies, joints)
}

func (s *sim) meddle(r *rand.Rand) {
	all := slices.Collect(ecs.NewQuery(s.World).All())
	if len(all) < 4 {
		_, err := physics.SpawnCar(s.World, r.Float64()*8, 3)
		s.must(err)
		return
	}
	a, b := all[r.IntN(len(all))], all[r.IntN(len(all))]
	switch r.IntN(10) {
	case 0:
		s.must(s.Destroy(a))
	case 1:
		s.must(s.bodies.Remove(a))
	case 2:
		s.must(s.bodies.Set(a, s.ball()))
	case 3:
		if body, ok := s.bodies.Get(b); ok {
			s.must(s.bodies.Set(a, body))
		}
	case 4:
		s.must(s.joints.RemoveAll(a))
	case 5, 6, 7:
		if a != b {
			s.join(a, b, []physics.JointDef{{}, {Kind: physics.Weld}, {Kind: physics.Rod, Length: 2}}[r.IntN(3)])
		}
	case 8:
		s.Spawn(transform.At(r.Float64()*8, 2, 0), s.ball())
	case 9:
		if body := s.bodies.Mut(a); body != nil {
			*body = s.ball()
		}
	}
}

func TestNoOrderOfChangesLeaks(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			worlds := []*sim{newRoad(t), newRoad(t)}
			for range 150 {
				i := r.IntN(2)
				s, other := worlds[i], worlds[1-i]
				all := slices.Collect(ecs.NewQuery(s.World).All())
				var err error
				switch n := r.IntN(40); {
				case n == 0:
					err = s.Clear()
				case n < 4 && len(all) > 0:
					_, err = snapshot.Move(s.World, other.World, []ecs.Entity{all[r.IntN(len(all))]})
				case n < 7 && len(all) > 0:
					_, err = snapshot.Clone(s.World, []ecs.Entity{all[r.IntN(len(all))]})
				case n < 14:
					s.Defer(func() { s.meddle(r); s.meddle(r); s.meddle(r) })
					// A queued joint whose target died before it is refused, as any edge is.
					s.reported = slices.DeleteFunc(s.reported, func(err error) bool {
						var failed *ecs.Error
						return errors.As(err, &failed) && failed.Component == s.joints.Name() && errors.Is(err, ecs.ErrDead)
					})
				default:
					s.meddle(r)
				}
				s.must(err)
				s.balanced()
				s.run(1)
				s.inStep(slices.Collect(ecs.NewQuery(s.World, ecs.With[physics.Body]()).All())...)
			}
			for _, s := range worlds {
				s.must(s.Clear())
				s.holds(0, 0)
			}
		})
	}
}

func TestJointWaitsForItsBodies(t *testing.T) {
	s := newSim(t, -10)
	hook, weight := s.Spawn(transform.At(0, 5, 0)), s.Spawn(transform.At(0, 3, 0), s.ball())
	s.join(weight, hook, physics.JointDef{Kind: physics.Rod, Length: 2})
	s.holds(1, 0)
	s.must(s.bodies.Set(hook, s.newBody(physics.BodyDef{Shapes: []physics.Shape{{Radius: 0.1}}})))
	s.run(60)
	s.near("the height of the hanging weight", s.state(weight).Position.Y, 3, 0.01)
	s.must(s.bodies.Remove(hook))
	s.run(60)
	s.near("the height of the dropped weight", s.state(weight).Position.Y, -2, 0.1)
	s.holds(1, 0)
}
