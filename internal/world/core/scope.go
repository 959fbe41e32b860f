package core

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
)

// scope tracks whether the world is deferred, and by whom.
type scope struct {
	// depth counts the open scopes, one for each open cursor among them.
	depth int
	// open holds the open cursors, oldest first; spare those ready for reuse.
	open, spare []*Cursor
	opened      uint64 // how many cursors have been opened

	// hookArguments has what the hooks on the stack were given.
	hookArguments []hookArgument
	// hooksRun counts the calls of hooks.
	hooksRun uint64
	// activities is nil unless a host watches for callbacks that hang.
	activities *Activities

	// frozen is set while the workers of a parallel loop run. lock guards the
	// little that they may change.
	frozen bool
	lock   sync.Mutex

	// setNesting counts the set hooks on the stack. Once there have been too many,
	// runaway keeps more from starting until all have returned.
	setNesting int
	runaway    bool

	// While atomic is set, add and set hooks go on postponed.
	atomic    bool
	postponed []func()

	reason Reason
	muted  bool

	// afterFlush has the functions that run at the end of each flush. unsettled means that they were still
	// making work after SettleRounds the last time, and that this has been reported.
	afterFlush []*func() bool
	unsettled  bool

	origin string // see SetOrigin

	// failures wait until the outermost scope ends, so that the handler finds
	// the world between changes and may do anything, even panic.
	failures []error
	onError  func(error)
}

// Deferred reports whether structural changes are being queued.
func (w *World) Deferred() bool { return w.scope.depth > 0 }

// Enter opens a scope. User code may run before Leave only through Guard.
func (w *World) Enter() {
	w.MustNotBeFrozen()
	w.scope.depth++
}

// Leave closes a scope, and flushes if it was the outermost.
func (w *World) Leave() {
	w.scope.depth--
	if w.scope.depth == 0 && len(w.queue.commands)+len(w.scope.failures)+len(w.scope.afterFlush) > 0 {
		w.flush()
	}
}

// Frozen reports whether the workers of a parallel loop are running.
func (w *World) Frozen() bool { return w.scope.frozen }

// Defer runs f in a scope, which ends even if f panics.
func (w *World) Defer(f func()) {
	w.Enter()
	opened := w.scope.opened
	defer func() {
		w.abandonCursors(opened)
		w.Leave()
	}()
	f()
}

// Guard runs f, which is user code, and returns its panic as a *PanicError.
// The world must be deferred.
func (w *World) Guard(f func()) (err error) {
	opened := w.scope.opened
	defer func() {
		if value := recover(); value != nil {
			panicked, ok := value.(*PanicError) // as a parallel loop raises
			if !ok {
				panicked = &PanicError{Value: value, Stack: debug.Stack()}
			}
			err = panicked
		}
		w.abandonCursors(opened)
	}()
	f()
	return nil
}

// abandonCursors ends the loops that began after the given count and were left
// by a panic.
func (w *World) abandonCursors(opened uint64) {
	for n := len(w.scope.open); n > 0 && w.scope.open[n-1].serial > opened; n = len(w.scope.open) {
		w.scope.open[n-1].abandon()
	}
}

// Report gives err to the error handler once the world is not deferred.
func (w *World) Report(err error) {
	w.Enter()
	w.scope.failures = append(w.scope.failures, w.attribute(err))
	w.Leave()
}

// attribute names the running system in err.
func (w *World) attribute(err error) error {
	if failed := (*Error)(nil); errors.As(err, &failed) && failed.System == "" {
		failed.System = w.scope.origin
	}
	return err
}

// deliverFailures drops the rest if the handler panics, which would otherwise come
// out of some later, innocent call.
func (w *World) deliverFailures() {
	failures := w.scope.failures
	w.scope.failures = nil
	for _, err := range failures {
		w.scope.onError(err)
	}
}

// CloseOpenLoops is for a caller who holds no scope, and to whom game code has returned. It ends the
// query loops that the code has left open, through a panic that it recovered or an iterator that it
// did not stop, and applies what has been queued since, as the end of a system does.
//
// It fails if anything else has been left unfinished. The world is then of no use.
func (w *World) CloseOpenLoops() error {
	s := &w.scope
	if s.depth != len(s.open) || s.frozen || s.atomic || len(s.hookArguments) > 0 {
		return fmt.Errorf("%w: a call into the world has not returned; stop each iterator from iter.Pull, and use the world on one goroutine", ErrDeferred)
	}
	w.Enter()
	w.abandonCursors(0)
	w.Leave() // which also brings groupings up to date, and runs their callbacks
	// An iterator that is resumed later goes on to the end of its run. It then writes to the old array.
	for _, column := range w.abandonedColumns {
		column.Resize(column.Cap())
	}
	w.abandonedColumns = nil
	return nil
}

// noteAbandonedColumns lists the guarded columns of the window that a loop has left open.
func (c *Cursor) noteAbandonedColumns() {
	w := c.world
	for _, stored := range c.storedFields {
		t, _ := c.place()
		if column := stored.columns[t.id]; stored.guarded && !slices.Contains(w.abandonedColumns, column) {
			w.abandonedColumns = append(w.abandonedColumns, column)
		}
	}
}
