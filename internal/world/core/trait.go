package core

// Protect makes c a trait, which only the functions that end in Now may write.
func (c *Component) Protect() {
	c.protected, c.readOnly = true, true
	c.world.recipes = recipeCache{}
	c.world.version++
}

// Protected reports whether c is a trait.
func (c *Component) Protected() bool { return c.protected }

// Unprotected calls f with traits as writable as any component.
func (w *World) Unprotected(f func()) {
	protect := func(traits bool) {
		for _, c := range w.Components() {
			c.readOnly = c.base != nil || c.protected && traits
		}
	}
	protect(false)
	defer protect(true)
	f()
}

// readOnlyCause returns the cause of an error about writing a read-only component.
func (c *Component) readOnlyCause() error {
	if c.protected {
		return ErrTrait
	}
	return ErrDerived
}
