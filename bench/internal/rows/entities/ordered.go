package entities

import (
	"cmp"
	"math"
	"slices"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
)

// drift is the share of its velocity by which an entity's X changes in a round. Among 100,000
// entities, that takes it past about 25 others.
const drift = 1.0 / 1024

// visit folds a position into a hash that depends on the order of the visits.
func visit(hash uint64, p *input.Position) uint64 { return 31*hash + math.Float64bits(p.Y) }

// Ordered lets every X drift, and then loops in the order of X. Both steps are timed, since
// the first is where changes are noticed.
func Ordered(size int) trial.Round {
	w := FilledWorld(SpawnEach, NewPopulation(size))
	moving := readVelocity(w)
	byX := ecs.OrderBy(func(a, b *input.Position) int { return cmp.Compare(a.X, b.X) })
	ordered := ecs.NewQuery1[input.Position](w.World, ecs.ReadOnly[input.Position](), byX)
	visitOrdered(ordered)
	return func(s *trial.Sample) {
		s.Time(func() {
			driftRows(moving)
			s.Sum.Add(visitOrdered(ordered))
		})
	}
}

//go:noinline
func driftRows(q *motionQuery) {
	for _, row := range q.All() {
		p, v := row.Get()
		p.X += float64(v.X * drift)
	}
}

//go:noinline
func visitOrdered(q *ecs.Query1[input.Position]) (hash uint64) {
	for _, row := range q.All() {
		hash = visit(hash, row.Get())
	}
	return hash
}

// OrderedByHand is the baseline of [Ordered].
func OrderedByHand(size int) trial.Round {
	m := input.NewMotion(size)
	list := &sortedList{order: make([]keyed, size)}
	for i := range list.order {
		list.order[i] = keyed{math.NaN(), int32(i)} // differs from every key
	}
	list.visitInOrder(m.Positions)
	return func(s *trial.Sample) {
		s.Time(func() {
			driftSlices(m.Positions, m.Velocities)
			s.Sum.Add(list.visitInOrder(m.Positions))
		})
	}
}

//go:noinline
func driftSlices(positions []input.Position, velocities []input.Velocity) {
	velocities = velocities[:len(positions)]
	for i := range positions {
		positions[i].X += float64(velocities[i].X * drift)
	}
}

// keyed is an index with a copy of its key, so that a comparison looks nothing up.
type keyed struct {
	key   float64
	index int32
}

// A sortedList keeps indexes in the order of X.
type sortedList struct {
	order         []keyed
	kept, changed []keyed // scratch
}

// visitInOrder sorts the entries whose keys have changed, merges them with the rest, and loops.
//
//go:noinline
func (l *sortedList) visitInOrder(positions []input.Position) (hash uint64) {
	kept, changed := l.kept[:0], l.changed[:0]
	for _, entry := range l.order {
		if key := positions[entry.index].X; key == entry.key {
			kept = append(kept, entry)
		} else {
			changed = append(changed, keyed{key, entry.index})
		}
	}
	l.kept, l.changed = kept, changed
	slices.SortFunc(changed, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })

	order := l.order[:0]
	for len(kept) > 0 && len(changed) > 0 {
		if changed[0].key < kept[0].key {
			order = append(order, changed[0])
			changed = changed[1:]
		} else {
			order = append(order, kept[0])
			kept = kept[1:]
		}
	}
	l.order = append(append(order, kept...), changed...)

	for _, entry := range l.order {
		hash = visit(hash, &positions[entry.index])
	}
	return hash
}
