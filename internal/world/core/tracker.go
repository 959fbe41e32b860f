package core

import (
	"slices"

	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/inline"
)

// Tracker keeps the set of entities that match a filter, and has a feed of those that enter and leave.
//
// It records a dependency on each component and relation that the filter mentions, with the path of
// relations that leads to the mention. When one of those changes on some entity, walking the path
// backwards gives the candidates: every entity whose membership can have changed. Only they are tested.
// A change that can affect only the entity itself needs no search; see tracker_table.go.
type Tracker struct {
	world   *World
	filter  *Filter
	feed    feed
	members bitset.Set
	// candidates is empty between changes. While it is not, affected is set and the tracker is in tracking.affected.
	candidates bitset.Set
	affected   bool
}

// dependency is one mention of a component or relation in a tracker's filter.
type dependency struct {
	tracker *Tracker
	path    []*Relation
	target  *Filter // for a relation, what the mention asks of a target
}

// tracking is a world's trackers, and its scratch memory for one change.
type tracking struct {
	trackers []*Tracker
	affected []*Tracker
	entering []candidate
	frontier [2][]uint32
	seen     bitset.Set
}

// candidate is a slot that is about to enter or leave a tracker.
type candidate struct {
	tracker *Tracker
	index   uint32
}

// Track starts a tracker, with the entities that match already as its members.
func (w *World) Track(filter *Filter) *Tracker {
	w.MustNotBeFrozen()
	t := &Tracker{world: w, filter: filter}
	w.tracking.trackers = append(w.tracking.trackers, t)
	w.refresh()
	for run := range w.Runs() {
		if in := t.in(run.table); in.match != never {
			in.admit(run.Entities)
		}
	}
	return t
}

// Close stops the tracker.
func (t *Tracker) Close() {
	t.world.tracking.trackers = without(t.world.tracking.trackers, t)
	t.world.refresh()
}

// Members returns the indexes of the members, for reading.
func (t *Tracker) Members() *bitset.Set { return &t.members }

// Has reports whether e is a member.
func (t *Tracker) Has(e Entity) (has bool) {
	inline.Inner(func() { has = t.members.Has(e.Index()) && t.world.Alive(e) })
	return has
}

// findDependencies gives every component and relation the list of the trackers that depend on it.
func (w *World) findDependencies() {
	for _, c := range w.Components() {
		c.dependents = nil
	}
	for _, r := range w.Relations() {
		r.dependents = nil
	}
	for _, t := range w.tracking.trackers {
		t.addDependencies(t.filter, nil)
	}
}

func (t *Tracker) addDependencies(f *Filter, path []*Relation) {
	switch f.Op {
	case FilterHas:
		for _, c := range f.Component.concrete() {
			c.dependents = append(c.dependents, dependency{t, path, nil})
		}
	case FilterRelated:
		f.Relation.dependents = append(f.Relation.dependents, dependency{t, path, f.Parts[0]})
		path = append(slices.Clip(path), f.Relation)
	}
	for _, part := range f.Parts {
		t.addDependencies(part, path)
	}
}

func (t *Tracker) addCandidate(i uint32) {
	t.candidates.Add(i)
	if k := &t.world.tracking; !t.affected {
		t.affected = true
		k.affected = append(k.affected, t)
	}
}

// findCandidates adds the entities that a change at slot i can affect.
func (k *tracking) findCandidates(dependents []dependency, i uint32) {
	for _, p := range dependents {
		frontier, next := k.frontier[0][:0], k.frontier[1]
		frontier = append(frontier, i)
		for _, r := range slices.Backward(p.path) {
			next = next[:0]
			for _, target := range frontier {
				for source := range r.Sources(target) {
					if !k.seen.Has(source) {
						k.seen.Add(source)
						next = append(next, source)
					}
				}
			}
			k.seen.Clear()
			frontier, next = next, frontier
		}
		for _, source := range frontier {
			p.tracker.addCandidate(source)
		}
		k.frontier = [2][]uint32{frontier, next}
	}
}

// findEdgeCandidates is findCandidates for a change of one source's targets. An edge whose target
// a mention does not accept cannot alter its answer, and skipping it spares a search
// of the source's other targets. Where the change alters which of those are
// accepted, a deeper mention's dependency finds the source.
func (w *World) findEdgeCandidates(c pendingChange) {
	for n, p := range c.relation.dependents {
		after := matcher{world: w, pendingChange: c}
		if c.lost != 0 && p.target.matches(w, c.lost) || c.gained != 0 && after.matches(p.target, c.gained, 0) {
			w.tracking.findCandidates(c.relation.dependents[n:n+1], c.entity)
		}
	}
}

// beforeChange tests the candidates. It ends the membership of those that the
// change will exclude, and notes for afterChange those that it will admit.
func (w *World) beforeChange(c pendingChange) {
	k := &w.tracking
	if len(k.affected) == 0 {
		return
	}
	m := matcher{world: w, pendingChange: c}
	for _, t := range k.affected {
		for i := range t.candidates.All() {
			if will := !m.dies(i) && m.matches(t.filter, i, 0); !will {
				t.remove(w.index.At(i))
			} else if !t.members.Has(i) {
				k.entering = append(k.entering, candidate{t, i})
			}
		}
		t.candidates.Clear()
		t.affected = false
	}
	k.affected = k.affected[:0]
}

func (w *World) afterChange() {
	for _, e := range w.tracking.entering {
		e.tracker.add(w.index.At(e.index))
	}
	w.tracking.entering = w.tracking.entering[:0]
}

// add makes e, which is no member, a member.
func (t *Tracker) add(e Entity) {
	inline.Outer(func() {
		t.members.Add(e.Index())
		t.publish(Added, e)
	})
}

// remove ends the membership of e, if it is a member.
func (t *Tracker) remove(e Entity) {
	inline.Outer(func() {
		if t.members.Has(e.Index()) {
			t.members.Flip(e.Index())
			t.publish(Removed, e)
		}
	})
}

// publish is that of the feed, with one call fewer for a schedule, which is its tracker's only watcher.
func (t *Tracker) publish(event Event, e Entity) {
	inline.Inner(func() {
		if f := &t.feed; len(f.watchers) == 1 && f.watchers[0].Notify != nil && f.wants(event) {
			f.watchers[0].Notify(Change{Event: event, Entity: e})
		} else {
			f.publish(event, e)
		}
	})
}

// trackDestroy is beforeChange for the entities that are being destroyed, which leave in the order given.
func (w *World) trackDestroy(marked []uint32) {
	slots := w.index.Slots()
	for _, i := range marked {
		w.tables.list[slots[i].Table].leaveTrackers(w.index.At(i))
		for r := range w.relationsAt(slots[i].Flags) {
			if len(r.dependents) == 0 {
				continue
			}
			for source := range r.Sources(i) {
				if !w.isDestroying(source) {
					w.findEdgeCandidates(pendingChange{entity: source, relation: r, lost: i})
				}
			}
		}
	}
	w.beforeChange(pendingChange{destroy: true})
}
