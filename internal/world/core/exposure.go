package core

import (
	"bytes"
	"sync"

	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// A write can get past the change feed: through the map in a copy from Get, through a read-only
// row, or through a row after its iteration. A world that is logged must miss none, so it keeps
// track of which values game code has been given, and looks at those when the code has returned.
// To lend a value is to give it out in such a way.

// Exposure is the values of one component or relation that game code has had access to since the
// last Reset. A relation's are counted by source.
type Exposure struct {
	// Written has the values whose writes have been noticed in the usual way.
	Written Watcher
	// Lent has the values that may have been written unnoticed. It is complete only for an opaque type.
	Lent bitset.Set

	// These hold each lent value as it was, unless the type is opaque and a copy would prove
	// nothing. ends has where each stretch of them that was consecutive in a table ends.
	entities []Entity
	before   *mem.Column
	ends     []int
	marked   int // how many of entities are in Lent

	// lock guards all but Written while the workers of a parallel loop run.
	lock sync.RWMutex
}

// noEntities is the index in which Read finds nothing. It is never written.
var noEntities entity.Index

// Expose starts to keep track of the values that are given out: those of a component, or the data of a
// relation's edges, which must be opaque.
func (k *Kind) Expose() *Exposure {
	k.exposure = &Exposure{}
	if k.mem.Opaque {
		k.world.opaque = append(k.world.opaque, k.exposure)
	} else {
		k.exposure.before = mem.NewColumn(k.mem, 0)
	}
	if k.component != nil {
		k.component.guard()
	}
	k.Watch(&k.exposure.Written)
	return k.exposure
}

// AuditReads has loops notice writes to c through their read-only rows as they do any other.
// It is cheaper than Expose, and misses a write through a row after its iteration. The type must
// not be opaque.
func (c *Component) AuditReads() {
	c.auditsReads = true
	c.guard()
}

// guard sends every way in which c is given out down its slower path.
func (c *Component) guard() {
	c.guarded = c.mem.Size > 0 // a tag has nothing to write
	c.world.version++
	if c.mem.Opaque {
		c.readIndex = &noEntities
	}
}

// Read returns the address from which to copy e's value for game code, or nil.
func (c *Component) Read(e Entity) mem.Ptr {
	p := c.Get(e)
	switch {
	case p.IsNil() || !c.mem.Opaque:
	case c.shielded():
		p = c.mem.New()
		c.copyOut(e, p)
	case c.exposure != nil:
		c.exposure.lend(c.world, e.Index())
	}
	return p
}

// copyOut copies e's value to dst for game code.
func (c *Component) copyOut(e Entity, dst mem.Ptr) {
	c.mem.Copy(dst, c.Get(e))
	if !c.guarded || !c.mem.Opaque {
		return
	}
	c.detachTrait(dst)
	if c.exposure != nil && !c.Sealed() {
		c.exposure.lend(c.world, e.Index())
	}
}

// Read is Get for data that is copied for game code.
func (r *Relation) Read(source, target Entity) mem.Ptr {
	p := r.Get(source, target)
	if r.exposure != nil && !p.IsNil() {
		r.exposure.lend(r.world, source.Index())
	}
	return p
}

// Lend takes note that the values and edges of some entities are being copied, perhaps shallowly.
func (w *World) Lend(entities []Entity) {
	for _, x := range w.opaque {
		for _, e := range entities {
			x.lend(w, e.Index())
		}
	}
}

// lend takes note of an opaque value.
func (x *Exposure) lend(w *World, i uint32) {
	if w.scope.frozen {
		x.lock.Lock()
		defer x.lock.Unlock()
	}
	x.Lent.Add(i)
}

// guardRows returns the address of the array that a loop gets for a window, whose runs count from a row of a table.
// The window of a worker has one run, which starts there.
func (c *Component) guardRows(t *table, origin uint32, window []rowRange) mem.Ptr {
	column, lent, shielded := c.columns[t.id], c.exposure != nil && !c.Sealed(), c.shielded()
	var copies mem.Ptr
	for _, run := range window {
		first := origin + run.first
		if lent {
			c.lendRows(t.entities[first:origin+run.end], column.At(first))
		}
		if shielded {
			copies = c.copyRows(t, int(first), run.len())
		}
	}
	switch {
	case !shielded:
		return column.At(origin)
	case c.world.scope.frozen:
		return copies
	}
	return c.shield.rows[t.id].At(origin)
}

// lendRows takes note of some consecutive rows, whose values start at the given address.
func (c *Component) lendRows(entities []Entity, values mem.Ptr) {
	switch x := c.exposure; {
	case c.world.scope.frozen:
		c.lendRowsToWorker(entities, values)
	case x.before == nil:
		markAll(&x.Lent, entities)
	case len(x.entities) < len(c.world.index.Slots()):
		x.keep(entities, values) // which costs less than to find out whether they are there
	default:
		x.markKept()
		if !x.lentAll(entities) {
			x.keep(entities, values)
		}
	}
}

// lendRowsToWorker reads no value that another worker may be writing: one that is lent already,
// or that Mut has given out.
func (c *Component) lendRowsToWorker(entities []Entity, values mem.Ptr) {
	x := c.exposure
	x.lock.RLock()
	done := x.lentAll(entities)
	x.lock.RUnlock()
	if done {
		return
	}
	// The locks are taken in the order of a worker that sorts a query, and lends what it compares.
	c.world.scope.lock.Lock()
	defer c.world.scope.lock.Unlock()
	x.lock.Lock()
	defer x.lock.Unlock()
	x.markKept()
	for row, e := range entities {
		if x.before != nil && !x.Lent.Has(e.Index()) && !c.parallelWrites.Has(e.Index()) {
			x.keep(entities[row:row+1], values.Add(uintptr(row)*c.mem.Size))
		}
		x.Lent.Add(e.Index())
	}
}

func (x *Exposure) lentAll(entities []Entity) bool {
	for _, e := range entities {
		if !x.Lent.Has(e.Index()) {
			return false
		}
	}
	return true
}

// markKept brings Lent up to date with the copies.
func (x *Exposure) markKept() {
	markAll(&x.Lent, x.entities[x.marked:])
	x.marked = len(x.entities)
}

// keep copies the values of some consecutive rows.
func (x *Exposure) keep(entities []Entity, values mem.Ptr) {
	first := len(x.entities)
	x.entities = append(x.entities, entities...)
	x.ends = append(x.ends, len(x.entities))
	x.before.Reserve(len(x.entities))
	x.before.Load(uint32(first), values, len(entities))
}

// ReportMissedWrites calls ReportWrite for each value of c, which is not opaque, that differs from when it was
// lent although no write was noticed.
func (c *Component) ReportMissedWrites() {
	x, first := c.exposure, 0
	for _, end := range x.ends {
		if c.unchanged(x.entities[first:end], x.before.At(uint32(first))) {
			first = end
		}
		for ; first < end; first++ {
			e := x.entities[first]
			if x.Written.Touched.Has(e.Index()) {
				continue
			}
			if now := c.Get(e); !now.IsNil() && c.mem.Diff(x.before.At(uint32(first)), now, 1) != 0 {
				c.ReportWrite(e)
			}
		}
	}
}

// unchanged reports whether some entities are still one run, with the same bytes.
func (c *Component) unchanged(entities []Entity, before mem.Ptr) bool {
	now := c.Get(entities[0])
	return !now.IsNil() && len(c.world.firstRun(entities).Entities) == len(entities) && c.sameBytes(before, now, len(entities))
}

// sameBytes reports whether the n values at a and at b are the same down to their padding.
func (c *Component) sameBytes(a, b mem.Ptr, n int) bool {
	size := n * int(c.mem.Size)
	return bytes.Equal(mem.Slice[byte](a, size), mem.Slice[byte](b, size))
}

// ReportWrite publishes a write that the feed has missed, to e's component or to the data of one of its edges.
// It runs no hook.
func (k *Kind) ReportWrite(e Entity) { k.feed.publish(Written, e) }

// IsEmpty reports whether nothing has been written or lent.
func (x *Exposure) IsEmpty() bool {
	return len(x.entities) == 0 && x.Lent.IsEmpty() && x.Written.Touched.IsEmpty()
}

// Reset forgets what has been written and lent.
func (x *Exposure) Reset() {
	x.Written.Touched.Clear()
	x.Lent.Clear()
	if x.before != nil {
		x.before.Forget(0, len(x.entities))
	}
	x.entities, x.ends, x.marked = x.entities[:0], x.ends[:0], 0
}
