package core

import (
	"slices"

	"github.com/orrery/orrery/internal/world/entity"
)

// Arrival brings a group of entities into a world, all or nothing. Add makes them alive, but no hook,
// tracker or component's feed hears of them until Commit. Abort removes them instead. The caller holds
// the world's only scope throughout, or is a queued call.
type Arrival struct {
	world *World
	// ids has the entities in the order in which hooks and trackers hear of them, and added in that of their rows.
	ids, added []Entity
	chosen     bool
	// state is heldIDs once the index holds the ids, or will when Add has claimed them.
	state idState
	// slots has the earlier state of each slot whose id was chosen and was not pending.
	slots []entity.SavedSlot
	// How long the queue and the list of failures were at the start.
	queued, failures int
	// seen means that the ids were pending, so QueueArrival has given them out.
	seen bool
	// tagged means that some of the entities have sparse tags.
	tagged bool
}

// Arrive starts an arrival of len(ids) entities. If chosen, each id is pending or has been allowed by
// CanTake. Otherwise Add stores new ids in the slice, and the index must have room for them.
func (w *World) Arrive(ids []Entity, chosen bool) Arrival {
	a := Arrival{world: w, ids: ids, added: ids, chosen: chosen, queued: len(w.queue.commands), failures: len(w.scope.failures)}
	if chosen {
		a.state = heldIDs
	}
	return a
}

// IssueAll stores all the new ids at once, unless they were chosen. Add may then take the entities in any order.
func (a *Arrival) IssueAll() {
	if !a.chosen {
		a.world.index.SpawnAll(a.ids, noTableYet, 0)
		a.state = heldIDs
	}
}

// noTableYet is the table of a slot between IssueAll and Add.
const noTableYet = ^uint32(0)

// InOrder lists the entities as Add is given them, so that Commit finds long runs of rows.
func (a *Arrival) InOrder(added []Entity) { a.added = added }

// Expect makes room for n more entities of an archetype.
func (a *Arrival) Expect(of *Archetype, n int) { of.table.reserve(n) }

// Add gives some of the entities an archetype, and returns their run, whose values the caller fills. Unless their ids
// are known, they are the next part of the slice that Arrive was given. All must be added before any other call.
func (a *Arrival) Add(of *Archetype, ids []Entity) Run {
	if a.chosen {
		a.claim(ids)
	}
	row := int(a.world.place(of, ids, a.state))
	of.table.fetchRows(row+len(ids), len(ids)) // for the next arrival
	a.tagged = a.tagged || len(of.tags) > 0
	return of.table.run(row, row+len(ids))
}

// claim makes the index hold some chosen ids.
func (a *Arrival) claim(ids []Entity) {
	index := &a.world.index
	for _, e := range ids {
		state := index.State(e)
		if state == entity.Pending {
			a.seen = true
			continue
		}
		a.slots = append(a.slots, index.Save(e.Index()))
		if state == entity.Free {
			_ = index.Claim(e) // CanTake has checked
		}
	}
}

// CanTake returns an error unless each of the ids, which must be in different
// slots, is reserved or could be.
func (w *World) CanTake(op string, ids []Entity) error {
	fresh := 0
	for _, e := range ids {
		if w.reserved(e) {
			continue
		}
		if err := w.index.CanClaim(e); err != nil {
			return failure(op, e, nil, err)
		}
		fresh++
	}
	if err := w.index.Room(fresh); err != nil {
		return failure(op, 0, nil, err)
	}
	return nil
}

// QueueArrival fills ids with ids that later changes can name, and queues arrive,
// which must make them the chosen ids of an Arrival unless it fails.
func (w *World) QueueArrival(op string, ids []Entity, arrive func(ids []Entity) error) error {
	if err := w.queueRoom(op, 0, nil, 1); err != nil {
		return err
	}
	if err := w.index.Room(len(ids)); err != nil {
		return failure(op, 0, nil, err)
	}
	for i := range ids {
		ids[i] = w.index.Hold(entity.Pending)
	}
	held := slices.Clone(ids)
	release := func() {
		for _, e := range held {
			if w.index.State(e) == entity.Pending {
				w.index.Release(e.Index())
			}
		}
	}
	w.enqueueCall(0, call{cancel: release, run: func() error {
		defer release()
		return arrive(held)
	}})
	return nil
}

// Abort removes the entities without running a hook, along with any change queued since the start.
// Unless user code has seen their ids, those will be issued again.
func (a *Arrival) Abort(seen bool) {
	w := a.world
	w.discardQueued(a.queued)
	w.markForDestroy(a.ids)
	w.removeMarked(!seen && !a.seen)
	a.restoreSlots()
}

func (a *Arrival) restoreSlots() {
	for _, slot := range a.slots {
		a.world.index.Restore(slot)
	}
}

// Commit runs the hooks for every component and then for every edge, those of
// first before the rest. If one panics, it calls undo, destroys the entities
// again with their remove hooks, drops what the hooks queued, and returns that
// error.
func (a *Arrival) Commit(first *Relation, undo func()) error {
	w := a.world
	callbacks := a.tagged
	for run := range w.RunsOf(a.added) {
		run.table.publishSpawn(run.Entities)
		callbacks = callbacks || !run.table.quietSpawn
	}
	for n := 0; a.tagged && n < len(a.ids); n++ {
		w.archetypeAt(a.ids[n].Index()).publishTags(a.ids[n : n+1])
	}
	if callbacks {
		w.runAddHooks(nil, a.ids)
	}
	a.runEdgeHooks(first)
	for _, r := range w.Relations() {
		if r != first {
			a.runEdgeHooks(r)
		}
	}
	if len(w.scope.failures) == a.failures {
		if len(w.tracking.trackers) > 0 {
			for run := range w.RunsOf(a.ids) {
				w.trackSpawn(run.table, run.Entities)
			}
		}
		return nil
	}
	err := w.scope.failures[a.failures]
	w.scope.failures = slices.Delete(w.scope.failures, a.failures, a.failures+1)
	undo()
	w.DestroyNow(a.ids...)
	w.discardQueued(a.queued)
	a.restoreSlots()
	return err
}

func (a *Arrival) runEdgeHooks(r *Relation) {
	if r == nil || len(r.hooks[OnAdd]) == 0 {
		return
	}
	for _, e := range a.ids {
		for target := range r.Targets(e.Index()) {
			r.runHooks(OnAdd, e.Index(), target)
		}
	}
}
