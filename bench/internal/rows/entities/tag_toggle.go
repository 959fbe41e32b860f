package entities

import (
	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
)

type stunned struct{}

// ToggleCount is how many entities get the tag and lose it in a round.
func ToggleCount(size int) int { return size / 10 }

// toggling times setting and then clearing a tag on another random tenth of ids in each round.
func toggling[ID any](ids []ID, set, unset func([]ID), has func(ID) bool) trial.Round {
	r := input.SeedChanges
	chosen := make([]ID, ToggleCount(len(ids)))
	return func(s *trial.Sample) {
		for n, i := range r.Pick(len(chosen), len(ids)) {
			chosen[n] = ids[i]
		}
		for _, change := range []func([]ID){set, unset} {
			s.Time(func() { change(chosen) })
			for i, id := range ids {
				if has(id) {
					s.Sum.AddCount(i)
				}
			}
		}
	}
}

// TagToggle toggles a sparse tag on entities of ten components.
func TagToggle(size int) trial.Round {
	p := NewPopulation(size)
	w := FilledWorld(wideFiller(size), p)
	tag := ecs.Of[stunned](w.World, ecs.Sparse())
	set := func(ids []ecs.Entity) { must.Do(stunEach(tag, ids)) }
	unset := func(ids []ecs.Entity) { must.Do(wakeEach(tag, ids)) }
	return toggling(p.IDs, set, unset, tag.Has)
}

//go:noinline
func stunEach(tag ecs.Component[stunned], ids []ecs.Entity) error {
	for _, e := range ids {
		if err := tag.Set(e, stunned{}); err != nil {
			return err
		}
	}
	return nil
}

//go:noinline
func wakeEach(tag ecs.Component[stunned], ids []ecs.Entity) error {
	for _, e := range ids {
		if err := tag.Remove(e); err != nil {
			return err
		}
	}
	return nil
}

// TagToggleSparseSet is the baseline of [TagToggle]. It does not check that an entity is alive.
func TagToggleSparseSet(size int) trial.Round {
	ids := make([]uint32, size)
	for i := range ids {
		ids[i] = uint32(i)
	}
	set := &sparseSet{places: make([]uint32, size)}
	return toggling(ids, set.addEach, set.removeEach, func(id uint32) bool { return set.places[id] != 0 })
}

type sparseSet struct {
	members []uint32
	places  []uint32 // for each id, one more than its index in members, or zero
}

//go:noinline
func (s *sparseSet) addEach(ids []uint32) {
	for _, id := range ids {
		if s.places[id] == 0 {
			s.members = append(s.members, id)
			s.places[id] = uint32(len(s.members))
		}
	}
}

//go:noinline
func (s *sparseSet) removeEach(ids []uint32) {
	for _, id := range ids {
		place := s.places[id]
		if place == 0 {
			continue
		}
		last := s.members[len(s.members)-1]
		s.members[place-1] = last
		s.members = s.members[:len(s.members)-1]
		s.places[last] = place
		s.places[id] = 0
	}
}
