package core

import "github.com/orrery/orrery/internal/world/mem"

// Derive makes c come and go with base, starting at the given value. It must be
// called before any entity has either. Only the package that calls it writes c,
// straight into its columns. Loops and hooks get copies, since Go cannot make a
// pointer read-only.
func (c *Component) Derive(base *Component, initial mem.Ptr) {
	c.base, c.initial, c.readOnly, base.derived = base, initial, true, c
	c.Shield(nil)
}

// CompleteWith has f fill in what a value of c leaves out, whenever Set or a spawn gives one.
// Another component must be derived from c.
func (c *Component) CompleteWith(f func(value mem.Ptr)) { c.complete = f }

// Complete makes a value, which may be nil, what the world would store for it.
func (c *Component) Complete(value mem.Ptr) {
	if c.complete != nil && !value.IsNil() {
		c.complete(value)
	}
}

// Base returns the component that c is derived from, or nil.
func (c *Component) Base() *Component { return c.base }

// copyRow returns the address of a copy of the value of a shielded component that e has.
func (c *Component) copyRow(e Entity) mem.Ptr {
	slot := c.world.index.Find(e)
	return c.copyRows(c.world.tables.list[slot.Table], int(slot.Row), 1)
}

// RefreshCopies gives the open loops and the running hooks the present values of a derived component.
func (c *Component) RefreshCopies() {
	w := c.world
	for _, cursor := range w.scope.open {
		for _, stored := range cursor.storedFields {
			if stored == c && cursor.access != NoAccess {
				t, origin := cursor.place()
				for _, run := range cursor.window {
					c.copyRows(t, int(origin+run.first), run.len())
				}
			}
		}
	}
	for _, argument := range w.scope.hookArguments {
		if argument.component == c {
			c.copyRow(w.index.At(argument.index))
		}
	}
}

// ReportDerived reports new values of a derived component, all of them in place.
func (c *Component) ReportDerived(entities []Entity) {
	w := c.world
	w.Enter()
	c.feed.publishAll(Written, entities)
	for _, e := range entities {
		w.runHooks(c.hooks[OnSet], e)
	}
	w.Leave()
}
