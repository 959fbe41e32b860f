package core

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/world/inline"

	"github.com/orrery/orrery/internal/world/mem"
)

// The queue is a list of commands of one size, in the order that they were asked for. The
// values that they will write wait in staging columns, and queued functions in a list of calls.

// opcode says what a command does, and so what its fields mean.
type opcode uint8

const (
	opSpawn    opcode = iota // id is a table, row its staging row; a target other than 0 counts in queue.tagged
	opDestroy                // it has only an entity
	opSet                    // id is a component, row its staging row
	opRemove                 // id is a component
	opLink                   // id is a relation
	opLinkData               // id is a relation, row its staging row
	opReparent               // id is a relation
	opUnlink                 // id is a relation; no target means all
	opSetKey                 // row is an index in queue.keys
	opCall                   // row is an index in queue.calls; entity is optional

	// These are opSet, opRemove and opDestroy for a range of queue.batched, which is in target.
	opSetAll
	opRemoveAll
	opDestroyAll
)

// command is a queued change. It has no pointers for the collector to scan.
type command struct {
	op             opcode
	id, row        uint32
	origin         uint32 // an index in queue.origins
	entity, target Entity
}

// call is a queued function. cancel, if not nil, runs in its place if it is discarded.
type call struct {
	run    func() error
	cancel func()
}

// staging holds the values that queued commands will write.
type staging struct {
	column *mem.Column
	rows   int
}

// queue holds the changes that wait for the outermost scope to end. It is reset
// only when it has drained, so limit also stops hooks that feed each other.
type queue struct {
	commands []command
	calls    []call
	keys     []string
	batched  []Entity
	tagged   []*Archetype // those of the spawns that have sparse tags
	origins  []string     // the system that each stretch of commands has come from
	// origin is one more than the position of the scope's origin in origins, or 0 if that is not known.
	origin uint32
	limit  int
	// overflowed means that the handler has been told of the limit.
	overflowed bool
	dropped    uint64
	forecast   forecastState

	// What must be reset along with the commands.
	stagings []*staging
	tables   []*table
}

// Dropped returns how many queued changes found their entity dead.
func (w *World) Dropped() uint64 { return w.queue.dropped }

// Queued reports whether any change waits for the outermost scope to end.
func (w *World) Queued() bool { return len(w.queue.commands) > 0 }

func (q *queue) stage(s *staging) uint32 {
	inline.Do(func() {
		if s.rows == 0 {
			q.stagings = append(q.stagings, s)
		}
		s.rows++
		s.column.Reserve(s.rows)
	})
	return uint32(s.rows - 1)
}

// stageRows returns the first of n new staging rows of t.
func (q *queue) stageRows(t *table, n int) uint32 {
	if t.stagedRows == 0 {
		q.tables = append(q.tables, t)
	}
	t.stagedRows += n
	if t.stagedRows > t.stagingCap {
		t.stagingCap = max(t.stagedRows, 2*t.stagingCap)
		for _, column := range t.staging {
			column.Resize(t.stagingCap)
		}
	}
	return uint32(t.stagedRows - n)
}

func (q *queue) reset() {
	for _, s := range q.stagings {
		s.column.Forget(0, s.rows)
		s.rows = 0
	}
	for _, t := range q.tables {
		for _, column := range t.staging {
			column.Forget(0, t.stagedRows)
		}
		t.stagedRows = 0
	}
	clear(q.calls)
	q.keys = slices.Delete(q.keys, 0, len(q.keys))
	q.forecast.next = 0
	q.overflowed, q.origin = false, 0
	q.batched, q.tagged = q.batched[:0], q.tagged[:0]
	q.commands, q.calls, q.origins = q.commands[:0], q.calls[:0], q.origins[:0]
	q.stagings, q.tables = q.stagings[:0], q.tables[:0]
}

// canQueueAtOnce reports whether the world is deferred, and one more change of a living entity needs no further check.
func (w *World) canQueueAtOnce() bool {
	return w.scope.depth > 0 && !w.scope.frozen && len(w.queue.commands) < w.queue.limit
}

// canQueue returns an error unless one more change to e may be queued.
func (w *World) canQueue(op string, e Entity, kind *Kind) error {
	if !w.Addressable(e) {
		return failure(op, e, kind, ErrDead)
	}
	return w.queueRoom(op, e, kind, 1)
}

func (w *World) queueRoom(op string, e Entity, kind *Kind, n int) error {
	w.MustNotBeFrozen()
	q := &w.queue
	if n <= q.limit-len(q.commands) || w.scope.depth == 0 {
		return nil
	}
	err := w.attribute(failure(op, e, kind, fmt.Errorf(
		"%w: the limit is %d (see ecs.QueueLimit); look for a query loop left by a panic outside World.Defer, or hooks that trigger each other",
		ErrQueueFull, q.limit)))
	if !q.overflowed {
		// The flush that would deliver this may never come.
		q.overflowed = true
		w.scope.onError(err)
	}
	return err
}

func (w *World) enqueue(op opcode, id, row uint32, e, target Entity) {
	inline.Do(func() {
		q := &w.queue
		if q.origin == 0 {
			q.origins = append(q.origins, w.scope.origin)
			q.origin = uint32(len(q.origins))
		}
		n := len(q.commands)
		if n == cap(q.commands) {
			q.commands = slices.Grow(q.commands, 1)
		}
		// Fields are stored one by one. The processor would stall on a copy of a command that has just been put together.
		q.commands = q.commands[:n+1]
		c := &q.commands[n]
		c.op, c.id, c.row, c.origin, c.entity, c.target = op, id, row, q.origin-1, e, target
	})
}

// Queue runs f when its turn comes, in a scope, and reports its error. If e is
// not zero and has died by then, the call is dropped.
func (w *World) Queue(op string, e Entity, f func() error) error {
	if e != 0 && !w.Addressable(e) {
		return failure(op, e, nil, ErrDead)
	}
	if err := w.queueRoom(op, e, nil, 1); err != nil {
		return err
	}
	w.enqueueCall(e, call{run: f})
	return nil
}

func (w *World) enqueueCall(e Entity, c call) {
	w.Enter()
	w.enqueue(opCall, 0, uint32(len(w.queue.calls)), e, 0)
	w.queue.calls = append(w.queue.calls, c)
	w.Leave()
}
