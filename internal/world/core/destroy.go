package core

import (
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/inline"
)

// A destroy has three steps. It marks all that dies, runs their hooks from the bottom up while
// everything can still be read, and then removes their edges, keys and rows.

// Destroy removes e and whatever dies with it.
func (w *World) Destroy(e Entity) error {
	slot := w.index.Find(e)
	switch {
	case slot != nil && w.scope.depth == 0:
		if slot.Flags != 0 || !w.destroyAlone(e, slot) {
			w.Enter()
			w.DestroyNow(e)
			w.Leave()
		}
		return nil
	case slot == nil || !w.canQueueAtOnce():
		if err := w.canQueue("Destroy", e, nil); err != nil {
			return err
		}
	}
	w.forecastDestroy(e)
	w.index.Slots()[e.Index()].Flags |= flagDestroyQueued
	w.enqueue(opDestroy, 0, 0, e, 0)
	return nil
}

// destroyAlone destroys an entity that has no edge, key or sparse tag, unless that concerns a hook or a tracker.
func (w *World) destroyAlone(e Entity, slot *entity.Slot) (done bool) {
	inline.Outer(func() {
		// The table is usually that of the last destroy, and its loads then need not wait for the slot's.
		if w.tables.recent.id != slot.Table {
			w.tables.recent = w.tables.list[slot.Table]
		}
		if t := w.tables.recent; t.quietDestroy {
			w.entityFeed.publish(Destroyed, e)
			t.removeRow(slot.Row, w.index.Slots())
			w.index.Release(e.Index())
			done = true
		}
	})
	return done
}

// DestroyNow destroys living entities together, without queueing. The caller
// holds the only scope, or is a queued call.
func (w *World) DestroyNow(roots ...Entity) {
	if len(roots) == 1 && w.destroyTracked(roots[0]) {
		return
	}
	marked, noCallbacks := w.markForDestroy(roots)
	var order []uint32
	if !noCallbacks {
		order = w.sortBottomUp(marked[:len(roots)])
		w.runDestroyHooks(order)
	}
	if patches := w.orphanPatches(); len(patches) > 0 {
		w.PatchNow(patches, func() { w.finishDestroy(order) })
	} else if noCallbacks {
		w.removeMarked(false)
	} else {
		w.finishDestroy(order)
	}
}

func (w *World) finishDestroy(order []uint32) {
	w.trackDestroy(order)
	w.removeMarked(false)
	w.afterChange()
}

// removeMarked removes the entities that markForDestroy has listed. It runs no user code. With unissue,
// their ids will be issued again.
func (w *World) removeMarked(unissue bool) {
	slots, marked := w.index.Slots(), w.destroying
	for r := range w.relationsAt(w.destroyingFlags) {
		r.deleteEdgesAt(marked)
	}
	var flags uint32 // a hook may have set more than destroyingFlags has
	for _, i := range marked {
		flags |= slots[i].Flags
	}
	if flags&flagKeyed != 0 || w.entityFeed.wants(Destroyed) {
		for _, i := range marked {
			if slots[i].Flags&flagKeyed != 0 {
				w.removeKey(i)
			}
			if w.entityFeed.wants(Destroyed) {
				w.entityFeed.publish(Destroyed, w.index.At(i))
			}
		}
	}
	if flags&flagTagged != 0 {
		w.forgetTags(marked...)
	}
	w.removeRowsOf(marked)
	if !unissue && flags&flagInTransit == 0 {
		w.index.ReleaseAll(marked)
		return
	}
	for _, i := range marked {
		switch {
		case unissue:
			w.index.Unissue(i)
		case slots[i].Flags&flagInTransit != 0:
			w.holdInTransit(i)
		default:
			w.index.Release(i)
		}
	}
}

// Clear destroys every entity and drops reservations and resources.
func (w *World) Clear() error {
	if w.Deferred() {
		return failure("Clear", 0, nil, ErrDeferred)
	}
	w.Enter()
	w.DestroyNow(w.Entities()...)
	w.discardQueued(0)
	for i := range w.index.Slots() {
		if w.reserved(w.index.At(uint32(i))) {
			w.index.Release(uint32(i))
		}
	}
	for _, resource := range w.resources {
		resource.Remove()
	}
	w.Leave()
	return nil
}
