package handoff

import (
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// letter is the first byte of a parcel that holds a [Letter].
const letter = 10

// Letter is a parcel about one entity or one player.
type Letter struct {
	Purpose Purpose
	Address
	// Sector is where an entity that is addressed by its id was last known to be, or where one that returns was parked from.
	Sector string
	// Origin is the sector whose rules have sent it, and SentTo how they named the addressee.
	Origin, SentTo string
	// Misses counts the sectors that did not have the addressee.
	Misses int

	// The purposes say which of the rest they use.
	Message record.Value
	Timer   uint64
	Player  string
	Reason  string
	Tree    []byte
}

// Address names an entity by its key or, if that is empty, by its id.
type Address struct {
	Key    string
	Entity entity.Entity
}

// Purpose is what a letter is for. The numbers are stored.
type Purpose uint8

// The purposes of the letters that follow their addressee.
const (
	// Deliver has a Message for the addressee.
	Deliver Purpose = iota
	// CancelTimer names a Timer that has been parked with the addressee.
	CancelTimer
	// Park, Destroy and Confirm are a home's orders about the avatar of a Player. Confirm only asks whether it is there.
	Park
	Destroy
	Confirm
)

// The purposes of the letters for a sector.
const (
	// Bounce returns a Message that a home has kept to its Origin, with a Reason.
	Bounce Purpose = iota + Confirm + 1
	// Make has the avatar of a Player made, and Return brings it back as the parcel Tree.
	Make
	Return
	// Destroyed tells a home that the avatar of a Player is no more.
	Destroyed
	// Erase has a home erase a Player, and Forget has a sector remove their results.
	Erase
	Forget
)

// HasAddressee reports whether a letter of the purpose is for an entity.
func (p Purpose) HasAddressee() bool { return p <= Confirm }

// Encode returns the parcel.
func (l *Letter) Encode() []byte {
	dst := wire.AppendUvarint(wire.AppendString([]byte{letter, byte(l.Purpose)}, l.Key), uint64(l.Entity))
	for _, text := range []string{l.Sector, l.Origin, l.SentTo, l.Player, l.Reason} {
		dst = wire.AppendString(dst, text)
	}
	dst = wire.AppendString(wire.AppendUvarint(wire.AppendCount(dst, l.Misses), l.Timer), l.Tree)
	if l.hasMessage() {
		dst = l.Message.Append(dst)
	}
	return dst
}

func (l *Letter) hasMessage() bool { return l.Purpose == Deliver || l.Purpose == Bounce }

// IsLetter reports whether a parcel holds a letter.
func IsLetter(parcel []byte) bool { return len(parcel) > 0 && parcel[0] == letter }

func openLetter(types *change.TypeCache, parcel []byte) (Contents, error) {
	r := wire.NewReader(parcel[1:])
	l := &Letter{Purpose: Purpose(r.UpTo(uint64(Forget))), Address: Address{r.Text(), entity.Entity(r.UpTo(entity.Max))}}
	l.Sector, l.Origin, l.SentTo, l.Player, l.Reason = r.Text(), r.Text(), r.Text(), r.Text(), r.Text()
	l.Misses, l.Timer, l.Tree = r.Int(), r.Uvarint(), r.Bytes()
	if l.hasMessage() && r.Err() == nil {
		l.Message = record.ReadValue(types, r)
	}
	if l.Purpose == Return && !IsTree(l.Tree) {
		r.Damaged("an avatar that returns is no tree")
	}
	return Contents{Letter: l}, r.End()
}

// AskFloor asks a sector to send its floor, until that has passed one of its parcels, which is not settled.
func (m *Machine) AskFloor(from string, number uint64) {
	if in := m.In[from]; in != nil {
		m.handler.Send(Message{From: m.self, To: from, Channel: in.Channel, Ask: number})
	}
}

// IsSettled reports whether no more timers can follow a tree that has come from a sector under a number.
func (b Books) IsSettled(from string, number uint64) bool {
	in := b.In[from]
	return in == nil || number < in.Floor
}
