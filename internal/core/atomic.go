package core

import "github.com/orrery/orrery/internal/mem"

// This file lets other packages compose operations. Each function that ends in
// Now takes living entities and does not queue, so it must be called from Do.

// Do calls f in a scope, at once if the world is not deferred and otherwise when
// its turn comes. It fails with ErrDead unless a change may name e.
func (w *World) Do(op string, e Entity, f func() error) error {
	if !w.Addressable(e) {
		return failure(op, e, nil, ErrDead)
	}
	if w.Deferred() {
		return w.Queue(op, e, f)
	}
	w.Enter()
	defer w.Leave()
	return f()
}

// DiscardQueued drops every queued change. The caller holds the world's outermost scope.
func (w *World) DiscardQueued() { w.discardQueued(0) }

// Queued reports whether any change waits for the outermost scope to end.
func (w *World) Queued() bool { return len(w.queue.commands) > 0 }

// Atomically makes several changes look like one to hooks. Add and set hooks run
// when f has returned. Remove hooks do not run: the caller has run them already,
// with Forewarn.
func (w *World) Atomically(f func()) {
	w.scope.atomic = true
	f()
	postponed := w.scope.postponed
	w.scope.atomic, w.scope.postponed = false, nil
	for _, run := range postponed {
		run()
	}
}

// Forewarn runs the remove hooks for e's value, if it has one.
func (c *Component) Forewarn(e Entity) {
	if !c.Get(e).IsNil() {
		c.world.fire(c.hooks[OnRemove], e)
	}
}

// PutNow gives e the value, or removes the component if value is nil.
func (c *Component) PutNow(e Entity, value mem.Ptr) {
	if value.IsNil() {
		c.applyRemove(e)
	} else {
		c.applySet(e, value)
	}
}

// CanRetarget returns an error unless the exclusive relation's rules let source
// have the target, or none if that is zero. It refuses a cycle whatever they say.
func (r *Relation) CanRetarget(op string, source, target Entity) error {
	s, t := source.Index(), target.Index()
	var err error
	switch {
	case target != 0 && !r.world.Alive(target):
		err = deadTarget(target)
	case target != 0 && r.Reaches(t, s):
		err = cycleThrough(target)
	case r.Target(s) != t && (target != 0 || r == r.world.childOf):
		err = r.checkRules(s, t)
	}
	if err != nil {
		return failure(op, source, &r.Kind, err)
	}
	return nil
}

// Forewarn runs the remove hooks for the edge that RetargetNow would end.
func (r *Relation) Forewarn(source, target Entity) {
	if old := r.Target(source.Index()); old != 0 && old != target.Index() {
		r.ForewarnEdge(source.Index(), old)
	}
}

// ForewarnEdge runs the remove hooks for an existing edge.
func (r *Relation) ForewarnEdge(source, target uint32) { r.fire(OnRemove, source, target) }

// RetargetNow makes a change that CanRetarget has allowed.
func (r *Relation) RetargetNow(source, target Entity) {
	switch old := r.Target(source.Index()); {
	case old == target.Index():
	case target == 0:
		r.unlink(source.Index(), old)
	default:
		r.link(source.Index(), target.Index(), mem.Ptr{})
	}
}

// RetargetBothNow is RetargetNow for two relations without data, inside Atomically.
// Trackers see both edges change in one step.
func (w *World) RetargetBothNow(a, b *Relation, source, target Entity) {
	s, t := source.Index(), target.Index()
	oldA, oldB := a.Target(s), b.Target(s)
	if oldA == t || oldB == t || len(a.probes)+len(b.probes) == 0 {
		a.RetargetNow(source, target)
		b.RetargetNow(source, target)
		return
	}
	k := &w.tracking
	k.suspect(a.probes, s)
	k.suspect(b.probes, s)
	// A matcher foresees only one edge, so the change is tried out, and taken back
	// for those who leave to be seen as they were.
	a.point(s, t)
	b.point(s, t)
	var leaving []entry
	for _, tracker := range k.suspicious {
		for i := range tracker.suspects.All() {
			if !tracker.filter.matches(w, i) {
				leaving = append(leaving, entry{tracker, i})
			}
		}
	}
	a.point(s, oldA)
	b.point(s, oldB)
	for _, e := range leaving {
		e.tracker.expel(e.index)
	}
	a.point(s, t)
	b.point(s, t)
	w.beforeChange(change{})
	if w.afterChange(); t != 0 {
		a.fire(OnAdd, s, t)
		b.fire(OnAdd, s, t)
	}
}

// point gives a source its one target, or none, and tells only the watchers.
func (r *Relation) point(source, target uint32) {
	if old := r.Target(source); old != 0 {
		r.cut(source, old)
	}
	if target != 0 {
		r.Tie(source, target)
	}
}
