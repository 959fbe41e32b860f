package core

import "slices"

// pendingChange is a structural change that is about to be applied. The zero value
// changes nothing.
type pendingChange struct {
	entity uint32
	// Either the entity gains or loses components,
	via *transition
	// or it loses and gains a target of relation (0 for none),
	relation     *Relation
	lost, gained uint32
	// or the entities that markForDestroy has listed die.
	destroy bool
}

// matcher tests entities against the world as it will be after a change. That
// lets a tracker see who is leaving while their values are still there.
type matcher struct {
	world *World
	pendingChange
	// known remembers results below relations with many targets, where the
	// number of paths can be exponential in the depth of the filter.
	known map[matchKey]bool
}

type matchKey struct {
	filter *Filter
	index  uint32
}

// matches tests the living entity in slot i as the world is.
func (f *Filter) matches(w *World, i uint32) bool {
	m := matcher{world: w}
	return m.matches(f, i, 0)
}

// matchesAfter tests the living entity in slot i as it will be after a transition.
func (f *Filter) matchesAfter(w *World, via *transition, i uint32) bool {
	m := matcher{world: w}
	m.entity, m.via = i, via
	return m.matches(f, i, 0)
}

// matches tests the entity in slot i. forks counts the steps on the way to it
// that could have led elsewhere.
func (m *matcher) matches(f *Filter, i uint32, forks int) bool {
	switch f.Op {
	case FilterAll, FilterAny:
		decisive := f.Op == FilterAny
		for _, part := range f.Parts {
			if m.matches(part, i, forks) == decisive {
				return decisive
			}
		}
		return !decisive
	case FilterNot:
		return !m.matches(f.Parts[0], i, forks)
	case FilterHas:
		if i == m.entity && m.via != nil {
			return m.via.leaves(f.Component, i) || slices.ContainsFunc(f.Component.implementations, func(by *Component) bool { return m.via.leaves(by, i) })
		}
		return f.Component.resolveAt(m.world.index.Slots()[i].Table, i) != nil
	case FilterIs:
		return m.world.index.At(i) == f.Entity
	}
	if forks < 2 {
		return m.related(f, i, forks)
	}
	answer, ok := m.known[matchKey{f, i}]
	if !ok {
		answer = m.related(f, i, forks)
		if m.known == nil {
			m.known = map[matchKey]bool{}
		}
		m.known[matchKey{f, i}] = answer
	}
	return answer
}

func (m *matcher) related(f *Filter, i uint32, forks int) bool {
	r, part := f.Relation, f.Parts[0]
	var lost uint32
	if r == m.relation && i == m.entity {
		lost = m.lost
		if m.gained != 0 && m.matches(part, m.gained, forks) {
			return true
		}
	}
	if part.Op == FilterIs {
		target := part.Entity.Index()
		return m.world.Alive(part.Entity) && r.find(i, target) != 0 && target != lost && !m.dies(target)
	}
	if r.TargetCount(i) > 1 {
		forks++
	}
	for target := range r.Targets(i) {
		if target != lost && !m.dies(target) && m.matches(part, target, forks) {
			return true
		}
	}
	return false
}

func (m *matcher) dies(i uint32) bool { return m.destroy && m.world.isDestroying(i) }

// Equal reports whether two filters have the same parts in the same order.
func (f *Filter) Equal(other *Filter) bool {
	return f.Op == other.Op && f.Component == other.Component && f.Relation == other.Relation && f.Entity == other.Entity &&
		slices.EqualFunc(f.Parts, other.Parts, (*Filter).Equal)
}
