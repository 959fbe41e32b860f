package core

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/world/mem"
)

// An alias is a Component of interface type that no table has. It stands for
// whichever of its implementations an entity has, the first declared if several.

// Box stores, in the interface at dst, a pointer to the component at src.
type Box func(dst, src mem.Ptr)

// IsAlias reports whether c stands for other components.
func (c *Component) IsAlias() bool { return c.isAlias }

// MakeAlias turns c into an alias.
func (c *Component) MakeAlias() {
	if c.isAlias {
		return
	}
	c.world.MustNotBeFrozen()
	if c.inSomeTable() {
		panic(fmt.Sprintf("ecs: %s is stored as a component, so it cannot be an alias; declare another interface", c.name))
	}
	c.isAlias = true
	c.world.refresh()
}

// Implement adds a component to those that the alias c stands for.
func (c *Component) Implement(by *Component, box Box) {
	w := c.world
	if slices.Contains(c.implementations, by) {
		return
	}
	if w.Deferred() {
		panic(fmt.Sprintf("ecs: %s is given the alias %s inside a loop, hook or system; declare aliases at set-up", by.name, c.name))
	}
	// An entity that leaves a tracker below is read through the alias, and must give what it
	// gave before. It does, because the new implementation has the lowest precedence.
	c.implementations = append(c.implementations, by)
	c.boxes = append(c.boxes, box)
	for _, watcher := range c.feed.watchers {
		by.feed.add(watcher)
	}
	w.redefinitions++
	w.refresh()
	w.Enter()
	for e := range by.Holders {
		w.tracking.findCandidates(by.dependents, e.Index())
	}
	w.beforeChange(pendingChange{})
	w.afterChange()
	w.Leave()
}

// concrete returns the implementations of an alias, and otherwise c alone.
func (c *Component) concrete() []*Component {
	if c.isAlias {
		return c.implementations
	}
	return []*Component{c}
}

// resolveAt is Resolve for the entity in slot i, which is in the given table.
func (c *Component) resolveAt(table, i uint32) *Component {
	if c.has(table, i) {
		return c
	}
	for _, by := range c.implementations {
		if by.has(table, i) {
			return by
		}
	}
	return nil
}

// Resolve returns the component that e has for c, or nil.
func (c *Component) Resolve(e Entity) *Component {
	if slot := c.world.index.Find(e); slot != nil {
		return c.resolveAt(slot.Table, e.Index())
	}
	return nil
}

// Box stores, in the value of the alias c at dst, a pointer to src, which is a
// value of the implementation by.
func (c *Component) Box(by *Component, dst, src mem.Ptr) {
	c.boxes[slices.Index(c.implementations, by)](dst, src)
}

// Capture copies e's value to dst, and reports whether it has one. For an alias
// it stores a pointer to a copy.
func (c *Component) Capture(e Entity, dst mem.Ptr) bool {
	by := c.Resolve(e)
	switch by {
	case nil:
		return false
	case c:
		c.copyOut(e, dst)
	default:
		copied := by.mem.New()
		by.copyOut(e, copied)
		c.Box(by, dst, copied)
	}
	return true
}

// Peek is Get for a function that must only read, such as a comparison. If c is guarded it gives a
// copy, for which it makes or reuses *room. It also works for an alias, at the cost of an allocation.
func (c *Component) Peek(e Entity, room *mem.Ptr) mem.Ptr {
	by := c.Resolve(e)
	switch {
	case by == nil || by == c && !c.guarded:
		return c.Get(e)
	case by.guarded:
		if room.IsNil() {
			*room = c.mem.New()
		}
		c.Capture(e, *room)
		return *room
	}
	boxed := c.mem.New()
	c.Box(by, boxed, by.Get(e))
	return boxed
}
