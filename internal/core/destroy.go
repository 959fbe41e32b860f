package core

import (
	"slices"

	"github.com/orrery/orrery/internal/entity"
)

// Destroy removes e and whatever dies with it.
func (w *World) Destroy(e Entity) error {
	if slot := w.index.Find(e); slot != nil && w.scope.depth == 0 {
		// Guessing the table saves the processor from waiting for the slot.
		if w.tables.recent.id != slot.Table {
			w.tables.recent = w.tables.list[slot.Table]
		}
		if t := w.tables.recent; t.quiet && slot.Flags == 0 {
			t.remove(slot.Row, w.index.Slots())
			w.index.Release(e.Index())
			return nil
		}
		w.Enter()
		w.DestroyNow(e)
		w.Leave()
		return nil
	}
	if err := w.canQueue("Destroy", e, nil); err != nil {
		return err
	}
	w.index.Slots()[e.Index()].Flags |= flagDying
	w.enqueue(command{op: opDestroy, entity: e})
	return nil
}

// DestroyNow destroys living entities together, without queueing. The caller
// holds the only scope, or is a queued call.
func (w *World) DestroyNow(roots ...Entity) {
	doomed, quiet := w.doom(roots)
	var order []uint32
	if !quiet {
		order = w.orderDeaths(doomed[:len(roots)])
		for _, i := range order {
			w.announceDeath(i)
		}
	}
	if patches := w.orphanPatches(); len(patches) > 0 {
		w.PatchNow(patches, func() { w.finishDeaths(order) })
	} else if quiet {
		w.bury(false)
	} else {
		w.finishDeaths(order)
	}
}

func (w *World) finishDeaths(order []uint32) {
	w.trackDeaths(order)
	w.bury(false)
	w.afterChange()
}

// HoldDestroy marks e as dying, and leaves it to DestroyHeld.
func (w *World) HoldDestroy(op string, e Entity) error {
	w.MustNotBeFrozen()
	if !w.Addressable(e) {
		return failure(op, e, nil, ErrDead)
	}
	if slot := &w.index.Slots()[e.Index()]; slot.Flags&flagHeld == 0 {
		slot.Flags |= flagHeld
		w.held = append(w.held, e)
	}
	return nil
}

// HoldsDestroys reports whether DestroyHeld has anything to look at.
func (w *World) HoldsDestroys() bool { return len(w.held) > 0 }

// DestroyHeld destroys the entities held so far, and reports whether there were
// any. The world must not be deferred.
func (w *World) DestroyHeld() bool {
	held := w.held
	if len(held) == 0 {
		return false
	}
	w.Enter()
	for _, e := range held {
		// The flag tells e from a later holder of its id.
		if slot := w.index.Find(e); slot != nil && slot.Flags&flagHeld != 0 {
			w.DestroyNow(e)
		}
	}
	w.held = slices.Delete(w.held, 0, len(held))
	w.Leave()
	return true
}

// Clear destroys every entity and drops reservations and resources.
func (w *World) Clear() error {
	if w.Deferred() {
		return failure("Clear", 0, nil, ErrDeferred)
	}
	w.Enter()
	all := make([]Entity, 0, w.Len())
	for i, slot := range w.index.Slots() {
		if slot.Table != 0 {
			all = append(all, w.index.At(uint32(i)))
		}
	}
	w.DestroyNow(all...)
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

// doom flags and lists the roots, which must differ, and then everything that
// dies with them. quiet reports that no code has to run for any of it.
func (w *World) doom(roots []Entity) (doomed []uint32, quiet bool) {
	slots, tables, children := w.index.Slots(), w.tables.list, w.childOf.tree.Nodes()
	doomed, quiet = w.doomed[:0], true
	for _, e := range roots {
		slots[e.Index()].Flags |= flagDoomed
		doomed = append(doomed, e.Index())
	}
	var seen uint32 // the flags of them all
	for n := 0; n < len(doomed); n++ {
		i := doomed[n]
		flags := slots[i].Flags
		seen |= flags
		quiet = quiet && tables[slots[i].Table].quiet
		if int(i) < len(children) {
			for child := children[i].First; child != 0; child = children[child].Next {
				doomed = condemn(doomed, slots, child)
			}
		}
		if flags&w.cascading != 0 {
			doomed = w.doomSources(doomed, i)
		}
	}
	for r := range w.RelationsAt(seen) {
		quiet = quiet && r.quiet
	}
	w.doomed, w.doomedFlags = doomed, seen
	return doomed, quiet
}

func condemn(doomed []uint32, slots []entity.Slot, i uint32) []uint32 {
	if slot := &slots[i]; slot.Flags&flagDoomed == 0 {
		slot.Flags |= flagDoomed
		return append(doomed, i)
	}
	return doomed
}

// doomSources adds those that die with the entity in slot i by any relation.
func (w *World) doomSources(doomed []uint32, i uint32) []uint32 {
	slots := w.index.Slots()
	for r := range w.RelationsAt(slots[i].Flags & w.cascading) {
		if r.rules&DestroySources != 0 {
			for source := range r.Sources(i) {
				doomed = condemn(doomed, slots, source)
			}
		}
	}
	return doomed
}

// orderDeaths lists the doomed, each after all that die because of it, and
// siblings lowest first.
func (w *World) orderDeaths(roots []uint32) []uint32 {
	w.bottomUp = w.bottomUp[:0]
	// An entity is on the stack once to be expanded, and then with this bit.
	const expanded = 1 << 31
	var buffer [64]uint32
	stack := append(buffer[:0], roots...)
	slices.Reverse(stack)
	for len(stack) > 0 {
		i := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if i&expanded != 0 {
			w.bottomUp = append(w.bottomUp, i&^expanded)
			continue
		}
		slot := &w.index.Slots()[i]
		if slot.Flags&flagOrdered != 0 {
			continue
		}
		slot.Flags |= flagOrdered
		stack = append(stack, i|expanded)
		first := len(stack)
		for r := range w.RelationsAt(slot.Flags) {
			if r.rules&DestroySources != 0 {
				stack = r.AppendSources(stack, i)
			}
		}
		slices.Reverse(stack[first:])
	}
	return w.bottomUp
}

// announceDeath runs an entity's hooks. Nothing has been removed yet, so they can
// read the whole tree.
func (w *World) announceDeath(i uint32) {
	slot := w.index.Slots()[i]
	w.fire(w.tables.list[slot.Table].hooks[OnRemove], w.index.At(i))
	for r := range w.RelationsAt(slot.Flags) {
		if len(r.hooks[OnRemove]) == 0 {
			continue
		}
		for target := range r.Targets(i) {
			r.fire(OnRemove, i, target)
		}
		for _, source := range r.AppendSources(nil, i) {
			if !w.Doomed(source) {
				r.fire(OnRemove, source, i)
			}
		}
	}
}

// Doomed reports whether the destroy in progress takes the entity in slot i.
func (w *World) Doomed(i uint32) bool { return w.index.Slots()[i].Flags&flagDoomed != 0 }

// AddMourner adds a function that is called as each entity given to Mourn is removed,
// for whatever reason. It must not run user code or change the world.
func (w *World) AddMourner(mourner func(Entity)) { w.mourners = append(w.mourners, mourner) }

// Mourn has the mourners told when the living entity e is gone.
func (w *World) Mourn(e Entity) { w.index.Find(e).Flags |= flagMourned }

// bury removes the doomed with their edges and keys. It runs no user code. With
// recall, their ids will be issued again.
func (w *World) bury(recall bool) {
	slots, doomed := w.index.Slots(), w.doomed
	for r := range w.RelationsAt(w.doomedFlags) {
		r.isolate(doomed)
	}
	var flags uint32 // a hook may have added to doomedFlags
	for _, i := range doomed {
		flags |= slots[i].Flags
	}
	if !recall && flags&(flagKeyed|flagMourned|flagAway) == 0 {
		w.buryInRuns()
		return
	}
	for _, i := range slices.Backward(doomed) {
		slot := &slots[i]
		if slot.Flags&flagKeyed != 0 {
			w.keys.remove(i)
		}
		if slot.Flags&flagMourned != 0 {
			for _, mourner := range w.mourners {
				mourner(w.index.At(i))
			}
		}
		w.tables.list[slot.Table].remove(slot.Row, slots)
		switch {
		case recall:
			w.index.Recall(i)
		case slot.Flags&flagAway != 0:
			w.holdAway(i)
		default:
			w.index.Release(i)
		}
	}
}

// buryInRuns is the end of bury when there are only rows and ids left to remove.
func (w *World) buryInRuns() {
	slots := w.index.Slots()
	for rest := w.doomed; len(rest) > 0; {
		first := len(rest) - 1
		table := slots[rest[first]].Table
		for first > 0 && slots[rest[first-1]].Table == table {
			first--
		}
		w.tables.list[table].removeAll(rest[first:], slots)
		rest = rest[:first]
	}
	w.index.ReleaseAll(w.doomed)
}
