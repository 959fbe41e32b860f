package core

import (
	"fmt"

	"github.com/orrery/orrery/internal/world/mem"
)

// Mut is Get for a caller who will write.
func (c *Component) Mut(e Entity) mem.Ptr {
	if c.readOnly {
		c.refuseMut()
	}
	p := c.Get(e)
	switch {
	case p.IsNil() || !c.feed.wants(Written):
	case c.world.scope.frozen:
		c.noteWorkerWrite(e)
	default:
		c.feed.publish(Written, e)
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
	case c.readOnly:
		return failure("Modified", e, &c.Kind, c.readOnlyCause())
	}
	c.afterWrite(Written, e)
	return nil
}

// maxSetNesting is how deep set hooks may set components. An overwrite is not
// queued, so the queue's limit cannot stop hooks that feed each other that way.
const maxSetNesting = 100

// afterWrite publishes a write to a value that e had, and runs the set hooks.
func (c *Component) afterWrite(event Event, e Entity) {
	if !c.Observed() {
		return
	}
	c.world.Enter()
	c.feed.publish(event, e)
	c.runSetHooks(e)
	c.world.Leave()
}

// runSetHooks runs the set hooks for a value that has been overwritten. The world must be deferred.
func (c *Component) runSetHooks(e Entity) {
	w, s := c.world, &c.world.scope
	switch {
	case s.runaway || len(c.hooks[OnSet]) == 0:
	case s.setNesting == maxSetNesting:
		s.runaway = true
		w.Report(failure("OnSet", e, &c.Kind, fmt.Errorf(
			"%w: set hooks have called Set %d deep; write through the hook's pointer instead", ErrQueueFull, maxSetNesting)))
	default:
		s.setNesting++
		w.runHooks(c.hooks[OnSet], e)
		s.setNesting--
		s.runaway = s.runaway && s.setNesting > 0
	}
}

// Observed reports whether anything hears of writes to c.
func (c *Component) Observed() bool { return c.feed.wants(Replaced|Written) || len(c.hooks[OnSet]) > 0 }
