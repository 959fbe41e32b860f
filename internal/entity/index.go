package entity

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/orrery/orrery/internal/bitset"
	"github.com/orrery/orrery/internal/inline"
)

const (
	// DefaultLimit is how many ids a world may hold unless told otherwise.
	DefaultLimit = 16_000_000
	// MaxLimit keeps every index within an int on every platform.
	MaxLimit = 1 << 30

	// claimSlack lets Claim accept the ids of a full world with retired slots.
	claimSlack = 1 << 20
	// notAlive flips a bit of a slot's tag that belongs to the index, so that
	// no id of that slot equals the tag.
	notAlive = 1 << 31
)

// Errors of the index.
var (
	ErrLimit   = errors.New("entity limit reached")
	ErrInUse   = errors.New("id is in use")
	ErrInvalid = errors.New("id is out of range")
)

// State is what a slot is used for.
type State uint32

// The states of a slot.
const (
	Free     State = iota
	Reserved       // held for a later spawn
	Pending        // its spawn is queued
	Alive
	Retired // its generations are used up
)

// Revived is the one slot flag that the index owns: the slot holds an older
// generation than it has reached, and Index.floor remembers the newer one.
const Revived = 1 << 0

// Slot says where an entity's components are.
type Slot struct {
	// tag is the low half of the slot's id, with notAlive flipped unless the
	// entity lives. A free slot holds the id that it will issue next.
	tag uint32
	// Table is zero unless the entity lives.
	Table uint32
	// Row is the entity's row if it lives, and otherwise the slot's State.
	Row uint32
	// Flags is zero in a free slot.
	Flags uint32
}

// Index maps ids to slots. It always issues the lowest free slot, so its whole
// state is each slot's generation: there is no order of reuse to save or undo.
type Index struct {
	slots []Slot // slot 0 is never issued
	free  bitset.Set
	low   uint32 // no word of free before this one has a member
	used  int    // slots that are reserved, pending or alive
	limit int
	floor map[uint32]uint32 // for each Revived slot, its next unused generation
	// journal, if not nil, collects each slot whose id or state changes.
	journal *bitset.Set
}

// NewIndex returns an index that holds at most limit ids.
func NewIndex(limit int) Index {
	x := Index{limit: limit, floor: map[uint32]uint32{}}
	x.grow(64)
	x.free.Remove(0)
	x.slots[0].Row = uint32(Retired)
	return x
}

// Find returns the slot of a living entity, or nil. Issuing an id invalidates
// slot pointers.
func (x *Index) Find(e Entity) *Slot {
	if i := uint64(e >> generationBits); i < uint64(len(x.slots)) && x.slots[i].tag == uint32(e) {
		return &x.slots[i]
	}
	return nil
}

// Position is Entity.Index for an id that may have any bits set.
func (x *Index) Position(e Entity) uint64 { return uint64(e >> generationBits) }

// Holds reports whether e is the id of the living entity in the slot.
func (s *Slot) Holds(e Entity) bool { return s.tag == uint32(e) }

// Slots returns every slot, by index.
func (x *Index) Slots() []Slot { return x.slots }

// AllFree reports whether the 64 slots from 64*word on are all free.
func (x *Index) AllFree(word uint32) bool { return x.free.Words()[word] == ^uint64(0) }

// At returns the id that slot i holds.
func (x *Index) At(i uint32) Entity { return x.slots[i].ID(i) }

// ID returns the id that the slot holds, given its number.
func (s *Slot) ID(i uint32) Entity { return New(i, s.tag&MaxGeneration) }

// State returns Reserved, Pending or Alive if the index holds e, and otherwise
// Free.
func (x *Index) State(e Entity) State {
	if uint64(e>>generationBits) >= uint64(len(x.slots)) || x.At(e.Index()) != e {
		return Free
	}
	if state := x.slots[e.Index()].state(); state != Retired {
		return state
	}
	return Free
}

func (s *Slot) state() State {
	if s.Table != 0 {
		return Alive
	}
	return State(s.Row)
}

// Room returns an error unless n more ids fit under the limit.
func (x *Index) Room(n int) error {
	if n > x.limit-x.used {
		return x.limitError()
	}
	return nil
}

func (x *Index) limitError() error {
	return fmt.Errorf("%w: the world holds %d of %d (see ecs.EntityLimit)", ErrLimit, x.used, x.limit)
}

// Full reports whether the limit is reached.
func (x *Index) Full() bool { return x.used >= x.limit }

// Spawn issues the lowest free slot to an entity that lives at the given place.
// The index must not be full.
func (x *Index) Spawn(table, row uint32) (e Entity) {
	inline.Do(func() {
		if e = x.TrySpawn(table, row); e == 0 {
			e = x.spawnSeeking(table, row)
		}
	})
	return e
}

// TrySpawn is Spawn with no call, which returns zero if one is needed or the index is full.
func (x *Index) TrySpawn(table, row uint32) (e Entity) {
	inline.Inner(func() {
		word := &x.free.Words()[x.low]
		if rest := *word & (*word - 1); rest != 0 && x.journal == nil && x.used < x.limit {
			i := x.low<<6 + uint32(bits.TrailingZeros64(*word))
			*word = rest
			x.used++
			e = x.slots[i].occupy(i, table, row)
		}
	})
	return e
}

// spawnSeeking is Spawn for when the lowest word of free slots runs out.
func (x *Index) spawnSeeking(table, row uint32) Entity {
	var id [1]Entity
	x.SpawnAll(id[:], table, row)
	return id[0]
}

// occupy makes the free slot number i alive, and returns its id.
func (s *Slot) occupy(i, table, row uint32) Entity {
	tag := s.tag ^ notAlive
	s.tag, s.Table, s.Row = tag, table, row
	return New(i, tag&MaxGeneration)
}

// SpawnAll is Spawn for consecutive rows. There must be room for them all.
func (x *Index) SpawnAll(ids []Entity, table, row uint32) {
	x.used += len(ids)
	for n := 0; n < len(ids); {
		x.seekFree()
		first, word := x.low<<6, x.free.Words()[x.low]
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
		if x.free.RemoveWord(x.low, word&^rest); x.journal != nil {
			x.journal.AddWord(x.low, word&^rest)
		}
	}
}

//go:noinline
func occupyAll(slots *[64]Slot, ids *[64]Entity, first, table, row uint32) {
	for k := range uint32(64) {
		ids[k] = slots[k].occupy(first+k, table, row+k)
	}
}

// seekFree moves low to the first word with a free slot, making one if need be.
func (x *Index) seekFree() {
	word, ok := x.free.NextWord(x.low)
	if !ok {
		word = uint32(len(x.slots) >> 6)
		x.grow(2 * len(x.slots))
	}
	x.low = word
}

func (x *Index) grow(size int) {
	old := len(x.slots)
	slots := make([]Slot, (size+63)&^63)
	copy(slots, x.slots)
	x.slots = slots
	x.renew(old)
}

// renew makes the slots virgin from first on, which is a multiple of 64.
func (x *Index) renew(first int) {
	for i := first; i < len(x.slots); i++ {
		x.slots[i] = Slot{tag: uint32(New(uint32(i), 0)) ^ notAlive}
	}
	for word := len(x.slots)>>6 - 1; word >= first>>6; word-- {
		x.free.AddWord(uint32(word), ^uint64(0))
	}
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

// Place makes an id that the index holds alive.
func (x *Index) Place(e Entity, table, row uint32) {
	x.note(e.Index())
	s := &x.slots[e.Index()]
	s.tag, s.Table, s.Row = uint32(e), table, row
}

// CanClaim returns the error, other than ErrLimit, that Claim would return.
func (x *Index) CanClaim(e Entity) error {
	i := uint64(e >> generationBits)
	if !x.inRange(e) {
		return ErrInvalid
	}
	if i < uint64(len(x.slots)) {
		if state := x.slots[i].state(); state != Free && state != Retired {
			return fmt.Errorf("%w: its slot holds %v", ErrInUse, x.At(uint32(i)))
		}
	}
	return nil
}

func (x *Index) inRange(e Entity) bool {
	i := uint64(e >> generationBits)
	return i != 0 && i < uint64(max(len(x.slots), max(x.limit, DefaultLimit)+claimSlack))
}

// Claim reserves the given id, whatever generation its slot has reached.
func (x *Index) Claim(e Entity) error {
	if err := x.CanClaim(e); err != nil {
		return err
	}
	if err := x.Room(1); err != nil {
		return err
	}
	i := e.Index()
	if int(i) >= len(x.slots) {
		x.grow(max(int(i)+1, 2*len(x.slots)))
	}
	s := &x.slots[i]
	next := s.tag & MaxGeneration
	if s.state() == Retired {
		next = MaxGeneration + 1
	}
	if next > e.Generation() {
		x.floor[i] = next
		s.Flags |= Revived
	}
	x.free.Remove(i)
	x.used++
	x.Suspend(e, Reserved)
	return nil
}

// Release frees slot i for a generation that it has never issued, or retires
// it if there is none.
func (x *Index) Release(i uint32) {
	inline.Do(func() {
		s, word := &x.slots[i], &x.free.Words()[i>>6]
		if s.Flags&Revived != 0 || s.tag&MaxGeneration == MaxGeneration || *word == 0 || x.journal != nil {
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
		if s.Flags&Revived != 0 || s.tag&MaxGeneration == MaxGeneration || *word == 0 || x.journal != nil {
			x.release(i)
			continue
		}
		*s = Slot{tag: (s.tag + 1) ^ notAlive}
		*word |= 1 << (i & 63)
		low, plain = min(low, i>>6), plain+1
	}
	x.low, x.used = min(x.low, low), x.used-plain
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

// Recall frees slot i as if it had never been issued. Nobody may have seen its id.
func (x *Index) Recall(i uint32) {
	e, revived := x.At(i), x.slots[i].Flags&Revived != 0
	x.Release(i)
	if !revived {
		x.slots[i] = Slot{tag: uint32(e) ^ notAlive}
		x.low = min(x.low, i>>6)
		x.free.Add(i)
	}
}

// Check verifies the index's invariants.
func (x *Index) Check() error {
	used, revived := 0, 0
	for n := range x.slots {
		i, s := uint32(n), &x.slots[n]
		state := s.state()
		switch {
		case (state == Free) != x.free.Has(i):
			return fmt.Errorf("slot %d: state %d disagrees with the free set", i, state)
		case state == Free && (i>>6 < x.low || s.Flags != 0):
			return fmt.Errorf("free slot %d has flags or lies before word %d", i, x.low)
		case (state == Alive) != (x.Find(x.At(i)) != nil):
			return fmt.Errorf("slot %d: state %d disagrees with its tag", i, state)
		case state != Free && state != Retired:
			used++
		}
		if s.Flags&Revived != 0 {
			revived++
		}
	}
	if used != x.used || revived != len(x.floor) {
		return fmt.Errorf("%d slots used and %d revived, but %d and %d counted", used, revived, x.used, len(x.floor))
	}
	return nil
}
