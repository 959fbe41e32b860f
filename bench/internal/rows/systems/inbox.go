package systems

import (
	"fmt"
	"math"
	"runtime"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/entities"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

const inboxSystems = 8

// churnCount is how many entities a tick destroys. It spawns as many, and changes as many others.
func churnCount(size int) int { return size / 20 }

// InboxChanges is how many spawns, changes and destroys a round has. Every system hears of each.
func InboxChanges(size int) int { return 3 * churnCount(size) }

// A tally is what one system has heard. It does not depend on the order of the calls.
type tally struct{ entered, updated, exited uint64 }

func weigh(p *input.Position) uint64 { return math.Float64bits(p.X) }

// A churn is one tick's changes, to entities that are known by their places in a list.
type churn struct {
	replaced []int // each is destroyed, and a new one takes its place
	changed  []int
	born     input.Motion // the values of the new ones
}

// churning times a tick with another churn in each round.
func churning(size int, tallies *[inboxSystems]tally, tick func(churn)) trial.Round {
	r, count := input.SeedChanges, churnCount(size)
	born := input.NewMotion(count)
	return func(s *trial.Sample) {
		picked := r.Pick(2*count, size)
		*tallies = [inboxSystems]tally{}
		s.Time(func() { tick(churn{picked[:count], picked[count:], born}) })
		for _, t := range tallies {
			s.Sum.Add(t.entered)
			s.Sum.Add(t.updated)
			s.Sum.Add(t.exited)
		}
	}
}

// Inbox times the changes, and the tick in which the systems hear of them.
func Inbox(size int) trial.Round {
	p := entities.NewPopulation(size)
	w := entities.FilledWorld(spawnEach, p)
	spawner := ecs.NewSpawner2[input.Position, input.Velocity](w.World)
	s := schedule.Of(w.World)
	var tallies [inboxSystems]tally
	for n := range tallies {
		t := &tallies[n]
		q := ecs.NewQuery1[input.Position](w.World, ecs.ReadOnly[input.Position]())
		members := schedule.Match(s.Add(fmt.Sprint("listener", n)), q)
		members.Enter(func(_ ecs.Entity, row ecs.Row1[input.Position]) { t.entered += weigh(row.Get()) })
		members.Exit(func(_ ecs.Entity, row ecs.Row1[input.Position]) { t.exited += weigh(row.Get()) })
		schedule.OnUpdate[input.Position](members, func(_ ecs.Entity, row ecs.Row1[input.Position]) { t.updated += weigh(row.Get()) })
	}
	must.Do(s.Step(tickLength))
	runtime.GC()
	return churning(size, &tallies, func(c churn) {
		must.Do(applyChurn(w, spawner, p.IDs, c))
		must.Do(s.Step(tickLength))
	})
}

//go:noinline
func applyChurn(w *entities.World, spawner *ecs.Spawner2[input.Position, input.Velocity], ids []ecs.Entity, c churn) error {
	for _, place := range c.replaced {
		if err := w.Destroy(ids[place]); err != nil {
			return err
		}
	}
	for n, place := range c.replaced {
		e, err := spawner.Spawn(c.born.Positions[n], c.born.Velocities[n])
		if err != nil {
			return err
		}
		ids[place] = e
	}
	for _, place := range c.changed {
		w.Positions.Mut(ids[place]).X++
	}
	return nil
}
