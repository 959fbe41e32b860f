package change

import (
	"bytes"
	"hash/maphash"
	"maps"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/bitset"
)

// Differ turns the values in a log's changes into patches. It must be given each change that is logged, in order,
// and be told of each checkpoint that is taken.
//
// A patch's base is always a value that this differ has seen logged, and that every checkpoint since has too. So
// the patch is right from whichever checkpoint a reader starts, and whether or not those are ever stored.
//
// It keeps no copy of the world: only the values that have changed lately, within a budget, and the signatures of
// large values. Any other value is left whole.
type Differ struct {
	columns map[*Type]*columnBases
	// based has every slot with a base, and perhaps some others. reset has the slots of the change in hand.
	based, reset bitset.Set
	// kept is the bytes that count towards the budget.
	kept, budget int
	// Since the last eviction there have been that many changes, and that many bytes have found no room.
	changes, refused int

	seed    maphash.Seed
	matcher matcher
}

// columnBases is what a differ knows of one type.
type columnBases struct {
	bases   map[uint32]*base
	patches Patches
	indexes []uint32 // of the values that stay whole
	// byFields means that the type is patched by fields. A signature gives only splices, so it never has one.
	byFields bool
}

// isLarge reports whether a value is one that has a signature when it is not kept.
func (c *columnBases) isLarge(value []byte) bool { return len(value) >= largeValue && !c.byFields }

// base is what an entity's value was when it was last logged.
type base struct {
	value []byte
	// signature is nil if the value is kept.
	signature *signature
	// used means that it has been logged since the last eviction.
	used bool
}

const (
	// The budget is minBudget bytes, and budgetPerEntity more for each entity in the world.
	minBudget, budgetPerEntity = 512 << 10, 32
	// baseOverhead is about what a base takes besides its value.
	baseOverhead = 72
	// A value of up to smallValue bytes is always logged whole. One of largeValue or more always has a base,
	// unless it is patched by fields.
	smallValue, largeValue = 8, 1 << 10
	// evictEvery is the fewest changes between two evictions that make room.
	evictEvery = 64
	// maxScratch is the size of the largest buffer that is kept for the next change.
	maxScratch = 1 << 18
)

// NewDiffer returns a differ that knows no value.
func NewDiffer() *Differ {
	return &Differ{columns: map[*Type]*columnBases{}, seed: maphash.MakeSeed()}
}

// Patch replaces values by patches, where those are shorter. It writes to the change's Values, and the change is
// valid until the next call. A type must be the same pointer in each change. entities is how many the world has.
//
// It returns the bytes of the values that a reader must build anew from splices, as [State.Spliced] counts them.
func (d *Differ) Patch(c *Change, entities int) (spliced int64) {
	d.budget = minBudget + budgetPerEntity*entities
	d.changes++
	// Values that are in use stay, so that more of them than fit do not push each other out in turn.
	if d.changes >= evictEvery && d.refused > d.budget/4 || d.kept > 2*d.budget {
		d.evict()
	}
	for _, slot := range c.Slots {
		i := slot.ID.Index()
		d.reset.Add(i)
		if d.based.Has(i) {
			d.based.Remove(i)
			for _, column := range d.columns {
				d.forget(column, i)
			}
		}
	}
	for n := range c.Columns {
		if column := &c.Columns[n]; column.Type.Role == Component || column.Type.Role == Resource {
			spliced += d.patchColumn(column)
		}
	}
	d.reset.Clear()
	if cap(d.matcher.blocks) > maxScratch/4 {
		d.matcher = matcher{}
	}
	return spliced
}

func (d *Differ) patchColumn(c *Column) (spliced int64) {
	t := c.Type
	size, fixed := t.Schema.FixedSize()
	if fixed && size <= smallValue {
		return 0
	}
	known := d.columns[t]
	if known == nil {
		known = &columnBases{bases: map[uint32]*base{}, byFields: t.fieldEnds != nil}
		d.columns[t] = known
	}
	for _, i := range c.Removed {
		d.forget(known, i)
	}
	known.patches.Reset()
	indexes, whole, values := known.indexes[:0], 0, wire.NewReader(c.Values)
	for _, i := range c.Indexes {
		start := values.Offset()
		if fixed {
			values.Take(size)
		} else {
			t.Schema.Skip(values, 1)
		}
		value := c.Values[start:values.Offset()]
		// Most small values of a new entity never change.
		if (known.isLarge(value) || !d.reset.Has(i)) && d.patchValue(t, known, i, value) {
			if !known.byFields {
				spliced += int64(len(value))
			}
			continue
		}
		if whole != start {
			copy(c.Values[whole:], value)
		}
		indexes, whole = append(indexes, i), whole+len(value)
	}
	c.Indexes, c.Values, c.Patches = indexes, c.Values[:whole], known.patches
	known.indexes = indexes
	if 4*(cap(indexes)+cap(c.Patches.Indexes))+cap(c.Patches.Edits)+cap(c.Patches.Data) > maxScratch {
		known.indexes, known.patches = nil, Patches{}
	}
	return spliced
}

// patchValue reports whether it has added a patch for a value. Either way that value is the next base.
func (d *Differ) patchValue(t *Type, known *columnBases, i uint32, value []byte) (patched bool) {
	b, p := known.bases[i], &known.patches
	if b != nil {
		edits, data := len(p.Edits), len(p.Data)
		switch {
		case b.signature != nil:
			b.signature.addSplices(p, d.seed, value)
		case t.fieldEnds != nil:
			p.addFields(t, b.value, value)
		default:
			d.matcher.addSplices(p, b.value, value)
		}
		patched = len(p.Edits)-edits+len(p.Data)-data < len(value)
		if patched {
			p.Indexes = append(p.Indexes, i)
		} else {
			p.Edits, p.Data = p.Edits[:edits], p.Data[:data]
		}
	}
	d.remember(known, i, b, value)
	return patched
}

// remember makes a value the base of a slot, in place of b if that is not nil.
func (d *Differ) remember(known *columnBases, i uint32, b *base, value []byte) {
	if b != nil && len(value) <= cap(b.value) && len(value) >= cap(b.value)/2 {
		b.value, b.used = append(b.value[:0], value...), true
		return
	}
	room, capacity := d.budget-d.kept, len(value)
	if b != nil {
		room += b.cost()
		capacity += len(value) / 8 // it has changed its size, and may well grow again
	}
	if d.reset.Has(i) {
		room -= d.budget - minBudget/2 // most of the budget is for values that are known to change
	}
	fits := capacity+baseOverhead <= room
	if !fits {
		d.refused += len(value)
	}
	if len(value) <= smallValue || !fits && !known.isLarge(value) {
		d.forget(known, i)
		return
	}
	if b == nil {
		b = &base{}
		known.bases[i] = b
		d.based.Add(i)
	}
	if !fits {
		d.sign(b, value)
		return
	}
	d.kept -= b.cost()
	*b = base{value: append(make([]byte, 0, capacity), value...), used: true}
	d.kept += b.cost()
}

// cost returns what a base takes of the budget.
func (b *base) cost() int {
	if b.value == nil {
		return 0
	}
	return cap(b.value) + baseOverhead
}

// sign leaves a base with only the signature of a value.
func (d *Differ) sign(b *base, value []byte) {
	if b.signature == nil {
		b.signature = &signature{}
	}
	b.signature.renew(d.seed, value)
	d.kept -= b.cost()
	b.value = nil
}

func (d *Differ) forget(known *columnBases, i uint32) {
	if b := known.bases[i]; b != nil {
		d.kept -= b.cost()
		delete(known.bases, i)
	}
}

// evict gives up the values that have not been logged since it last ran.
func (d *Differ) evict() {
	for _, known := range d.columns {
		before := len(known.bases)
		for i, b := range known.bases {
			switch {
			case b.used || b.value == nil:
				b.used = false
			case known.isLarge(b.value):
				d.sign(b, b.value)
			default:
				d.forget(known, i)
			}
		}
		if len(known.bases) < before/2 { // a map never gives memory back
			known.bases = maps.Collect(maps.All(known.bases))
		}
	}
	d.changes, d.refused = 0, 0
}

// Checkpoint forgets each base that a checkpoint, taken after the last change, has otherwise. That happens to a
// value whose writes are not logged, or that is encoded differently each time. valueOf returns the checkpoint's
// value of a slot, or nil.
func (d *Differ) Checkpoint(valueOf func(t *Type, index uint32) []byte) {
	for t, known := range d.columns {
		for i, b := range known.bases {
			value := valueOf(t, i)
			if b.signature != nil && !b.signature.matches(d.seed, value) || b.signature == nil && !bytes.Equal(b.value, value) {
				d.forget(known, i)
			}
		}
	}
	d.evict()
}
