package sector

import (
	"cmp"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/transfer/persist"
)

// Edit lends the world to a function. What that changes is logged like the work of a system, and is kept even
// if it returns an error. If it panics the machine fails.
type Edit struct {
	Func func(*ecs.World) error
	// Err is what the function has returned.
	Err error
}

func (e *Edit) run(m *Machine) {
	m.watchers.hurry()
	m.lendWorld(func() { m.fail(m.callEdit("Do", e)) })
}

// callEdit returns the function's panic. method is the one of host.Host that a stuck sector is said to be in.
func (m *Machine) callEdit(method string, e *Edit) error {
	running := m.config.Activities
	defer running.Pop(running.Push(method, ""))
	return persist.Protect(func() error {
		e.Err = e.Func((*ecs.World)(m.world))
		return nil
	})
}

// Peek is [Edit] for a function that is only meant to look. If it panics and has changed nothing, the panic is
// its Err, and the machine goes on.
type Peek Edit

func (p *Peek) run(m *Machine) {
	m.cut() // so that the next cut has only the function's work
	m.lendWorld(func() {
		panicked := m.callEdit("Peek", (*Edit)(p))
		p.Err = cmp.Or(panicked, p.Err)
		m.reclaimWorld()
		changed := m.cut()
		if changed || len(m.engine.Effects) > 0 {
			m.fail(panicked) // the work may be half done
		}
	})
}

// Emit runs an event as a transaction, as if a command had emitted it.
type Emit struct {
	Event rules.Emitted
	// IDs has the reserved ids in the event at which its reactors may spawn.
	IDs []ecs.Entity
	// Err is why the transaction has failed, and so changed nothing.
	Err error
}

func (e *Emit) run(m *Machine) { e.Err = m.transact("", e.Event, e.IDs...) }
