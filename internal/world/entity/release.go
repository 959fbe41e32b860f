package entity

import (
	"math/bits"

	"github.com/orrery/orrery/internal/world/inline"
)

// Release frees slot i for a generation that it has never issued, or retires
// it if there is none.
func (x *Index) Release(i uint32) {
	inline.Do(func() {
		s, word := &x.slots[i], &x.free.Words()[i>>6]
		if s.Flags&Revived != 0 || s.tag&MaxGeneration == MaxGeneration || *word == 0 || x.observer != nil {
			x.release(i)
			return
		}
		*s = Slot{tag: uint32(New(i, s.tag&MaxGeneration+1)) ^ notAlive}
		*word |= 1 << (i & 63)
		x.used--
		x.low = min(x.low, i>>6)
	})
}

// ReleaseAll is Release for the slots of some living entities.
func (x *Index) ReleaseAll(indexes []uint32) {
	slots, words, low, plain := x.slots, x.free.Words(), x.low, 0
	for _, i := range indexes {
		s, word := &slots[i], &words[i>>6]
		if s.Flags&Revived != 0 || s.tag&MaxGeneration == MaxGeneration || *word == 0 || x.observer != nil {
			x.release(i)
			continue
		}
		*s = Slot{tag: (s.tag + 1) ^ notAlive}
		*word |= 1 << (i & 63)
		low, plain = min(low, i>>6), plain+1
	}
	x.low, x.used = min(x.low, low), x.used-plain
}

// ReleaseIDs is Release for some living entities. It gathers each word of the free set in a register, since
// neighbours in the list often have neighbouring slots.
func (x *Index) ReleaseIDs(ids []Entity) {
	for n, slots := 0, x.slots; n < len(ids); {
		word, freed := ids[n].Index()>>6, uint64(0)
		for ; n < len(ids) && ids[n].Index()>>6 == word; n++ {
			i := ids[n].Index()
			if s := &slots[i]; s.Flags&Revived != 0 || s.tag&MaxGeneration == MaxGeneration || x.observer != nil {
				x.release(i)
			} else {
				*s = Slot{tag: (s.tag + 1) ^ notAlive}
				freed |= 1 << (i & 63)
			}
		}
		if freed != 0 {
			x.free.AddWord(word, freed)
			x.low, x.used = min(x.low, word), x.used-bits.OnesCount64(freed)
		}
	}
}

// release is the whole of Release, which does only the usual case itself.
func (x *Index) release(i uint32) {
	x.note(i)
	s := &x.slots[i]
	x.used--
	next := s.tag&MaxGeneration + 1
	if s.Flags&Revived != 0 {
		next = x.floor[i]
		delete(x.floor, i)
	}
	if next > MaxGeneration {
		*s = Slot{tag: uint32(New(i, MaxGeneration)) ^ notAlive, Row: uint32(Retired)}
		return
	}
	*s = Slot{tag: uint32(New(i, next)) ^ notAlive}
	x.low = min(x.low, i>>6)
	x.free.Add(i)
}

// Unissue frees slot i as if it had never been issued. Nobody may have seen its id.
func (x *Index) Unissue(i uint32) {
	e, revived := x.At(i), x.slots[i].Flags&Revived != 0
	x.Release(i)
	if !revived {
		x.slots[i] = Slot{tag: uint32(e) ^ notAlive}
		x.low = min(x.low, i>>6)
		x.free.Add(i)
	}
}
