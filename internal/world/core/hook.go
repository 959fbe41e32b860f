package core

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/world/mem"
)

// HookKind says when a hook runs.
type HookKind int

// The kinds of hook.
const (
	OnAdd HookKind = iota
	OnSet
	OnRemove
	hookKinds
)

func (k HookKind) String() string { return [...]string{"OnAdd", "OnSet", "OnRemove"}[k] }

// hook is a registered function. serial orders those of different components.
type hook struct {
	component *Component
	kind      HookKind
	serial    int
	run       func(Entity, mem.Ptr)
}

// hookArgument is a value that a running hook has a pointer to.
type hookArgument struct {
	component *Component
	index     uint32
}

// Hook registers a function that gets an entity and the address of its value.
func (c *Component) Hook(kind HookKind, run func(Entity, mem.Ptr)) {
	c.world.MustNotBeFrozen()
	w := c.world
	w.registry.hooks++
	c.hooks[kind] = append(c.hooks[kind], &hook{component: c, kind: kind, serial: w.registry.hooks, run: run})
	w.refresh()
}

// Hooked reports whether a component or relation has a hook of a kind.
func (k *Kind) Hooked(kind HookKind) bool {
	if k.relation != nil {
		return len(k.relation.hooks[kind]) > 0
	}
	return len(k.component.hooks[kind]) > 0
}

// hooksOf returns the components' hooks of one kind in registration order.
func hooksOf(components []*Component, kind HookKind) (hooks []*hook) {
	for _, c := range components {
		hooks = append(hooks, c.hooks[kind]...)
	}
	slices.SortFunc(hooks, func(a, b *hook) int { return cmp.Compare(a.serial, b.serial) })
	return hooks
}

// runHooks runs hooks for e, as a hookGuard does. The world must be deferred.
func (w *World) runHooks(hooks []*hook, e Entity) {
	if len(hooks) > 0 {
		guard := hookGuard{world: w, hooks: hooks, entity: e}
		guard.protect(func() {})
	}
}

// runAddHooks runs the add hooks and then the set hooks of one entity after another. If hooks is nil, they are those
// of each entity's table.
func (w *World) runAddHooks(hooks *[hookKinds][]*hook, entities []Entity) {
	guard, begun := hookGuard{world: w}, 0 // how many lists have been begun, of which each entity has two
	guard.protect(func() {
		for n := begun / 2; n < len(entities); n++ {
			e, lists := entities[n], hooks
			if lists == nil {
				lists = &w.tables.list[w.index.Slots()[e.Index()].Table].hooks
			}
			if len(lists[OnAdd]) > 0 && begun <= 2*n {
				begun = 2*n + 1
				guard.run(lists[OnAdd], e)
			}
			if len(lists[OnSet]) > 0 {
				begun = 2*n + 2
				guard.run(lists[OnSet], e)
			}
		}
	})
}

// HooksRun returns how many times a hook has been called.
func (w *World) HooksRun() uint64 { return w.scope.hooksRun }

// Mute stops every hook from running, for good.
func (w *World) Mute() { w.scope.muted = true }

// EdgeHook gets the ends of an edge and the address of its data.
type EdgeHook func(source, target Entity, data mem.Ptr)

// Hook registers a function for edges that were added (OnAdd) or are about to
// be removed (OnRemove).
func (r *Relation) Hook(kind HookKind, run EdgeHook) {
	r.world.MustNotBeFrozen()
	r.hooks[kind] = append(r.hooks[kind], run)
	r.refresh()
}

// runHooks runs the hooks for an existing edge. The world must be deferred.
func (r *Relation) runHooks(kind HookKind, source, target uint32) {
	w := r.world
	if w.scope.muted {
		return
	}
	if w.scope.atomic && len(r.hooks[kind]) > 0 {
		if kind != OnRemove {
			w.scope.postponed = append(w.scope.postponed, func() { r.runHooks(kind, source, target) })
		}
		return
	}
	for _, run := range r.hooks[kind] {
		w.scope.hooksRun++
		s, t := w.index.At(source), w.index.At(target)
		if err := w.guardHook(&r.Kind, func() { run(s, t, r.Data(source, target)) }); err != nil {
			w.Report(failure(kind.String(), s, &r.Kind, err))
		}
	}
}
