package core

// hookGuard runs any number of component hooks under one Guard. A hook that panics is reported and the rest still
// run: stopping half way would leave a resource released by one hook on an entity that lives on.
type hookGuard struct {
	world *World
	// The hook that was called last is hooks[called-1], for entity.
	hooks  []*hook
	called int
	entity Entity
	// named is the component that the guard has put among the world's activities, at depth, or nil.
	named *Component
	depth int
}

// protect calls work, which runs hooks through g. After a panic it finishes the list that was being run, and
// calls work again, which must go on with the next list. The world must be deferred.
func (g *hookGuard) protect(work func()) {
	w := g.world
	arguments := len(w.scope.hookArguments)
	for {
		err := w.Guard(func() {
			if g.called < len(g.hooks) {
				g.run(g.hooks[g.called:], g.entity)
			}
			work()
		})
		g.endActivity()
		if err == nil {
			return
		}
		if len(w.scope.hookArguments) == arguments {
			panic(err) // it came from the engine, and not from a hook
		}
		w.scope.hookArguments = w.scope.hookArguments[:arguments]
		h := g.hooks[g.called-1]
		h.publishRan(g.entity)
		w.Report(failure(h.kind.String(), g.entity, &h.component.Kind, err))
	}
}

// run runs a list of hooks for e, but not those of sparse tags that it lacks. The list must not be empty.
func (g *hookGuard) run(hooks []*hook, e Entity) {
	w, s := g.world, &g.world.scope
	if s.muted || s.atomic {
		w.postponeHooks(hooks, e)
		return
	}
	g.hooks, g.entity = hooks, e
	for n, h := range hooks {
		c := h.component
		g.called = n + 1
		if c.sparse && !c.tagged.Has(e.Index()) {
			continue
		}
		if s.activities != nil && g.named != c {
			g.beginActivity(c)
		}
		opened, arguments := s.opened, len(s.hookArguments)
		s.hooksRun++
		s.hookArguments = append(s.hookArguments, hookArgument{c, e.Index()})
		if c.shield == nil {
			h.run(e, c.Get(e))
		} else {
			h.call(e)
		}
		if s.opened != opened {
			w.abandonCursors(opened)
		}
		s.hookArguments = s.hookArguments[:arguments]
		if c.feed.wants(HookRan) {
			h.publishRan(e)
		}
	}
}

// postponeHooks keeps add and set hooks for the end of Atomically, unless the world is muted.
func (w *World) postponeHooks(hooks []*hook, e Entity) {
	if !w.scope.muted && hooks[0].kind != OnRemove {
		w.scope.postponed = append(w.scope.postponed, func() { w.runHooks(hooks, e) })
	}
}

// publishRan follows a call, in which the hook may have emptied a watcher and then written.
func (h *hook) publishRan(e Entity) {
	if h.kind != OnRemove {
		h.component.feed.publish(HookRan, e)
	}
}

func (g *hookGuard) beginActivity(c *Component) {
	g.endActivity()
	g.named, g.depth = c, g.world.scope.activities.Push(hookActivity, c.name)
}

func (g *hookGuard) endActivity() {
	if g.named != nil {
		g.world.scope.activities.Pop(g.depth)
		g.named = nil
	}
}
