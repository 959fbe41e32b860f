package core

import "slices"

// Arrival brings a group of entities into a world, all or nothing. They are
// first built in silence: alive, but unknown to hooks. Then either Commit
// announces them or Abort removes them. The world is deferred in between.
type Arrival struct {
	world *World
	// Entities holds what has been added, in order.
	Entities []Entity
	// How long the queue and the list of failures were at the start.
	queued, failures int
}

// Arrive starts an arrival that appends to entities, which must be empty. The
// world must not be deferred, unless the caller is a queued call.
func (w *World) Arrive(entities []Entity) Arrival {
	w.Enter()
	return Arrival{world: w, Entities: entities, queued: len(w.queue.commands), failures: len(w.scope.failures)}
}

// Add makes an entity in t and returns its row, which the caller fills. The
// index must have room.
func (a *Arrival) Add(t *Table) uint32 {
	t.reserve(1)
	e := a.world.index.Spawn(t.id, uint32(len(t.entities)))
	a.Entities = append(a.Entities, e)
	row := t.push(e)
	if len(t.derived) > 0 {
		t.initDerived(row, 1)
	}
	return row
}

// Abort removes the entities in silence, with any change queued since the
// start, and ends the scope. Unless user code has seen their ids, those will
// be issued again.
func (a *Arrival) Abort(seen bool) {
	w := a.world
	w.discardQueued(a.queued)
	w.doom(a.Entities)
	w.bury(!seen)
	w.Leave()
}

// Commit runs the hooks for every component and then for every edge, those of
// first before the rest. If one panics, it destroys the entities again, with
// their remove hooks, drops what the hooks queued, and returns that error. The
// caller ends the scope with World.Leave.
func (a *Arrival) Commit(first *Relation) error {
	w := a.world
	quiet := true
	for _, e := range a.Entities {
		t := w.tables.list[w.index.Slots()[e.Index()].Table]
		mark(t.watchers, e.Index())
		quiet = quiet && t.quiet
	}
	for i := 0; i < len(a.Entities) && !quiet; i++ {
		e := a.Entities[i]
		w.fireSpawned(w.tables.list[w.index.Find(e).Table], e)
	}
	a.announceEdges(first)
	for _, r := range w.Relations() {
		if r != first {
			a.announceEdges(r)
		}
	}
	if len(w.scope.failures) == a.failures {
		for i := 0; i < len(a.Entities) && len(w.tracking.trackers) > 0; i++ {
			e := a.Entities[i]
			w.trackSpawned(w.tables.list[w.index.Find(e).Table], e.Index())
		}
		return nil
	}
	err := w.scope.failures[a.failures]
	w.scope.failures = slices.Delete(w.scope.failures, a.failures, a.failures+1)
	w.DestroyNow(a.Entities...)
	w.discardQueued(a.queued)
	return err
}

func (a *Arrival) announceEdges(r *Relation) {
	if r == nil || len(r.hooks[OnAdd]) == 0 {
		return
	}
	for _, e := range a.Entities {
		for target := range r.Targets(e.Index()) {
			r.fire(OnAdd, e.Index(), target)
		}
	}
}
