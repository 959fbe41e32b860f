package physics_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/physics"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

// Under -race this fails without the lock around Box2D's step. It lands cars on a road,
// to reach the time-of-impact code, and destroys them in contact, outside the lock.
func TestWorldsRunOnSeparateGoroutines(t *testing.T) {
	workshop := newSim(t, 0)
	car, err := physics.SpawnCar(workshop.World, 0, 5)
	workshop.must(err)
	prefab, err := snapshot.Capture(workshop.World, []ecs.Entity{car})
	workshop.must(err)

	drive := func(s *sim) (end physics.Vec2, err error) {
		for range 3 {
			restored, err := prefab.Restore(s.World)
			if err != nil {
				return end, err
			}
			body, _ := s.bodies.Get(restored.Roots()[0])
			err = body.Push(physics.Vec2{Y: 10})
			for range 60 {
				err = errors.Join(err, schedule.Of(s.World).Step(time.Second/60))
			}
			end = body.State().Position
			if err = errors.Join(err, s.Destroy(restored.Roots()[0])); err != nil {
				return end, err
			}
		}
		return end, nil
	}
	var (
		group sync.WaitGroup
		ends  [6]physics.Vec2
		errs  [6]error
	)
	for i := range ends {
		s := newRoad(t)
		group.Go(func() { ends[i], errs[i] = drive(s) })
	}
	group.Wait()
	alone, err := drive(newRoad(t))
	workshop.must(errors.Join(err, errors.Join(errs[:]...)))
	for i, end := range ends {
		if end != alone || end.X <= 0 {
			t.Errorf("car %d ended at %v, and one that ran alone at %v", i, end, alone)
		}
	}
}
