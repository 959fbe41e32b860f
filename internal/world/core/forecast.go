package core

import (
	"iter"

	"github.com/orrery/orrery/internal/world/mem"
)

// This file lets package transform look ahead in the queue. Its queued changes read and rewrite
// values that user code can also write at once, so it has to keep the two in order.

// Forecaster shows the outcome of queued changes in the world's values before they are applied.
type Forecaster interface {
	// Destroying is called just before a destroy of e is queued, and DestroyingAll before one of many together.
	Destroying(e Entity)
	DestroyingAll(entities []Entity)
	// ChangingOwned is called just before a change of an edge is queued, if its relation has OwnsTargets.
	ChangingOwned(edge QueuedChange)
	// Removing is called just before a removal of c from e is queued, if there is anything to withdraw.
	Removing(c *Component, e Entity)
	// Withdraw takes what it has shown out of the world. It is called before queued changes are
	// applied or discarded, and may queue more.
	Withdraw()
	// Swap takes what it has shown out of the world, and the next call puts it back.
	Swap()
}

// forecastState is the part of a world that serves its Forecaster.
type forecastState struct {
	forecaster Forecaster
	// active means that the forecaster has looked at the queue since it last withdrew.
	active bool
	// next is the position of the first command that a forecast takes in. While the queue is being
	// applied, that leaves out all but those which the present command's hooks have queued.
	next int
}

// SetForecaster gives the world its one forecaster.
func (w *World) SetForecaster(f Forecaster) { w.queue.forecast.forecaster = f }

// AsApplied calls f, which must not write, with no outcome of a queued change in the world's values.
func (w *World) AsApplied(f func()) {
	if a := &w.queue.forecast; a.active {
		a.forecaster.Swap()
		defer a.forecaster.Swap()
	}
	f()
}

func (w *World) forecastDestroy(e Entity) {
	if f := w.queue.forecast.forecaster; f != nil {
		f.Destroying(e)
	}
}

// enqueueEdge queues a change of an edge of r.
func (r *Relation) enqueueEdge(c command) {
	w := r.world
	if f := w.queue.forecast.forecaster; f != nil && r.rules&OwnsTargets != 0 {
		f.ChangingOwned(w.queuedChange(c))
	}
	w.enqueue(c.op, c.id, c.row, c.entity, c.target)
}

func (w *World) forecastRemove(c *Component, e Entity) {
	if a := &w.queue.forecast; a.active {
		a.forecaster.Removing(c, e)
	}
}

func (w *World) withdrawForecast() {
	a := &w.queue.forecast
	if a.active {
		a.active = false
		a.forecaster.Withdraw()
	}
	a.next = len(w.queue.commands)
}

// TakeQueuedRange returns the range of the commands that have been queued since it was last called. The
// forecaster must queue a change straight afterwards, and is then certain to be asked to withdraw.
func (w *World) TakeQueuedRange() (first, end int) {
	a := &w.queue.forecast
	first, end = min(a.next, len(w.queue.commands)), len(w.queue.commands)
	a.active, a.next = true, end
	return first, end
}

// QueuedChange is a queued change of an edge or, if Relation is nil, of the key of Source. A removal with no
// target is of all the source's edges.
type QueuedChange struct {
	Relation       *Relation
	Source, Target Entity
	Removed        bool
	// Acyclic means that the edge is refused if it closes a cycle, whatever its relation allows.
	Acyclic bool
	Key     string
}

func (w *World) queuedChange(c command) QueuedChange {
	if c.op == opSetKey {
		return QueuedChange{Source: c.entity, Key: w.queue.keys[c.row]}
	}
	return QueuedChange{Relation: w.registry.relations[c.id], Source: c.entity, Target: c.target, Removed: c.op == opUnlink, Acyclic: c.op == opReparent}
}

// QueuedChanges yields the changes of edges and keys among a range of commands.
func (w *World) QueuedChanges(first, end int) iter.Seq[QueuedChange] {
	return func(yield func(QueuedChange) bool) {
		for _, c := range w.queue.commands[first:end] {
			switch c.op {
			case opLink, opLinkData, opReparent, opUnlink, opSetKey:
				if !yield(w.queuedChange(c)) {
					return
				}
			}
		}
	}
}

// QueuedValues yields what the spawns, sets and removals among a range of commands do to some components.
func (w *World) QueuedValues(first, end int, among []*Component) iter.Seq[Patch] {
	return func(yield func(Patch) bool) {
		for _, c := range w.queue.commands[first:end] {
			for _, component := range among {
				p := Patch{Entity: c.entity, Component: component}
				switch {
				case c.op == opSpawn && component.columns[c.id] != nil:
					p.Value = w.tables.list[c.id].stagingOf(component).At(c.row)
				case (c.op == opSet || c.op == opSetAll) && c.id == component.id:
					p.Value = component.staged.column.At(c.row)
				case c.op != opRemove && c.op != opRemoveAll || c.id != component.id:
					continue
				}
				entities := []Entity{c.entity}
				if c.entity == 0 {
					entities = w.queue.batchOf(c)
				}
				for _, p.Entity = range entities {
					if !yield(p) {
						return
					}
				}
			}
		}
	}
}

// QueueChecked is Queue for a change that Do has allowed, or that repeats a write which has
// succeeded. The world must be deferred.
func (w *World) QueueChecked(e Entity, f func() error) { w.enqueueCall(e, call{run: f}) }

// Overwrite gives e's value of c other contents, and runs no hook.
func (c *Component) Overwrite(e Entity, value mem.Ptr) {
	c.mem.Copy(c.Get(e), value)
	c.feed.publish(Written, e)
}
