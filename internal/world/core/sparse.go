package core

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// A sparse tag is in no table. The component has a bit for each slot, so setting or clearing it moves nothing,
// and a filter tests it row by row.

// MakeSparse turns c, which takes no space and has not been used, into a sparse tag.
func (c *Component) MakeSparse() {
	if c.sparse {
		return
	}
	w := c.world
	w.MustNotBeFrozen()
	if c.mem.Size != 0 {
		panic(fmt.Sprintf("ecs: %s has fields, so it cannot be Sparse; give the option to a type such as struct{}", c.name))
	}
	if c.inSomeTable() {
		panic(fmt.Sprintf("ecs: %s has been used as an ordinary tag; declare it Sparse before an entity or a spawner has it", c.name))
	}
	c.sparse, c.tagValue = true, c.mem.New()
	w.registry.sparse = append(w.registry.sparse, c)
	slices.SortFunc(w.registry.sparse, byID)
	w.redefinitions++
	w.refresh()
}

func (c *Component) inSomeTable() bool {
	return slices.ContainsFunc(c.columns, func(column *mem.Column) bool { return column != nil })
}

// TryTag sets or clears the sparse tag c of e, if the change can be made at once and concerns no callback.
// It is generic so as to be inlined, and to cost nothing unless T is a tag.
func TryTag[T any](c *Component, e Entity, on bool) (done bool) {
	inline.Do(func() {
		if !mem.IsTag[T]() || !c.quietTag || c.world.scope.depth != 0 || c.readOnly {
			return
		}
		if slot := c.world.index.Find(e); slot != nil {
			done = c.flip(slot, e, on)
		}
	})
	return done
}

// flip sets or clears a quiet tag, and tells its feed. It does nothing, and returns false, if e is as wanted already.
func (c *Component) flip(slot *entity.Slot, e Entity, on bool) (done bool) {
	inline.Inner(func() {
		if c.tagged.Has(e.Index()) == on {
			return
		}
		event := Removed
		if on {
			event = Added
			slot.Flags |= flagTagged
		}
		c.tagged.Flip(e.Index())
		c.feed.publish(event, e)
		done = true
	})
	return done
}

// addTag gives living entities the sparse tag c, and tells nobody.
func (c *Component) addTag(entities []Entity) {
	slots := c.world.index.Slots()
	for _, e := range entities {
		slots[e.Index()].Flags |= flagTagged
	}
	markAll(&c.tagged, entities)
}

// removeTag takes the sparse tag c from those of the entities that have it, and publishes that.
func (c *Component) removeTag(entities []Entity) {
	for _, e := range entities {
		if c.tagged.Has(e.Index()) {
			c.tagged.Remove(e.Index())
			c.feed.publish(Removed, e)
		}
	}
}

// appendTags appends the sparse tags of the entity in slot i, by ID.
func (w *World) appendTags(dst []*Component, i uint32) []*Component {
	if w.index.Slots()[i].Flags&flagTagged == 0 {
		return dst
	}
	for _, c := range w.registry.sparse {
		if c.tagged.Has(i) {
			dst = append(dst, c)
		}
	}
	return dst
}

// forgetTags clears the sparse tags of the slots of entities that are being destroyed.
func (w *World) forgetTags(indexes ...uint32) {
	for _, c := range w.registry.sparse {
		for _, i := range indexes {
			c.tagged.Remove(i)
		}
	}
}

// refreshTags recomputes which sparse tags concern a callback.
func (w *World) refreshTags() {
	w.tagsHaveRemoveHooks = false
	for _, c := range w.registry.sparse {
		c.quietTag = len(c.dependents)+len(c.excludes)+len(c.hooks[OnAdd])+len(c.hooks[OnSet])+len(c.hooks[OnRemove]) == 0 && !c.afterSetup
		w.tagsHaveRemoveHooks = w.tagsHaveRemoveHooks || len(c.hooks[OnRemove]) > 0
	}
}
