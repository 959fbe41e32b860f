package core

import (
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file changes the order of a table's rows, for package propagate.

// WhenRowsAreFree calls f when no loop, hook or system can hold a row: at once unless the world is deferred, and otherwise in
// its turn in the queue. f must run no user code. It is for work that can wait, so a queue that is half full does not take it.
func (w *World) WhenRowsAreFree(f func() error) {
	switch {
	case !w.Deferred():
		if err := f(); err != nil {
			w.Report(err)
		}
	case len(w.queue.commands) < w.queue.limit/2:
		w.enqueueCall(0, call{run: f})
	}
}

// swapRows is SwapRows.
func (t *table) swapRows(a, b uint32, slots []entity.Slot) {
	t.entities[a], t.entities[b] = t.entities[b], t.entities[a]
	slots[t.entities[a].Index()].Row = a
	slots[t.entities[b].Index()].Row = b
	mem.SwapRows(t.columns, a, b)
}
