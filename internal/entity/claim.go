package entity

import "fmt"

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
