package core

import (
	"fmt"

	"github.com/orrery/orrery/internal/bitset"
	"github.com/orrery/orrery/internal/inline"
	"github.com/orrery/orrery/internal/mem"
)

// Component is a component type in one world.
type Component struct {
	Kind
	// columns has an element for each table, which is nil where the table lacks c.
	columns []*mem.Column
	// steps caches, by table id, the move that adds or removes c.
	steps []*step
	// recent is a copy of the direct step that was taken last. Guessing that the next is the same
	// saves the processor a long chain of loads.
	recent directStep

	hooks          [hookKinds][]*hook
	watchers       []*Watcher
	shapeWatchers  []*Watcher // those that hear only of adds and removes
	listeners      []*WriteListener
	probes         []probe
	parallelWrites bitset.Set    // the writes that workers have reported
	shadows        []*mem.Column // spare copies for cursors to compare against

	// fixed means that c is derived or a protected trait, so users may not write it.
	fixed, protected bool

	base    *Component // what c is derived from
	derived *Component // what is derived from c
	initial mem.Ptr    // the first value of a derived component

	rivals []*Component // those that share an exclusive group with c

	isAlias         bool
	implementations []*Component
	boxes           []Box // by implementation

	staged staging
	// leaving holds the entities for which a removal of c is queued. A Set on
	// one of them has to queue behind it. leavingAgain counts their further removals.
	leaving      bitset.Set
	leavingAgain map[uint32]int
}

// Column returns c's column in a table, or nil.
func (c *Component) Column(table uint32) *mem.Column { return c.columns[table] }

// Get returns the address of e's value, which is nil if there is none.
func (c *Component) Get(e Entity) (p mem.Ptr) {
	if slot := c.world.index.Find(e); slot != nil {
		if column := c.columns[slot.Table]; column != nil {
			p = column.At(slot.Row)
		}
	}
	return p
}

// Find is Get with a type. Being generic, it can be inlined into a user's code,
// whose package does not import this one.
func Find[T any](c *Component, e Entity) *T {
	if slot := c.world.index.Find(e); slot != nil {
		if column := c.columns[slot.Table]; column != nil {
			return mem.At[T](column, slot.Row)
		}
	}
	return nil
}

// Read is Find for a copy. It is spelled out, since the compiler keeps a branch for each nil
// that an inlined function may return.
func Read[T any](c *Component, e Entity) (T, bool) {
	return inline.Call(func() (value T, ok bool) {
		index := &c.world.index
		if i, slots := index.Position(e), index.Slots(); i < uint64(len(slots)) {
			if slot := &slots[i]; slot.Holds(e) {
				if column := c.columns[slot.Table]; column != nil {
					return *mem.At[T](column, slot.Row), true
				}
			}
		}
		return value, false
	})
}

// Mut is Get for a caller who will write.
func (c *Component) Mut(e Entity) mem.Ptr {
	if c.fixed {
		c.refuseMut()
	}
	p := c.Get(e)
	switch {
	case p.IsNil() || !c.watched():
	case c.world.scope.frozen:
		c.changedByWorker(e)
	default:
		c.changed(e)
	}
	return p
}

func (c *Component) refuseMut() {
	if c.protected {
		panic(fmt.Sprintf("ecs: Mut of %s, which is a trait; emit an event, and change it in a reactor", c.name))
	}
	panic(fmt.Sprintf("ecs: Mut of %s, which is derived; change %s instead", c.name, c.base.name))
}

// Modified reports a write to e's value.
func (c *Component) Modified(e Entity) error {
	c.world.MustNotBeFrozen()
	switch {
	case !c.world.Alive(e):
		return failure("Modified", e, &c.Kind, ErrDead)
	case c.Get(e).IsNil():
		return failure("Modified", e, &c.Kind, ErrMissing)
	case c.fixed:
		return failure("Modified", e, &c.Kind, c.whyFixed())
	}
	c.written(e)
	return nil
}

// maxSetNesting is how deep set hooks may set components. An overwrite is not
// queued, so the queue's limit cannot stop hooks that feed each other that way.
const maxSetNesting = 100

func (c *Component) written(e Entity) {
	if !c.Observed() {
		return
	}
	w, s := c.world, &c.world.scope
	w.Enter()
	c.changed(e)
	switch {
	case s.runaway || len(c.hooks[OnSet]) == 0:
	case s.setNesting == maxSetNesting:
		s.runaway = true
		w.Report(failure("OnSet", e, &c.Kind, fmt.Errorf(
			"%w: set hooks have called Set %d deep; write through the hook's pointer instead", ErrQueueFull, maxSetNesting)))
	default:
		s.setNesting++
		w.fire(c.hooks[OnSet], e)
		s.setNesting--
		s.runaway = s.runaway && s.setNesting > 0
	}
	w.Leave()
}

// Sequel is what remains of a Set once the value is in place.
type Sequel uint8

// The sequels. The caller may skip EndSet for Done.
const (
	Done Sequel = iota
	sequelWritten
	sequelQueued
)

// BeginSet returns where the caller must put e's new value, before it calls
// EndSet. Splitting the call keeps the value off the heap.
func (c *Component) BeginSet(e Entity) (mem.Ptr, Sequel, error) {
	w := c.world
	if slot := w.index.Find(e); slot != nil {
		if column := c.Column(slot.Table); column == nil {
			if c.steersDirect(slot.Table) {
				return c.recent.column.At(c.moveDirect(e, slot)), Done, nil
			}
		} else if !c.fixed && !c.leaving.Has(e.Index()) {
			w.MustNotBeFrozen()
			return column.At(slot.Row), sequelWritten, nil
		}
	}
	return c.beginAdd(e)
}

// beginAdd is the rest of BeginSet, apart so that the usual cases need no stack.
func (c *Component) beginAdd(e Entity) (mem.Ptr, Sequel, error) {
	w := c.world
	if slot := w.index.Find(e); slot != nil && w.scope.depth == 0 && !c.fixed && !c.isAlias && c.Column(slot.Table) == nil {
		if s := c.step(slot.Table); s.quiet {
			s.move(e, slot, w.index.Slots())
			return s.column.At(slot.Row), Done, nil
		}
	}
	if err := c.canQueue("Set", e); err != nil {
		return mem.Ptr{}, Done, err
	}
	w.Enter()
	for _, rival := range c.rivals {
		w.queue.markLeaving(rival, e)
	}
	row := w.queue.stage(&c.staged)
	w.enqueue(command{op: opSet, id: c.id, entity: e, row: row})
	return c.staged.column.At(row), sequelQueued, nil
}

// EndSet completes a Set.
func (c *Component) EndSet(e Entity, sequel Sequel) {
	switch sequel {
	case sequelWritten:
		c.written(e)
	case sequelQueued:
		c.world.Leave()
	}
}

// Remove takes c from e.
func (c *Component) Remove(e Entity) error {
	if slot := c.world.index.Find(e); slot != nil {
		if c.steersDirect(slot.Table) && c.recent.column == nil {
			c.moveDirect(e, slot)
			return nil
		}
	}
	return c.remove(e)
}

func (c *Component) remove(e Entity) error {
	w := c.world
	if slot := w.index.Find(e); slot != nil && w.scope.depth == 0 && !c.fixed && !c.isAlias {
		if c.Column(slot.Table) == nil {
			return nil
		}
		if s := c.step(slot.Table); s.quiet {
			s.move(e, slot, w.index.Slots())
			return nil
		}
	}
	if err := c.canQueue("Remove", e); err != nil {
		return err
	}
	w.Enter()
	w.queue.markLeaving(c, e)
	w.enqueue(command{op: opRemove, id: c.id, entity: e})
	w.Leave()
	return nil
}

func (c *Component) canQueue(op string, e Entity) error {
	if c.fixed {
		return failure(op, e, &c.Kind, c.whyFixed())
	}
	if c.isAlias {
		return failure(op, e, &c.Kind, Compatible([]*Component{c}))
	}
	return c.world.canQueue(op, e, &c.Kind)
}

// applySet gives a living entity the value at src.
func (c *Component) applySet(e Entity, src mem.Ptr) {
	if p := c.Get(e); !p.IsNil() {
		c.mem.Copy(p, src)
		c.written(e)
		return
	}
	c.step(c.world.index.Find(e).Table).apply(c.world, e, src)
}

// applyRemove takes c from a living entity.
func (c *Component) applyRemove(e Entity) {
	if !c.Get(e).IsNil() {
		c.step(c.world.index.Find(e).Table).apply(c.world, e, mem.Ptr{})
	}
}
