package core

import "slices"

// Most filters ask only what components an entity has, so its table decides whether it is a member. This file works
// that out once for each table and transition, so that a spawn, an add or a remove tests no more than what is left.

// tableTracker is a tracker, with what one table's components say about its filter.
type tableTracker struct {
	*Tracker
	match tableMatch
	// rest is the part of the filter that each entity must still be tested for, if match is perRow.
	rest *Filter
}

// in returns t as it sees a table.
func (t *Tracker) in(of *table) tableTracker {
	in := tableTracker{Tracker: t, match: t.filter.matchTable(of)}
	if in.match == perRow {
		in.rest = t.filter.undecided(of)
	}
	return in
}

// undecided returns f without the parts that a table's components decide. They must not decide the whole.
func (f *Filter) undecided(t *table) *Filter {
	if f.Op != FilterAll && f.Op != FilterAny {
		return f
	}
	var room [maxArity]*Filter
	parts := room[:0]
	for _, part := range f.Parts {
		if part.matchTable(t) == perRow {
			parts = append(parts, part.undecided(t))
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return &Filter{Op: f.Op, Parts: slices.Clone(parts)}
}

// trackersOf returns the trackers that an entity of a table may match.
func (w *World) trackersOf(of *table) (trackers []tableTracker) {
	for _, t := range w.tracking.trackers {
		if in := t.in(of); in.match != never {
			trackers = append(trackers, in)
		}
	}
	return trackers
}

// trackSpawn adds new entities, which no older one targets, to the trackers that they match.
func (w *World) trackSpawn(in *table, entities []Entity) {
	for n := range in.trackers {
		in.trackers[n].admit(entities)
	}
}

// admit makes members of those of some entities of the table that match. Its match must not be never.
func (t *tableTracker) admit(entities []Entity) {
	for _, e := range entities {
		if !t.members.Has(e.Index()) && (t.match == always || t.rest.matches(t.world, e.Index())) {
			t.add(e)
		}
	}
}

// leaveTrackers ends every membership of an entity of the table.
func (t *table) leaveTrackers(e Entity) {
	for _, in := range t.trackers {
		in.remove(e)
	}
}

// findTrackers fills in the transition's dependents and trackers.
func (s *transition) findTrackers() {
	var mentions []dependency
	for _, c := range slices.Concat(s.added, s.removed) {
		mentions = append(mentions, c.dependents...)
	}
	for _, p := range mentions {
		t := p.tracker
		spreads := slices.ContainsFunc(mentions, func(other dependency) bool { return other.tracker == t && len(other.path) > 0 })
		listed := slices.ContainsFunc(s.trackers, func(other tableTracker) bool { return other.Tracker == t })
		switch after := t.in(s.to); {
		case len(p.path) == 0 && after.match != perRow && after.match == t.filter.matchTable(s.from):
			// The two tables tell that the entity's own membership stays as it is.
		case spreads:
			s.dependents = append(s.dependents, p)
		case !listed:
			s.trackers = append(s.trackers, after)
		}
	}
}

// trackTransition is beforeChange for the entities that are about to make a transition. If that has
// dependents, there must be only one.
func (w *World) trackTransition(s *transition, entities []Entity) {
	k := &w.tracking
	for _, t := range s.trackers {
		for _, e := range entities {
			i := e.Index()
			if t.match == never || t.match == perRow && !t.rest.matchesAfter(w, s, i) {
				t.remove(e)
			} else if !t.members.Has(i) {
				k.entering = append(k.entering, candidate{t.Tracker, i})
			}
		}
	}
	if len(s.dependents) > 0 {
		k.findCandidates(s.dependents, entities[0].Index())
		w.beforeChange(pendingChange{entity: entities[0].Index(), via: s})
	}
}

// destroyTracked destroys an entity that has no edge, key or sparse tag, unless that concerns a hook. It is
// destroyAlone for a table that has trackers, so the world must be deferred.
func (w *World) destroyTracked(e Entity) bool {
	slot := w.index.Find(e)
	t := w.tables.list[slot.Table]
	if slot.Flags&^flagDestroyQueued != 0 || len(t.hooks[OnRemove]) > 0 {
		return false
	}
	t.leaveTrackers(e)
	w.entityFeed.publish(Destroyed, e)
	t.removeRow(slot.Row, w.index.Slots())
	w.index.Release(e.Index())
	return true
}
