package core

import "github.com/orrery/orrery/internal/mem"

// Derive makes c come and go with base, starting at the given value. It must be
// called before any entity has either. Only the package that calls it writes c,
// straight into its columns.
func (c *Component) Derive(base *Component, initial mem.Ptr) {
	c.base, c.initial, c.fixed, base.derived = base, initial, true, c
}

// Base returns the component that c is derived from, or nil.
func (c *Component) Base() *Component { return c.base }

// Rederived reports new values of a derived component, all of them in place.
func (c *Component) Rederived(entities []Entity) {
	w := c.world
	w.Enter()
	for _, e := range entities {
		c.changed(e)
	}
	for _, e := range entities {
		w.fire(c.hooks[OnSet], e)
	}
	w.Leave()
}
