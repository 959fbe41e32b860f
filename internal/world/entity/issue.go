package entity

import (
	"math/bits"

	"github.com/orrery/orrery/internal/world/inline"
)

// Spawn is SpawnAll for one entity. Package core inlines it, and with it TrySpawn, which is what makes the
// compiler offer the body of TrySpawn to the packages that import core.
func (x *Index) Spawn(table, row uint32) (e Entity) {
	inline.Do(func() {
		e = x.TrySpawn(table, row)
		if e == 0 {
			var id [1]Entity
			x.SpawnAll(id[:], table, row)
			e = id[0]
		}
	})
	return e
}

// TrySpawn is Spawn with no call. It returns zero if one is needed or the index is full.
func (x *Index) TrySpawn(table, row uint32) (e Entity) {
	inline.Inner(func() {
		word := &x.free.Words()[x.low]
		if rest := *word & (*word - 1); rest != 0 && !x.indirect && x.used < x.limit {
			i := x.low<<6 + uint32(bits.TrailingZeros64(*word))
			*word = rest
			x.used++
			e = x.slots[i].occupy(i, table, row)
		}
	})
	return e
}

// TryHold is Hold with no call. It returns zero if one is needed or the index is full.
func (x *Index) TryHold(state State) (e Entity) {
	inline.Inner(func() {
		word := &x.free.Words()[x.low]
		if rest := *word & (*word - 1); rest != 0 && !x.indirect && x.used < x.limit {
			i := x.low<<6 + uint32(bits.TrailingZeros64(*word))
			*word = rest
			x.used++
			x.slots[i].Row = uint32(state)
			e = x.slots[i].ID(i)
		}
	})
	return e
}

// occupy makes the free slot number i alive, and returns its id.
func (s *Slot) occupy(i, table, row uint32) Entity {
	tag := s.tag ^ notAlive
	s.tag, s.Table, s.Row = tag, table, row
	return New(i, tag&MaxGeneration)
}

// SpawnAll issues the lowest free slots to entities that live in consecutive rows, and stores their
// ids. There must be room for them all.
func (x *Index) SpawnAll(ids []Entity, table, row uint32) {
	x.used += len(ids)
	for n := 0; n < len(ids); {
		at := x.seekFree()
		first, word := at<<6, x.free.Words()[at]
		slots, rest := (*[64]Slot)(x.slots[first:]), word
		if rest == ^uint64(0) && len(ids)-n >= 64 {
			occupyAll(slots, (*[64]Entity)(ids[n:]), first, table, row+uint32(n))
			rest, n = 0, n+64
		}
		for ; rest != 0 && n < len(ids); n++ {
			bit := uint32(bits.TrailingZeros64(rest)) & 63
			rest &= rest - 1
			ids[n] = slots[bit].occupy(first+bit, table, row+uint32(n))
		}
		x.free.RemoveWord(at, word&^rest)
	}
	for n := 0; x.observer != nil && n < len(ids); n++ {
		x.observer(ids[n].Index())
	}
}

//go:noinline
func occupyAll(slots *[64]Slot, ids *[64]Entity, first, table, row uint32) {
	for k := range uint32(64) {
		ids[k] = slots[k].occupy(first+k, table, row+k)
	}
}

// seekFree returns the first word with a free slot that may be issued, making one if need be.
func (x *Index) seekFree() uint32 {
	if x.partition != nil {
		return x.seekClientBlock()
	}
	word, ok := x.free.NextWord(x.low)
	if !ok {
		word = uint32(len(x.slots) >> 6)
		x.grow(2 * len(x.slots))
	}
	x.low = word
	return word
}

// Hold issues the lowest free slot as Reserved or Pending. The index must not
// be full.
func (x *Index) Hold(state State) Entity {
	e := x.Spawn(0, 0)
	x.Suspend(e, state)
	return e
}

// Suspend makes an id that the index holds Reserved or Pending.
func (x *Index) Suspend(e Entity, state State) {
	x.note(e.Index())
	s := &x.slots[e.Index()]
	s.tag, s.Table, s.Row = uint32(e)^notAlive, 0, uint32(state)
}

// Place points the slots of some ids that the index holds at consecutive rows, which makes them alive.
func (x *Index) Place(ids []Entity, table, row uint32) {
	for n := 0; x.observer != nil && n < len(ids); n++ {
		x.observer(ids[n].Index())
	}
	slots := x.slots
	for n, e := range ids {
		s := &slots[e.Index()]
		s.tag, s.Table, s.Row = uint32(e), table, row+uint32(n)
	}
}
