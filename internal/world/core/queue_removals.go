package core

import (
	"github.com/orrery/orrery/internal/world/inline"
)

// A Set overwrites at once, unless a removal of the component waits in the queue. This file counts those removals.

// noteRemoval counts a queued command that will take c from e.
func (c *Component) noteRemoval(e Entity) {
	inline.Inner(func() {
		if c.removalQueued.Has(e.Index()) {
			c.extraRemovals[e.Index()]++
		} else {
			c.removalQueued.Flip(e.Index())
		}
	})
}

func (c *Component) forgetRemoval(e Entity) {
	inline.Inner(func() {
		if len(c.extraRemovals) == 0 || !c.forgetExtraRemoval(e.Index()) {
			c.removalQueued.Flip(e.Index())
		}
	})
}

func (c *Component) forgetExtraRemoval(i uint32) (found bool) {
	extra := c.extraRemovals[i]
	if extra > 1 {
		c.extraRemovals[i]--
	} else {
		delete(c.extraRemovals, i)
	}
	return extra > 0
}

// forgetRemovals undoes the noteRemoval calls of a command that has been applied or dropped.
func (w *World) forgetRemovals(c command) {
	var removed []*Component
	switch c.op {
	case opRemove, opRemoveAll:
		removed = w.registry.components[c.id : c.id+1]
	case opSet, opSetAll:
		removed = w.registry.components[c.id].excludes
	}
	for _, component := range removed {
		// A group may have been declared since a Set was queued, so the removal need not have been counted.
		entities := []Entity{c.entity}
		if c.entity == 0 {
			entities = w.queue.batchOf(c)
		}
		for _, e := range entities {
			if component.removalQueued.Has(e.Index()) {
				component.forgetRemoval(e)
			}
		}
	}
}
