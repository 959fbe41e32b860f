package core

import (
	"slices"

	"github.com/orrery/orrery/internal/world/entity"
)

// This file finds all that dies with an entity, and runs their hooks.

// markForDestroy flags and lists the roots, which must differ, and then everything that
// dies with them. noCallbacks reports that none of it concerns a hook or a tracker.
func (w *World) markForDestroy(roots []Entity) (marked []uint32, noCallbacks bool) {
	slots, tables, children := w.index.Slots(), w.tables.list, w.childOf.tree.Nodes()
	marked, noCallbacks = w.destroying[:0], true
	for _, e := range roots {
		slots[e.Index()].Flags |= flagDestroying
		marked = append(marked, e.Index())
	}
	var seen uint32 // the flags of them all
	for n := 0; n < len(marked); n++ {
		i := marked[n]
		flags := slots[i].Flags
		seen |= flags
		noCallbacks = noCallbacks && tables[slots[i].Table].quietDestroy
		if int(i) < len(children) {
			for child := children[i].First; child != 0; child = children[child].Next {
				marked = markSlot(marked, slots, child)
			}
		}
		if flags&w.cascading != 0 {
			marked = w.markSources(marked, i)
		}
	}
	if seen&flagTagged != 0 && w.tagsHaveRemoveHooks {
		noCallbacks = false
	}
	for r := range w.relationsAt(seen) {
		noCallbacks = noCallbacks && r.noCallbacks
	}
	w.destroying, w.destroyingFlags = marked, seen
	return marked, noCallbacks
}

func markSlot(marked []uint32, slots []entity.Slot, i uint32) []uint32 {
	if slot := &slots[i]; slot.Flags&flagDestroying == 0 {
		slot.Flags |= flagDestroying
		return append(marked, i)
	}
	return marked
}

// markSources adds those that die with the entity in slot i by any relation.
func (w *World) markSources(marked []uint32, i uint32) []uint32 {
	slots := w.index.Slots()
	w.bottomUp = w.appendDependents(w.bottomUp[:0], i) // sortBottomUp does not need it yet
	for _, source := range w.bottomUp {
		marked = markSlot(marked, slots, source)
	}
	return marked
}

// isDestroying reports whether the destroy in progress takes the entity in slot i.
func (w *World) isDestroying(i uint32) bool { return w.index.Slots()[i].Flags&flagDestroying != 0 }

// sortBottomUp lists the marked entities, each after all that die because of it, and
// siblings lowest first.
func (w *World) sortBottomUp(roots []uint32) []uint32 {
	w.bottomUp = w.bottomUp[:0]
	// An entity is on the stack once to be expanded, and then with this bit.
	const expanded = 1 << 31
	stack := w.sortStack[:0]
	stack = append(stack, roots...)
	slices.Reverse(stack)
	for len(stack) > 0 {
		i := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if i&expanded != 0 {
			w.bottomUp = append(w.bottomUp, i&^expanded)
			continue
		}
		slot := &w.index.Slots()[i]
		if slot.Flags&flagSorted != 0 {
			continue
		}
		slot.Flags |= flagSorted
		stack = append(stack, i|expanded)
		first := len(stack)
		stack = w.appendDependents(stack, i)
		slices.Reverse(stack[first:])
	}
	w.sortStack = stack
	return w.bottomUp
}

// runDestroyHooks runs the hooks of one entity after another: those of its components, then those of its edges.
// Nothing has been removed yet, so they can read the whole tree.
func (w *World) runDestroyHooks(order []uint32) {
	guard, begun := hookGuard{world: w}, 0 // how many of the entities' component hooks have been begun
	guard.protect(func() {
		for n := max(begun-1, 0); n < len(order); n++ {
			i := order[n]
			slot := w.index.Slots()[i]
			if hooks := w.tables.list[slot.Table].hooks[OnRemove]; len(hooks) > 0 && begun <= n {
				begun = n + 1
				guard.run(hooks, slot.ID(i))
			}
			for r := range w.relationsAt(slot.Flags) {
				if len(r.hooks[OnRemove]) > 0 {
					guard.endActivity()
					r.runDestroyHooks(i)
				}
			}
		}
	})
}

// runDestroyHooks runs the remove hooks of the edges from the entity in slot i, and of those to it from survivors.
func (r *Relation) runDestroyHooks(i uint32) {
	for target := range r.Targets(i) {
		r.runHooks(OnRemove, i, target)
	}
	for _, source := range r.AppendSources(nil, i) {
		if !r.world.isDestroying(source) {
			r.runHooks(OnRemove, source, i)
		}
	}
}
