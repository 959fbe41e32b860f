package core

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Task is some consecutive rows of a parallel loop.
type Task struct {
	run        *Cursor
	first, end int
	queued     []func()
	panic      *PanicError
}

// Queue has f called after the loop, or at once if that has ended.
func (t *Task) Queue(f func()) {
	if t.run.world.scope.frozen {
		t.queued = append(t.queued, f)
	} else {
		f()
	}
}

// tasksPerWorker evens out rows of unequal cost.
const tasksPerWorker = 16

// Parallel calls visit for each match, on several goroutines. Then it calls what
// the tasks queued, in row order, so nothing depends on how the rows were split.
// A row that panics, or ends its goroutine, does not stop the others; the first
// panic is raised again at the end.
func (q *Query) Parallel(workers int, visit func(task *Task, e Entity, bases *Bases, row int)) {
	w := q.world
	w.Defer(func() {
		runs, rows := q.allRuns()
		size := max(1, rows/workers/tasksPerWorker)
		var tasks []Task
		for _, run := range runs {
			for first := 0; first < len(run.Entities); first += size {
				tasks = append(tasks, Task{run: run, first: first, end: min(first+size, len(run.Entities))})
			}
		}

		for a := range w.scope.openAudits {
			if a.before != nil {
				a.checkpoint()
			}
		}
		w.settle() // what workers read must not catch up under them
		w.scope.frozen = true
		var next atomic.Int64
		var group sync.WaitGroup
		var work func(n int64)
		work = func(n int64) {
			defer func() {
				if n <= int64(len(tasks)) { // a visit has called runtime.Goexit
					group.Go(func() { work(n) })
				}
			}()
			for ; n <= int64(len(tasks)); n = next.Add(1) {
				for task := &tasks[n-1]; task.first < task.end; {
					task.resume(visit)
				}
			}
		}
		for range min(workers, rows) {
			group.Go(func() { work(next.Add(1)) })
		}
		group.Wait()
		w.unfreeze()

		for _, run := range runs {
			run.endWindow()
		}
		for i := range tasks {
			for _, f := range tasks[i].queued {
				f()
			}
		}
		for i := range tasks {
			if tasks[i].panic != nil {
				panic(tasks[i].panic)
			}
		}
	})
}

// allRuns begins every run of the query at once, each with a cursor of its own.
func (q *Query) allRuns() (runs []*Cursor, rows int) {
	c := q.Open(NoAccess)
	c.access = ByChunk
	c.limitWindows()
	for f := &c.finder; f.find(q, c.maxRows, ByChunk); {
		for _, found := range f.found {
			run := &Cursor{world: q.world, query: q, access: ByChunk, begun: 1}
			run.beginOneRun(f.table, found)
			runs = append(runs, run)
			rows += found.len()
		}
	}
	c.Stop(0)
	return runs, rows
}

// resume visits the task's rows up to the end or to one that panics.
func (t *Task) resume(visit func(*Task, Entity, *Bases, int)) {
	row := t.first
	defer func() {
		value := recover()
		if value == nil && row < t.end {
			value = "a visit of a parallel loop has called runtime.Goexit"
		}
		if value != nil && t.panic == nil {
			t.panic = &PanicError{Value: value, Stack: debug.Stack()}
		}
		t.first = row + 1
	}()
	for ; row < t.end; row++ {
		visit(t, t.run.Entities[row], &t.run.Base, row)
	}
}

// MustNotBeFrozen guards what would be a data race in a worker.
func (w *World) MustNotBeFrozen() {
	if w.scope.frozen {
		panic("ecs: a worker of a parallel loop changed the world; do it in Worker.Queue")
	}
}

// noteWorkerWrite records a write for unfreeze to publish.
func (c *Component) noteWorkerWrite(e Entity) {
	s := &c.world.scope
	s.lock.Lock()
	defer s.lock.Unlock()
	c.parallelWrites.Add(e.Index())
}

func (w *World) unfreeze() {
	w.scope.frozen = false
	for _, c := range w.Components() {
		for i := range c.parallelWrites.All() {
			c.feed.publish(Written, w.index.At(i))
		}
		c.parallelWrites.Clear()
	}
}
