package core

import "github.com/orrery/orrery/internal/world/mem"

// This file changes the target of an exclusive relation in steps, so that a caller can check
// several changes, run their remove hooks, and then make them all inside Atomically.

// RunRetargetHooks runs the remove hooks for the edge that RetargetNow would end.
func (r *Relation) RunRetargetHooks(source, target Entity) {
	if old := r.Target(source.Index()); old != 0 && old != target.Index() {
		r.runHooks(OnRemove, source.Index(), old)
	}
}

// RetargetNow makes a change that Structure.CheckRetarget has allowed.
func (r *Relation) RetargetNow(source, target Entity) {
	switch old := r.Target(source.Index()); {
	case old == target.Index():
	case target == 0:
		r.ForceUnlinkNow(source.Index(), old)
	default:
		r.ForceLinkNow(source.Index(), target.Index(), mem.Ptr{})
	}
}

// RetargetBothNow is RetargetNow for two relations without data, inside Atomically.
// Trackers see both edges change in one step.
func (w *World) RetargetBothNow(a, b *Relation, source, target Entity) {
	s, t := source.Index(), target.Index()
	oldA, oldB := a.Target(s), b.Target(s)
	if oldA == t || oldB == t || len(a.dependents)+len(b.dependents) == 0 {
		a.RetargetNow(source, target)
		b.RetargetNow(source, target)
		return
	}
	k := &w.tracking
	k.findCandidates(a.dependents, s)
	k.findCandidates(b.dependents, s)
	// A matcher foresees only one edge, so the change is tried out, and taken back
	// for those who leave to be seen as they were.
	a.setTarget(s, t)
	b.setTarget(s, t)
	var leaving []candidate
	for _, tracker := range k.affected {
		for i := range tracker.candidates.All() {
			if !tracker.filter.matches(w, i) {
				leaving = append(leaving, candidate{tracker, i})
			}
		}
	}
	a.setTarget(s, oldA)
	b.setTarget(s, oldB)
	for _, e := range leaving {
		e.tracker.remove(w.index.At(e.index))
	}
	a.setTarget(s, t)
	b.setTarget(s, t)
	w.beforeChange(pendingChange{})
	w.afterChange()
	if t != 0 {
		a.runHooks(OnAdd, s, t)
		b.runHooks(OnAdd, s, t)
	}
}

// setTarget gives a source its one target, or none, and tells only the feed.
func (r *Relation) setTarget(source, target uint32) {
	if old := r.Target(source); old != 0 {
		r.deleteEdge(source, old)
	}
	if target != 0 {
		r.LinkAll([]uint32{source}, []uint32{target})
	}
}
