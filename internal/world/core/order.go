package core

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/mem"
)

// Criterion is one key of a query's order. With a Component it compares the entity's value, and with a Relation too, that of
// its oldest target that has one. With a Relation alone it is the depth in that, which must be exclusive.
type Criterion struct {
	Component *Component
	Compare   func(a, b mem.Ptr) int
	Relation  *Relation
}

// order keeps a query's matches sorted. It does so when a loop starts: it sorts
// the entities that have changed, and merges them with the rest.
type order struct {
	tracker *Tracker
	// changed has the entities that have entered, have left or may belong elsewhere.
	changed Watcher
	keys    []sortKey // by criterion
	sorted  []uint32
	// readers counts the open cursors that hold sorted or an earlier list.
	readers int

	// These keep their memory from one update to the next.
	spare []uint32
	moved []sortEntry
	known bitset.Set
}

// sortEntry is an entity whose keys have been looked up, so that a comparison need not.
type sortEntry struct {
	first mem.Ptr // its first key
	slot  uint32
	row   uint32 // where sortKey.values has the others
}

func newOrder(w *World, filter *Filter, criteria []Criterion) *order {
	o := &order{tracker: w.Track(filter), keys: make([]sortKey, len(criteria))}
	o.changed.Touched.AddAll(&o.tracker.members)
	o.tracker.Watch(&o.changed)
	for n, c := range criteria {
		o.keys[n].start(c, &o.changed)
	}
	return o
}

func (o *order) close() {
	o.changed.Close()
	o.tracker.Close()
	for n := range o.keys {
		o.keys[n].targets.Close()
	}
}

// entry looks up the keys of the member in slot i, and keeps them in a row.
func (o *order) entry(i, row uint32) sortEntry {
	for n := 1; n < len(o.keys); n++ {
		o.keys[n].values[row] = o.keys[n].find(i, row)
	}
	return sortEntry{o.keys[0].find(i, row), i, row}
}

func (o *order) compare(a, b sortEntry) int {
	if result := o.keys[0].Compare(a.first, b.first); result != 0 {
		return result
	}
	return o.breakTie(a, b)
}

func (o *order) breakTie(a, b sortEntry) int {
	for n := 1; n < len(o.keys); n++ {
		k := &o.keys[n]
		if result := k.Compare(k.values[a.row], k.values[b.row]); result != 0 {
			return result
		}
	}
	return cmp.Compare(a.slot, b.slot)
}

// update brings sorted up to date. If a comparison panics, it can be run again.
func (o *order) update() {
	w, touched := o.tracker.world, &o.changed.Touched
	w.TouchPossibleWrites(&o.changed)
	for n := range o.keys {
		w.TouchPossibleWrites(&o.keys[n].targets)
		o.keys[n].touchSources(touched)
	}
	if touched.IsEmpty() {
		return
	}
	// Something is to be sorted, so no key may be stale.
	w.touchOpenWindows(&o.changed)
	for n := range o.keys {
		w.touchOpenWindows(&o.keys[n].targets)
		o.keys[n].touchSources(touched)
		o.keys[n].prepare(&o.tracker.members, touched)
	}
	kept := o.split()
	if len(o.moved) > 0 {
		o.sort()
		kept = o.merge(kept)
	}
	o.spare, o.sorted = o.sorted, kept
	if o.readers > 0 {
		o.spare = nil
	}
	touched.Clear()
}

// split returns the members that have not changed, and lists the others in moved. Those keep their last order,
// which is nearly right if the keys have only drifted.
func (o *order) split() (kept []uint32) {
	touched, members := &o.changed.Touched, &o.tracker.members
	kept, moved := o.spare[:0], o.moved[:0]
	o.known.Clear()
	for _, i := range o.sorted {
		if !touched.Has(i) {
			kept = append(kept, i)
		} else if members.Has(i) {
			moved = append(moved, sortEntry{slot: i})
			o.known.Add(i)
		}
	}
	for word, ok := touched.NextWord(0); ok && int(word) < len(members.Words()); word, ok = touched.NextWord(word + 1) {
		entered := touched.Words()[word] & members.Words()[word]
		if int(word) < len(o.known.Words()) {
			entered &^= o.known.Words()[word]
		}
		for ; entered != 0; entered &= entered - 1 {
			moved = append(moved, sortEntry{slot: word<<6 + uint32(bits.TrailingZeros64(entered))})
		}
	}
	o.moved = moved
	return kept
}

func (o *order) sort() {
	for n := range o.keys {
		o.keys[n].reserve(len(o.moved)+1, n > 0) // the last row is for merge
	}
	for row := range o.moved {
		o.moved[row] = o.entry(o.moved[row].slot, uint32(row))
	}
	first := o.keys[0].Compare
	slices.SortFunc(o.moved, func(a, b sortEntry) int {
		if result := first(a.first, b.first); result != 0 {
			return result
		}
		return o.breakTie(a, b)
	})
}

// merge adds the moved entities to the rest, from the back and in place. It searches from where the last one went, in
// steps that double, so it looks up few keys whether few have moved or many.
func (o *order) merge(merged []uint32) []uint32 {
	moved, kept := o.moved, len(merged)
	merged = slices.Grow(merged, len(moved))[:kept+len(moved)]
	compare := func(i uint32, to sortEntry) int { return o.compare(o.entry(i, uint32(len(moved))), to) }
	for n := len(moved); n > 0; n-- {
		low, high := 0, kept
		for step := max(1, kept/n); step <= high; step *= 2 {
			if compare(merged[high-step], moved[n-1]) < 0 {
				low = high - step + 1
				break
			}
			high -= step
		}
		at, _ := slices.BinarySearchFunc(merged[low:high], moved[n-1], compare)
		at += low
		copy(merged[at+n:], merged[at:kept])
		merged[at+n-1], kept = moved[n-1].slot, at
	}
	clear(moved) // they would keep outgrown columns alive
	for n := range o.keys {
		o.keys[n].forget(len(moved) + 1)
	}
	return merged
}
