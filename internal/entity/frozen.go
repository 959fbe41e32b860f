package entity

import (
	"maps"
	"slices"
)

// Frozen is a copy of an index's slots, which any goroutine may read.
type Frozen struct{ index Index }

// Freeze copies the slots, up to the last that is not virgin.
func (x *Index) Freeze() *Frozen {
	slots := x.slots
	for slots[len(slots)-1].virgin() { // slot 0 is not
		slots = slots[:len(slots)-1]
	}
	return &Frozen{Index{slots: slices.Clone(slots), floor: maps.Clone(x.floor)}}
}

// Slots returns the slots, by index.
func (f *Frozen) Slots() []Slot { return f.index.slots }

// States is Index.States.
func (f *Frozen) States() []SlotState { return f.index.States() }

// StateOf is Index.StateOf.
func (f *Frozen) StateOf(i uint32) SlotState { return f.index.StateOf(i) }

// Generation returns that of the id which the slot holds.
func (s *Slot) Generation() uint32 { return s.tag & MaxGeneration }
