package entity

import (
	"maps"
	"slices"
)

// Frozen is a copy of an index's slots, which any goroutine may read.
type Frozen struct{ index Index }

// Freeze copies the slots.
func (x *Index) Freeze() *Frozen {
	return &Frozen{Index{slots: slices.Clone(x.written()), floor: maps.Clone(x.floor)}}
}

// written returns the slots up to the last that is not virgin.
func (x *Index) written() []Slot {
	slots := x.slots
	for slots[len(slots)-1].virgin() { // slot 0 is not
		slots = slots[:len(slots)-1]
	}
	return slots
}

// Slots returns the slots, by index.
func (f *Frozen) Slots() []Slot { return f.index.slots }

// States is Index.States.
func (f *Frozen) States() []SlotState { return f.index.States() }

// StateOf is Index.StateOf.
func (f *Frozen) StateOf(i uint32) SlotState { return f.index.StateOf(i) }

// Generation returns that of the id which the slot holds.
func (s *Slot) Generation() uint32 { return s.tag & MaxGeneration }

// Vacancy is the state of an index that holds no ids: the generation that each slot will issue.
type Vacancy []uint32

// retired is what a Vacancy has for a slot that will issue none.
const retired = MaxGeneration + 1

// Vacancy returns the state of an index that holds no ids, in a quarter of the memory of States.
func (x *Index) Vacancy() Vacancy {
	slots := x.written()
	v := make(Vacancy, len(slots))
	for i := range slots {
		if v[i] = slots[i].Generation(); slots[i].Row == uint32(Retired) {
			v[i] = retired
		}
	}
	return v
}

// States is Index.States.
func (v Vacancy) States() (states []SlotState) {
	for i := 1; i < len(v); i++ {
		if v[i] == retired {
			states = AppendState(states, SlotState{ID: New(uint32(i), MaxGeneration), State: Retired})
		} else if v[i] != 0 {
			states = AppendState(states, SlotState{ID: New(uint32(i), v[i])})
		}
	}
	return states
}
