package record

import (
	"encoding/binary"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/wire"
)

// Numbering is the table of types of the one who writes a log.
type Numbering struct {
	// logged has the types that sealed records describe, and fresh those that the next one will.
	logged typeList
	fresh  []*change.Type
	table  Table // follows logged, for other goroutines
	// byDescription has those, and the types that are expected.
	byDescription map[string]*numberedType
	// starts has a bit for the first four bytes of each of those descriptions, as a ledger's values have them.
	starts [startBits / 64]uint64
}

type numberedType struct {
	*change.Type
	number int // or -1 until it is used
}

const startBits = 1 << 12

func startBit(description []byte) uint32 {
	return (binary.LittleEndian.Uint32(description) + 1) * 0x9e3779b1 >> 20
}

// NewNumbering returns the numbering with which a log goes on, given its ledger.
func NewNumbering(known *change.TypeCache, ledger *Ledger) (*Numbering, error) {
	list, err := readTypeList(known, ledger)
	return numberingOf(list), err
}

func numberingOf(list typeList) *Numbering {
	n := &Numbering{logged: list[:len(list):len(list)], byDescription: map[string]*numberedType{}}
	for number, t := range list {
		n.find(t.Type).number = number
	}
	n.table.adopt(n.logged)
	return n
}

// Table returns the types of the records that have been sealed, for readers of the log to [Table.Merge]. It keeps
// up with the numbering. A record that is never stored does no harm, as no stored one has its [TableRef].
func (n *Numbering) Table() *Table { return &n.table }

// Expect says that values in the ledger may describe a type, so that records can have its number in that place.
// Types are not picked up from those values unasked, since a player's text could pose as ever new ones.
func (n *Numbering) Expect(t *change.Type) { n.find(t) }

func (n *Numbering) find(t *change.Type) *numberedType {
	found := n.byDescription[t.Encoded()]
	if found == nil {
		found = &numberedType{t, -1}
		n.byDescription[t.Encoded()] = found
		bit := startBit(wire.AppendString(nil, t.Encoded()))
		n.starts[bit/64] |= 1 << (bit % 64)
	}
	return found
}

func (n *Numbering) number(t *change.Type) int { return n.use(n.find(t)) }

func (n *Numbering) appendNumber(dst []byte, t *change.Type) []byte {
	return wire.AppendCount(dst, n.number(t))
}

func (n *Numbering) use(t *numberedType) int {
	if t.number < 0 {
		t.number = len(n.logged) + len(n.fresh)
		n.fresh = append(n.fresh, t.Type)
	}
	return t.number
}

// seal appends what a record says of the table.
func (n *Numbering) seal(dst []byte, record uint64) []byte {
	dst = n.logged.ref().append(dst)
	var described []byte
	for _, t := range n.fresh {
		described = wire.AppendString(described, t.Encoded())
		n.logged = n.logged.with(t, record)
	}
	n.fresh = nil
	return wire.AppendString(dst, described)
}

// Post puts the types that the last sealed record describes in the writer's ledger, as [State.Advance] does in a reader's.
func (n *Numbering) Post(ledger *Ledger, record uint64) {
	first := len(n.logged)
	for first > 0 && n.logged[first-1].ref.Record == record {
		first--
	}
	if first < len(n.logged) {
		n.logged[first:].post(ledger)
		n.table.adopt(n.logged)
	}
}

// appendAbridged appends a value of the ledger, with a number in place of each description that it knows. That
// serves parcels, timers and results alike, and loses nothing if other bytes happen to look the same. It also
// returns how many bytes those descriptions have.
func (n *Numbering) appendAbridged(dst, value []byte) (_ []byte, omitted int) {
	for {
		at, size, t := n.nextDescription(value)
		if t == nil {
			return append(wire.AppendCount(dst, len(value)<<1), value...), omitted
		}
		dst = append(wire.AppendCount(dst, at<<1|1), value[:at]...)
		dst = wire.AppendCount(dst, n.use(t))
		value, omitted = value[at+size:], omitted+len(t.Encoded())
	}
}

// nextDescription finds the first known description in some bytes, with the length before it.
func (n *Numbering) nextDescription(value []byte) (at, size int, t *numberedType) {
	for rest := value; len(rest) >= 4; rest = rest[1:] {
		if bit := startBit(rest); n.starts[bit/64]>>(bit%64)&1 == 0 {
			continue
		}
		length, width := binary.Uvarint(rest)
		if width <= 0 || width > 1 && rest[width-1] == 0 || length > uint64(len(rest)-width) {
			continue // a length in more bytes than it needs would not be written back as it was
		}
		size = width + int(length)
		if t := n.byDescription[string(rest[width:size])]; t != nil {
			return len(value) - len(rest), size, t
		}
	}
	return 0, 0, nil
}

// readAbridged reads what appendAbridged wrote, or nil for no bytes. It takes the descriptions' sizes from room.
func (l typeList) readAbridged(r *wire.Reader, room *int) (value []byte) {
	for r.Err() == nil {
		head := r.Uvarint()
		piece := r.Take(r.Fit(head>>1, 1))
		if head&1 == 0 && value == nil && len(piece) > 0 {
			return piece
		}
		value = append(value, piece...)
		if head&1 == 0 {
			break
		}
		t := l.read(r)
		if t == nil {
			break
		}
		*room -= len(t.Encoded())
		if *room < 0 {
			r.Damaged("its postings name more types than a record of its size can")
		}
		value = wire.AppendString(value, t.Encoded())
	}
	return value
}
