package entity

import "github.com/orrery/orrery/internal/bitset"

// Record has each slot whose id or state changes from here on added to the journal.
func (x *Index) Record(journal *bitset.Set) { x.journal = journal }

func (x *Index) note(i uint32) {
	if x.journal != nil {
		x.journal.Add(i)
	}
}

// Force is Assign for one slot.
func (x *Index) Force(s SlotState) {
	i := s.ID.Index()
	if int(i) >= len(x.slots) {
		x.grow(max(int(i)+1, 2*len(x.slots)))
	}
	if x.StateOf(i).Held() {
		x.release(i)
	}
	if s.State == Alive {
		s.State = Pending
	}
	m := Memento{index: i, slot: Slot{tag: uint32(s.ID) ^ notAlive, Row: uint32(s.State)}, floor: s.Floor}
	if s.Floor != 0 {
		m.slot.Flags = Revived
	}
	x.Restore(m)
}
