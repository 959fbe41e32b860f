package record

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// Audience is who may hear of an event. Package game documents it.
type Audience struct {
	Everyone       bool
	Players, Roles []string
	WhoSees        entity.Entity
}

// The flags that start a stored audience. Format 1 has only the first.
const (
	forEveryone = 1 << iota
	// forWhoSees means that an entity follows the roles.
	forWhoSees
)

func (a *Audience) append(dst []byte) []byte {
	var flags byte
	if a.Everyone {
		flags |= forEveryone
	}
	if a.WhoSees != 0 {
		flags |= forWhoSees
	}
	dst = wire.AppendStrings(wire.AppendStrings(append(dst, flags), a.Players), a.Roles)
	if a.WhoSees != 0 {
		dst = wire.AppendUvarint(dst, uint64(a.WhoSees))
	}
	return dst
}

func readAudience(r *wire.Reader) Audience {
	flags := r.UpTo(forEveryone | forWhoSees)
	a := Audience{Everyone: flags&forEveryone != 0, Players: r.Strings(), Roles: r.Strings()}
	if flags&forWhoSees != 0 {
		a.WhoSees = entity.Entity(r.UpTo(entity.Max))
	}
	return a
}

// Event is a fact. A transient one has no Number and is never in a record.
type Event struct {
	Value
	Audience Audience
	Number   uint64
}

// Cause is what set off a transaction: a player's command, a message from a sector, or
// with neither, the sector itself.
type Cause struct {
	Player    string
	CommandID uint64
	Command   string
	From      string
	// Addressee is the entity that a message was sent to, or zero.
	Addressee entity.Entity
}

// storedSource returns From as it is stored. An addressee follows it after a zero byte, which no sector's name has.
func (c *Cause) storedSource() string {
	if c.Addressee == 0 {
		return c.From
	}
	return string(wire.AppendUvarint(append([]byte(c.From), 0), uint64(c.Addressee)))
}

func readCause(r *wire.Reader) Cause {
	c := Cause{Player: r.Text(), CommandID: r.Uvarint(), Command: r.Text(), From: r.Text()}
	from, rest, addressed := strings.Cut(c.From, "\x00")
	if !addressed {
		return c
	}
	id := wire.NewReader([]byte(rest))
	c.From, c.Addressee = from, entity.Entity(id.UpTo(entity.Max))
	if id.End() != nil || c.Addressee == 0 {
		r.Damaged("a message's addressee is no entity")
	}
	return c
}

// Transaction is the events of one cause, with what a replay of them needs.
type Transaction struct {
	Cause
	At time.Time
	// Events have consecutive numbers. Roots counts the first of them, which the cause emitted; reactors emitted
	// the rest. Roots is 0 only for one of the engine's own events, whose reactors have failed.
	Events []Event
	Roots  int
	// IDs has the entity ids that were allocated. Decided counts the first of them, which the cause took, and not its reactors.
	IDs     []entity.Entity
	Decided int
	// Timer is the last timer id that had been given before the reactors ran.
	Timer uint64
}

// AppendTime appends a time to the nanosecond.
func AppendTime(dst []byte, t time.Time) []byte {
	return wire.AppendCount(binary.AppendVarint(dst, t.Unix()), t.Nanosecond())
}

// ReadTime reads what AppendTime wrote.
func ReadTime(r *wire.Reader) time.Time { return time.Unix(r.Varint(), int64(r.UpTo(1e9-1))).UTC() }

func (t *Transaction) append(dst []byte, appendType func([]byte, *change.Type) []byte) []byte {
	dst = wire.AppendString(wire.AppendString(wire.AppendUvarint(wire.AppendString(dst, t.Player), t.CommandID), t.Command), t.storedSource())
	dst = wire.AppendCount(wire.AppendUvarint(AppendTime(dst, t.At), t.Timer), len(t.IDs))
	for _, e := range t.IDs {
		dst = wire.AppendUvarint(dst, uint64(e))
	}
	dst = wire.AppendCount(wire.AppendCount(wire.AppendCount(dst, t.Decided), len(t.Events)), t.Roots)
	dst = wire.AppendUvarint(dst, t.Events[0].Number)
	for _, e := range t.Events {
		dst = e.Audience.append(wire.AppendString(appendType(dst, e.Type), e.Data))
	}
	return dst
}

// readTransactions reads a list of them. readType returns nil after a failure.
func readTransactions(r *wire.Reader, readType func(*wire.Reader) *change.Type) (list []Transaction) {
	for n := r.Count(1); n > 0 && r.Err() == nil; n-- {
		list = append(list, readTransaction(r, readType))
	}
	return list
}

func readTransaction(r *wire.Reader, readType func(*wire.Reader) *change.Type) Transaction {
	t := Transaction{Cause: readCause(r), At: ReadTime(r), Timer: r.Uvarint()}
	for range r.Count(1) {
		t.IDs = append(t.IDs, entity.Entity(r.UpTo(entity.Max)))
	}
	t.Decided = int(r.UpTo(uint64(len(t.IDs))))
	events := r.Count(5)
	t.Roots = int(r.UpTo(uint64(events)))
	first := r.Uvarint()
	if events == 0 {
		r.Damaged("a transaction has no events")
	}
	for n := 0; n < events && r.Err() == nil; n++ {
		typ := readType(r)
		t.Events = append(t.Events, Event{Value{typ, typ.ReadValues(r, 1)}, readAudience(r), first + uint64(n)})
	}
	return t
}
