package ecs

// Components returns the names of e's components, sorted. It fails with [ErrDead].
func (w *World) Components(e Entity) ([]string, error) { return w.core().ComponentNames(e) }

// Read is [Component.Get] by name. It fails with [ErrUnknown], [ErrDead] or
// [ErrMissing]. For an alias it is [Alias.Get].
func (w *World) Read(e Entity, component string) (any, error) { return w.core().Read(e, component) }

// Write is [Component.Set] by name. It also fails with [ErrUnknown], or with
// [ErrValue] if the value is not of the component's type.
func (w *World) Write(e Entity, component string, value any) error {
	return w.core().Write(e, component, value)
}
