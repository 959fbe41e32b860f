package core

import (
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// Adding and removing a component have three routes, the quickest first: an inline move, a move
// that nobody observes, and a queued command, which tells hooks, trackers and feeds.

// SetStage is what remains of a Set once the value is in place.
type SetStage uint8

// The stages. The caller may skip EndSet for SetDone.
const (
	SetDone SetStage = iota
	setOverwritten
	setQueued
)

// Set gives e a value of the component of T. It makes no call for a sparse tag.
func Set[T any](c *Component, e Entity, value T) (err error) {
	inline.Outer(func() {
		if TryTag[T](c, e, true) {
			return
		}
		var p mem.Ptr
		var stage SetStage
		p, stage, err = c.BeginSet(e)
		if err != nil {
			return
		}
		*mem.As[T](p) = value
		if stage != SetDone {
			c.EndSet(e, stage)
		}
	})
	return err
}

// BeginSet returns where the caller must put e's new value, before it calls
// EndSet. Splitting the call keeps the value off the heap.
func (c *Component) BeginSet(e Entity) (mem.Ptr, SetStage, error) {
	w := c.world
	if slot := w.index.Find(e); slot != nil && !c.readOnly {
		switch column := c.columns[slot.Table]; {
		case column != nil:
			if !c.removalQueued.Has(e.Index()) {
				w.MustNotBeFrozen()
				return column.At(slot.Row), setOverwritten, nil
			}
		case w.scope.depth == 0:
			if c.canMoveInline(slot.Table) {
				return c.recent.column.At(c.moveInline(e, slot)), SetDone, nil
			}
		case c.checksNothing && w.canQueueAtOnce():
			row := w.queue.stage(&c.staged)
			w.enqueue(opSet, c.id, row, e, 0)
			return c.staged.column.At(row), SetDone, nil
		}
	}
	return c.beginAdd(e)
}

// beginAdd is the rest of BeginSet, apart so that the usual cases need no stack.
func (c *Component) beginAdd(e Entity) (mem.Ptr, SetStage, error) {
	w := c.world
	switch slot := w.index.Find(e); {
	case slot == nil || c.readOnly || c.isAlias:
	case c.tagged.Has(e.Index()) && !c.removalQueued.Has(e.Index()):
		w.MustNotBeFrozen()
		return c.tagValue, setOverwritten, nil
	case w.scope.depth == 0:
		if s := c.transition(slot.Table, true); s.unobserved {
			return s.column.At(w.moveOne(s, e)), SetDone, nil
		}
	}
	if err := c.canQueue("Set", e); err != nil {
		return mem.Ptr{}, SetDone, err
	}
	if err := c.checkWrite(); err != nil {
		return mem.Ptr{}, SetDone, err
	}
	w.Enter()
	for _, excluded := range c.excludes {
		excluded.noteRemoval(e)
	}
	row := w.queue.stage(&c.staged)
	w.enqueue(opSet, c.id, row, e, 0)
	return c.staged.column.At(row), setQueued, nil
}

// EndSet completes a Set.
func (c *Component) EndSet(e Entity, stage SetStage) {
	switch stage {
	case setOverwritten:
		c.overwritten(e)
	case setQueued:
		c.world.Leave()
	}
}

// Remove is Component.Remove for the component of T. It makes no call for a sparse tag.
func Remove[T any](c *Component, e Entity) (err error) {
	inline.Outer(func() {
		if !TryTag[T](c, e, false) {
			err = c.Remove(e)
		}
	})
	return err
}

// Remove takes c from e.
func (c *Component) Remove(e Entity) error {
	if slot := c.world.index.Find(e); slot != nil && c.world.scope.depth == 0 && !c.readOnly {
		if c.canMoveInline(slot.Table) && c.recent.column == nil {
			c.moveInline(e, slot)
			return nil
		}
	}
	return c.remove(e)
}

func (c *Component) remove(e Entity) error {
	w := c.world
	switch slot := w.index.Find(e); {
	case slot == nil || c.readOnly || c.isAlias:
	case w.canQueueAtOnce():
		c.queueRemoval(e)
		return nil
	case w.scope.depth > 0:
	case !c.has(slot.Table, e.Index()):
		return nil
	default:
		if s := c.transition(slot.Table, false); s.unobserved {
			w.moveOne(s, e)
			return nil
		}
	}
	if err := c.canQueue("Remove", e); err != nil {
		return err
	}
	w.Enter()
	c.queueRemoval(e)
	w.Leave()
	return nil
}

func (c *Component) queueRemoval(e Entity) {
	inline.Outer(func() {
		c.world.forecastRemove(c, e)
		c.noteRemoval(e)
		c.world.enqueue(opRemove, c.id, 0, e, 0)
	})
}

func (c *Component) canQueue(op string, e Entity) error {
	if err := c.checkChange(op, e); err != nil {
		return err
	}
	return c.world.canQueue(op, e, &c.Kind)
}

// checkChange returns an error unless users may set and remove c.
func (c *Component) checkChange(op string, e Entity) error {
	if c.readOnly {
		return failure(op, e, &c.Kind, c.readOnlyCause())
	}
	if c.isAlias {
		return failure(op, e, &c.Kind, Compatible([]*Component{c}))
	}
	return nil
}

// applySet gives a living entity the value at src.
func (c *Component) applySet(e Entity, src mem.Ptr) {
	if p := c.Get(e); !p.IsNil() {
		c.mem.Copy(p, src)
		c.overwritten(e)
		return
	}
	c.transition(c.world.index.Find(e).Table, true).apply(c.world, src, e)
}

// applyRemove takes c from a living entity.
func (c *Component) applyRemove(e Entity) {
	if !c.Get(e).IsNil() {
		c.transition(c.world.index.Find(e).Table, false).apply(c.world, mem.Ptr{}, e)
	}
}

// overwritten is called when Set has replaced a value that e had.
func (c *Component) overwritten(e Entity) {
	if c.complete != nil {
		c.complete(c.Get(e))
	}
	c.afterWrite(Replaced, e)
}
