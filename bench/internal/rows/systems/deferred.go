// Package systems has the rows that run a schedule.
package systems

import (
	"errors"
	"time"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/entities"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

// A Change is one structural change, made to each entity in turn.
type Change struct {
	prepare entities.Filler // fills an empty world with what the change needs
	apply   entities.Filler
}

// The cases of the deferred row.
var (
	Spawn   = Change{func(*entities.World, entities.Population) error { return nil }, spawnEach}
	Add     = Change{spawnWithoutVelocity, addEach}
	Remove  = Change{spawnEach, removeEach}
	Destroy = Change{spawnEach, destroyEach}
)

// InSystem times a tick whose one system makes the changes, so that they are queued and then applied.
func (c Change) InSystem(size int) trial.Round {
	return c.timed(size, func(w *entities.World, p entities.Population) func() error {
		var failure error
		s := schedule.Of(w.World)
		s.Add("change").Run(func(schedule.Tick) { failure = c.apply(w, p) })
		return func() error {
			err := s.Step(tickLength)
			return errors.Join(err, failure)
		}
	})
}

// Outside is the baseline: the same calls where they take effect at once.
func (c Change) Outside(size int) trial.Round {
	return c.timed(size, func(w *entities.World, p entities.Population) func() error {
		return func() error { return c.apply(w, p) }
	})
}

const tickLength = time.Second / 60

// timed makes the changes twice in a new world, and times the second, when tables and queue have grown.
func (c Change) timed(size int, bind func(*entities.World, entities.Population) func() error) trial.Round {
	p := entities.NewPopulation(size)
	return func(s *trial.Sample) {
		var change func() error
		w := entities.WarmWorld(func(w *entities.World, p entities.Population) error {
			change = bind(w, p)
			must.Do(c.prepare(w, p))
			return change()
		}, p)
		must.Do(c.prepare(w, p))
		s.Time(func() { must.Do(change()) })
		w.SumEntities(&s.Sum, p.IDs)
	}
}

//go:noinline
func spawnEach(w *entities.World, p entities.Population) error {
	spawner := ecs.NewSpawner2[input.Position, input.Velocity](w.World)
	for i := range p.IDs {
		e, err := spawner.Spawn(p.Positions[i], p.Velocities[i])
		if err != nil {
			return err
		}
		p.IDs[i] = e
	}
	return nil
}

func spawnWithoutVelocity(w *entities.World, p entities.Population) error {
	return w.SpawnBatch(p.IDs, p.Positions)
}

//go:noinline
func addEach(w *entities.World, p entities.Population) error {
	for i, e := range p.IDs {
		if err := w.Velocities.Set(e, p.Velocities[i]); err != nil {
			return err
		}
	}
	return nil
}

//go:noinline
func removeEach(w *entities.World, p entities.Population) error {
	for _, e := range p.IDs {
		if err := w.Velocities.Remove(e); err != nil {
			return err
		}
	}
	return nil
}

//go:noinline
func destroyEach(w *entities.World, p entities.Population) error {
	for _, e := range p.IDs {
		if err := w.Destroy(e); err != nil {
			return err
		}
	}
	return nil
}
