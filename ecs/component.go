package ecs

import (
	"reflect"

	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// Component is a handle on the component type T in one world. Copies of it are
// equal. Its operations take constant time.
type Component[T any] struct{ c *core.Component }

// Of returns the handle for T, which may be any type, and registers T the first
// time. A type of size zero is a tag, and takes no memory. Keep the handle: Of
// looks the type up and the handle does not.
func Of[T any](w *World, options ...TypeOption) Component[T] {
	if t := reflect.TypeFor[T](); len(options) > 0 {
		spec := specOf("component", t, options)
		c := w.core().RegisterComponent(t, spec.name)
		if spec.sparse {
			c.MakeSparse()
		}
		for _, group := range spec.groups {
			c.JoinGroup(group)
		}
	}
	return Component[T]{core.ComponentOf[T](w.core())}
}

// Name returns the component's stable name.
func (c Component[T]) Name() string { return c.c.Name() }

// Has reports whether e is alive and has the component.
func (c Component[T]) Has(e Entity) bool { return core.Has[T](c.c, e) }

// Get returns a copy of e's value, if it has one. The copy shares the contents
// of its maps, slices and pointers with the world, and a write to those is not
// noticed: use [Component.Mut]. A host's sector does find such a write, when the
// call or tick ends, and logs it. There the copy of a trait shares nothing.
func (c Component[T]) Get(e Entity) (T, bool) { return core.Read[T](c.c, e) }

// Mut marks e's value as changed and returns a pointer to it, or nil if there is
// none. It runs no hook. The pointer is valid until the next structural change.
func (c Component[T]) Mut(e Entity) *T { return mem.As[T](c.c.Mut(e)) }

// Modified marks e's value as changed and runs the set hooks. It fails with
// [ErrDead] or [ErrMissing].
func (c Component[T]) Modified(e Entity) error { return c.c.Modified(e) }

// Set gives e the value, and adds the component if need be. While deferred, an
// add is queued; an overwrite happens at once unless a removal is queued before
// it. It fails with [ErrDead].
func (c Component[T]) Set(e Entity, value T) error { return core.Set(c.c, e, value) }

// Remove takes the component from e, if it has it. It fails with [ErrDead].
func (c Component[T]) Remove(e Entity) error { return core.Remove[T](c.c, e) }

// OnAdd registers a hook that runs when an entity has gained the component.
//
// Hooks of one kind run in the order of their registration, with the world
// deferred, and may change the value. One that panics is reported to the error
// handler, and the operation still completes.
func (c Component[T]) OnAdd(hook func(e Entity, value *T)) { c.hook(core.OnAdd, hook) }

// OnSet registers a hook that runs after the add hooks, and after each Set and
// Modified. Writes through Mut or a query run no hook; [Component.Watch] sees
// those too. Set hooks that call Set are stopped 100 deep, and reported.
func (c Component[T]) OnSet(hook func(e Entity, value *T)) { c.hook(core.OnSet, hook) }

// OnRemove registers a hook that runs just before an entity loses the
// component, whether to Remove, Destroy or Clear.
func (c Component[T]) OnRemove(hook func(e Entity, value *T)) { c.hook(core.OnRemove, hook) }

func (c Component[T]) hook(kind core.HookKind, hook func(Entity, *T)) {
	c.c.Hook(kind, func(e Entity, p mem.Ptr) { hook(e, mem.As[T](p)) })
}
