package core

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/world/entity"
)

// Check verifies the world's invariants, for tests. It reads everything.
func (w *World) Check() error {
	errs := []error{w.index.Check(), w.checkSlots(), w.checkTables(), w.checkTags(), w.checkTrackers(), w.checkFeeds()}
	for _, r := range w.Relations() {
		if err := r.check(); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", r.name, err))
		}
	}
	if q := &w.queue; !w.Deferred() && len(q.commands)+len(q.batched)+len(q.stagings)+len(w.scope.open)+len(w.scope.failures) > 0 {
		errs = append(errs, errors.New("work is left over outside any scope"))
	}
	if !w.Deferred() && slices.ContainsFunc(w.Components(), func(c *Component) bool { return !c.removalQueued.IsEmpty() }) {
		errs = append(errs, errors.New("a removal is counted as queued outside any scope"))
	}
	return errors.Join(errs...)
}

func (w *World) checkSlots() error {
	alive, keyed := 0, 0
	for i, slot := range w.index.Slots() {
		e := w.index.At(uint32(i))
		if !w.Deferred() && (slot.Flags&(flagDestroyQueued|flagDestroying|flagSorted) != 0 || w.index.State(e) == entity.Pending) {
			return fmt.Errorf("entity %v is left half way through a change", e)
		}
		if slot.Table != 0 {
			alive++
			if rows := w.tables.list[slot.Table].entities; int(slot.Row) >= len(rows) || rows[slot.Row] != e {
				return fmt.Errorf("entity %v is not in its row", e)
			}
		}
		if slot.Flags&flagKeyed != 0 {
			keyed++
			if w.Lookup(w.Key(e)) != e {
				return fmt.Errorf("the key of %v does not lead back to it", e)
			}
		}
	}
	if alive != w.Len() || keyed != w.keys.len() {
		return fmt.Errorf("%d living and %d keyed slots, but %d rows and %d keys", alive, keyed, w.Len(), w.keys.len())
	}
	return nil
}

func (w *World) checkTables() error {
	for _, t := range w.tables.list[1:] {
		if w.tables.byKey[string(w.tables.keyOf(t.components))] != t {
			return fmt.Errorf("table %d is not found by its components", t.id)
		}
		for i, column := range t.columns {
			c := t.stored[i]
			if c.columns[t.id] != column || column.Cap() < cap(t.entities) {
				return fmt.Errorf("table %d has a bad column of %s", t.id, c.name)
			}
			for row := len(t.entities); row < column.Cap() && !c.mem.Plain; row++ {
				if !c.mem.Value(column.At(uint32(row))).IsZero() {
					return fmt.Errorf("table %d keeps a removed %s from the collector", t.id, c.name)
				}
			}
		}
	}
	return nil
}

func (w *World) checkTags() error {
	for _, c := range w.registry.sparse {
		for i := range c.tagged.All() {
			if slot := w.index.Slots()[i]; slot.Table == 0 || slot.Flags&flagTagged == 0 {
				return fmt.Errorf("slot %d has the sparse tag %s, but is dead or not flagged", i, c.name)
			}
		}
	}
	return nil
}

func (w *World) checkTrackers() error {
	for n, t := range w.tracking.trackers {
		for i, slot := range w.index.Slots() {
			if want := slot.Table != 0 && t.filter.matches(w, uint32(i)); t.members.Has(uint32(i)) != want {
				return fmt.Errorf("tracker %d is wrong about slot %d, whose match is %v", n, i, want)
			}
		}
	}
	return nil
}

// checkFeeds verifies the caches by which a change decides that nobody need be told.
func (w *World) checkFeeds() error {
	for _, t := range w.tables.list[1:] {
		fresh := table{id: t.id, components: t.components, derived: t.derived}
		fresh.refresh(w)
		if t.plain != fresh.plain || t.quietSpawn != fresh.quietSpawn || t.quietDestroy != fresh.quietDestroy || !slices.Equal(t.spawnFeeds, fresh.spawnFeeds) {
			return fmt.Errorf("table %d is wrong about who hears of a spawn", t.id)
		}
	}
	for _, c := range w.Components() {
		for _, via := range c.transitions {
			if via != nil && via.unobserved && c.feed.wants(Added|Removed) {
				return fmt.Errorf("a transition of %s passes over its watchers", c.name)
			}
		}
	}
	return nil
}

func (r *Relation) check() error {
	if err := r.tree.Check(); err != nil {
		return err
	}
	if r.graph != nil {
		if err := r.graph.Check(); err != nil {
			return err
		}
	}
	for n, slot := range r.world.index.Slots() {
		if i := uint32(n); r.TargetCount(i)+r.SourceCount(i) > 0 && (slot.Table == 0 || slot.Flags&r.flag == 0) {
			return fmt.Errorf("slot %d has an edge, but is dead or not flagged", i)
		}
		for target := range r.Targets(uint32(n)) {
			// A key can pass to another entity, which OneOf does not prevent.
			if err := r.world.Structure(nil).Admits(r, r.world.index.At(uint32(n)), r.world.index.At(target)); err != nil && r.oneOf.Key == "" {
				return err
			}
		}
	}
	return nil
}
