package core

import (
	"slices"

	"github.com/orrery/orrery/internal/world/mem"
)

// A loop writes through plain pointers, so its writes are found by comparing each window with a copy when
// the window ends. Whoever empties a watcher in the middle of one would act on values whose writes have
// not been published yet, so it first calls PublishLoopWrites.

// audit finds the writes to a window of values of a watched component.
type audit struct {
	component *Component
	// entities and values are arrays, of which the window has some runs.
	entities []Entity
	values   mem.Ptr
	window   []rowRange
	rows     int
	before   *mem.Column // a copy of the runs, end to end; nil if the values are opaque
}

// beginAudit starts an audit of the current window.
func (c *Cursor) beginAudit(of *Component, values mem.Ptr) {
	c.audits = append(c.audits, audit{})
	a := &c.audits[len(c.audits)-1]
	a.component, a.entities, a.values, a.window = of, c.Entities, values, c.window
	for _, run := range a.window {
		a.rows += run.len()
	}
	if of.mem.Opaque {
		return
	}
	if n := len(of.spareCopies) - 1; n >= 0 {
		a.before, of.spareCopies = of.spareCopies[n], of.spareCopies[:n]
	} else {
		a.before = mem.NewColumn(of.mem, a.rows)
	}
	a.before.Reserve(a.rows)
	a.copyValues()
}

func (a *audit) valueAt(row uint32) mem.Ptr { return a.values.Add(uintptr(row) * a.component.mem.Size) }

func (a *audit) copyValues() {
	var at uint32
	for _, run := range a.window {
		if run.len() == 1 {
			a.before.Put(at, a.valueAt(run.first))
		} else {
			a.before.Load(at, a.valueAt(run.first), run.len())
		}
		at += run.end - run.first
	}
}

// end reports the writes to the runs that were visited, which are the first.
func (a *audit) end(visited []rowRange) {
	a.report(visited)
	if c := a.component; a.before != nil {
		a.before.Forget(0, a.rows)
		c.spareCopies = append(c.spareCopies, a.before)
	}
}

// checkpoint reports the writes so far to values that are not opaque, and compares
// with the present values from here on.
func (a *audit) checkpoint() {
	if a.report(a.window) {
		a.copyValues()
	}
}

// report publishes the rows that differ among the window's first runs, and returns whether any does.
func (a *audit) report(runs []rowRange) (differs bool) {
	c := a.component
	var at uint32
	for _, run := range runs {
		if run.len() == 0 || c.auditsReads && c.sameBytes(a.before.At(at), a.valueAt(run.first), run.len()) {
			at += run.end - run.first
			continue // as for nearly every run that was only read
		}
		for first := run.first; first < run.end; first += 64 {
			n := min(run.end-first, 64)
			changed := firstBits(int(n))
			if a.before != nil {
				changed = c.diff(a.before.At(at), a.valueAt(first), int(n))
			}
			if changed != 0 {
				c.feed.publishRows(Written, a.entities[first:first+n], changed)
				differs = true
			}
			at += n
		}
	}
	return differs
}

// diff returns a bit for each of up to 64 values that differs in a way that anyone cares about.
func (c *Component) diff(before, after mem.Ptr, n int) (rows uint64) {
	if len(c.feed.fields) == 0 {
		return c.mem.Diff(before, after, n)
	}
	size := c.mem.Size
	for _, at := range c.feed.fields {
		for row := range n {
			if *mem.As[Entity](before.Add(at + uintptr(row)*size)) != *mem.As[Entity](after.Add(at + uintptr(row)*size)) {
				rows |= 1 << row
			}
		}
	}
	return rows
}

// openAudits yields the audits of the windows that loops are in.
func (s *scope) openAudits(yield func(*audit) bool) {
	for _, c := range s.open {
		for i := range c.audits {
			if !yield(&c.audits[i]) {
				return
			}
		}
	}
}

// PublishLoopWrites publishes what the open loops have written to the watcher's components.
// Call it before emptying the watcher.
//
// A long run, such as a whole chunk, is compared only if the watcher has something
// else in it. Otherwise the caller will read no value, the end of the run is soon
// enough, and a call for each row would take quadratic time.
func (w *World) PublishLoopWrites(watcher *Watcher) {
	if w.scope.frozen {
		return // Parallel has done it
	}
	w.checkpointAudits(watcher, false)
	if !watcher.Touched.IsEmpty() {
		w.checkpointAudits(watcher, true)
	}
}

// checkpointAudits publishes the writes to the watcher's components in the open windows that are long, or in the others.
func (w *World) checkpointAudits(watcher *Watcher, long bool) {
	for a := range w.scope.openAudits {
		if a.before != nil && a.rows > watchedRun == long && a.component.feed.has(watcher) {
			a.checkpoint()
		}
	}
}

// TouchPossibleWrites is PublishLoopWrites that also touches what running hooks and loops may have
// written and cannot be compared. It suits an index of values, which a needless touch costs only time,
// while one stale key would misplace whatever is sorted against it.
func (w *World) TouchPossibleWrites(watcher *Watcher) {
	for _, argument := range w.scope.hookArguments {
		if argument.component.feed.has(watcher) && !w.scope.frozen {
			watcher.Touched.Add(argument.index)
		}
	}
	if !w.scope.frozen {
		w.checkpointAudits(watcher, false)
	}
	if !watcher.Touched.IsEmpty() {
		w.touchOpenWindows(watcher)
	}
}

// touchOpenWindows touches all that open loops have written or may have, however long their windows are.
func (w *World) touchOpenWindows(watcher *Watcher) {
	for a := range w.scope.openAudits {
		switch {
		case !a.component.feed.has(watcher):
		case a.before == nil:
			for _, run := range a.window {
				markAll(&watcher.Touched, a.entities[run.first:run.end])
			}
		case a.rows > watchedRun && !w.scope.frozen:
			a.checkpoint()
		}
	}
}

// auditOpenRuns starts the audits that open loops lack because a component was not
// watched when their window began.
func (w *World) auditOpenRuns() {
	for _, c := range w.scope.open {
		for i, stored := range c.storedFields {
			if c.mustAudit(i, stored) && !slices.ContainsFunc(c.audits, func(a audit) bool { return a.component == stored }) {
				c.beginAudit(stored, stored.Get(c.Entities[0]))
			}
		}
	}
}
