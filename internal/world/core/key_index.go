package core

import (
	"hash/maphash"

	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

// Keyed is an entity with its key.
type Keyed struct {
	Entity Entity
	Key    string
}

// keyIndex maps keys to living entities and back. A pair of Go maps would miss the cache four times for each key that
// comes and goes, which is a fifth of the cost of moving a small tree.
type keyIndex struct {
	// entries is indexed by number. Entry 0 and those in unused are zero.
	entries []keyEntry
	unused  []uint32
	// bySlot has an entry's number for exactly the slots with flagKeyed.
	bySlot []uint32
	// buckets is a hash table with linear probing. Its length is a power of two, and at most half of it is full.
	buckets []keyBucket
	seed    maphash.Seed

	inTransit map[string]bool
}

type keyEntry struct {
	Keyed
	hash uint32
}

// keyBucket is empty if entry is 0.
type keyBucket struct{ hash, entry uint32 }

func newKeyIndex() keyIndex {
	return keyIndex{entries: make([]keyEntry, 1), buckets: make([]keyBucket, 4), seed: maphash.MakeSeed(), inTransit: map[string]bool{}}
}

func (x *keyIndex) len() int { return len(x.entries) - 1 - len(x.unused) }

func (x *keyIndex) hash(key string) uint32 { return uint32(maphash.String(x.seed, key)) }

// find returns the entity with a key, or zero.
func (x *keyIndex) find(key string) Entity {
	hash, mask := x.hash(key), uint32(len(x.buckets)-1)
	for at := hash & mask; x.buckets[at].entry != 0; at = (at + 1) & mask {
		if b := x.buckets[at]; b.hash == hash && x.entries[b.entry].Key == key {
			return x.entries[b.entry].Entity
		}
	}
	return 0
}

// keyAt returns the key of the entity in slot i, or "".
func (x *keyIndex) keyAt(i uint32) string {
	if int(i) >= len(x.bySlot) {
		return ""
	}
	return x.entries[x.bySlot[i]].Key
}

// fetch starts to load the bucket that remove will need for the entity in slot i, which must have a key.
func (x *keyIndex) fetch(i uint32) {
	kernel.Fetch(mem.PtrOf(&x.buckets[x.entries[x.bySlot[i]].hash&uint32(len(x.buckets)-1)]), 1)
}

// add gives a key that is not in use to an entity that has none.
func (x *keyIndex) add(e Entity, key string) {
	if len(x.unused) == 0 {
		x.grow()
	}
	last := len(x.unused) - 1
	number, hash := x.unused[last], x.hash(key)
	x.unused = x.unused[:last]
	x.entries[number] = keyEntry{Keyed{e, key}, hash}
	x.bySlot = mem.Extend(x.bySlot, int(e.Index())+1)
	x.bySlot[e.Index()] = number
	x.insert(keyBucket{hash, number})
}

// grow makes one more entry, with room for it in the buckets.
func (x *keyIndex) grow() {
	x.unused = append(x.unused, uint32(len(x.entries)))
	x.entries = append(x.entries, keyEntry{})
	if 2*len(x.entries) <= len(x.buckets) {
		return
	}
	old := x.buckets
	x.buckets = make([]keyBucket, 2*len(old))
	for _, b := range old {
		if b.entry != 0 {
			x.insert(b)
		}
	}
}

func (x *keyIndex) insert(b keyBucket) {
	mask := uint32(len(x.buckets) - 1)
	at := b.hash & mask
	for x.buckets[at].entry != 0 {
		at = (at + 1) & mask
	}
	x.buckets[at] = b
}

// remove takes the key from the entity in slot i, which must have one, and returns it.
func (x *keyIndex) remove(i uint32) string {
	number, mask := x.bySlot[i], uint32(len(x.buckets)-1)
	entry := x.entries[number]
	x.entries[number], x.bySlot[i] = keyEntry{}, 0
	x.unused = append(x.unused, number)
	hole := entry.hash & mask
	for x.buckets[hole].entry != number {
		hole = (hole + 1) & mask
	}
	// A search stops at an empty bucket, so each later one whose search passes the hole moves into it.
	for at := (hole + 1) & mask; x.buckets[at].entry != 0; at = (at + 1) & mask {
		if (at-x.buckets[at].hash)&mask >= (at-hole)&mask {
			x.buckets[hole], hole = x.buckets[at], at
		}
	}
	x.buckets[hole] = keyBucket{}
	return entry.Key
}
