package handoff

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
)

// The keys in a ledger. Each goes on with the other sector's name, and the last two then
// with a big-endian number.
const (
	lastPrefix    = "sent/"
	floorPrefix   = "floor/"
	parcelPrefix  = "parcel/"
	verdictPrefix = "verdict/"
)

// These keys are left out while their values are zero. The first two go on with the other sector's name.
const (
	routePrefix   = "route/"
	channelPrefix = "channel/"
	epochKey      = "epoch"
	phaseKey      = "phase"
)

// Books is a sector's durable part of the protocol, by the name of the other sector.
type Books struct {
	Out map[string]*Outbox
	In  map[string]*Inbox
	// Epoch rises whenever one of those is dropped.
	Epoch uint64
	Phase Phase
}

// Outbox is what a sector has sent to another.
type Outbox struct {
	// Channel is this sector's epoch when the outbox began, and Epoch the highest that the destination has told.
	Channel, Epoch uint64
	// Opens means that this sector has opened the destination.
	Opens   bool
	Last    uint64      // the last number that was given
	Waiting []*Outgoing // by number
	// holds has, in ascending order, the hold of each of those that has one.
	holds []uint64
	// relays has, by number, the trees that have gone this way while timers could still come for them.
	relays []relay
	// told is the floor that was last sent.
	told uint64
}

// Outgoing is a parcel that has not been answered for.
type Outgoing struct {
	Number              uint64
	Parcel              []byte
	since, offered, due time.Time
	// hold is zero unless it has timers that follow a tree. It is then the highest floor that offers may carry while
	// it waits, since the destination keeps track of a tree only until the floor has passed that.
	hold uint64
}

// Inbox is what a sector has been offered by another.
type Inbox struct {
	Channel  uint64 // that of the outbox
	Floor    uint64
	Verdicts map[uint64]Verdict
}

// Floor returns the number below which all is settled.
func (o *Outbox) Floor() uint64 {
	if len(o.Waiting) > 0 {
		return o.Waiting[0].Number
	}
	return o.Last + 1
}

func (o *Outbox) find(number uint64) (at int, waiting bool) {
	if o == nil {
		return 0, false
	}
	return slices.BinarySearchFunc(o.Waiting, number, func(o *Outgoing, n uint64) int { return cmp.Compare(o.Number, n) })
}

// Waiting counts the parcels in all outboxes.
func (b Books) Waiting() (n int) {
	for _, out := range b.Out {
		n += len(out.Waiting)
	}
	return n
}

func (b Books) storedOutbox(to string) *Outbox {
	if b.Out[to] == nil {
		b.Out[to] = &Outbox{}
	}
	return b.Out[to]
}

func (b Books) inbox(from string) *Inbox {
	if b.In[from] == nil {
		b.In[from] = &Inbox{Verdicts: map[uint64]Verdict{}}
	}
	return b.In[from]
}

func numbered(prefix, sector string, number uint64) string {
	return string(binary.BigEndian.AppendUint64(append(append(make([]byte, 0, 64), prefix...), sector...), number))
}

// IsParcelKey reports whether a key of a ledger is that of a parcel in an outbox.
func IsParcelKey(key string) bool { return strings.HasPrefix(key, parcelPrefix) }

// ReadBooks reads the books that a ledger holds.
func ReadBooks(ledger *record.Ledger) (Books, error) {
	b := Books{Out: map[string]*Outbox{}, In: map[string]*Inbox{}}
	var failure error
	each := func(prefix string, digits int, read func(sector string, number uint64, r *wire.Reader)) {
		for _, p := range ledger.Under(prefix) {
			r, split := wire.NewReader(p.Value), len(p.Key)-digits
			if split <= 0 {
				r.Damaged("a key names no sector")
			} else {
				read(p.Key[:split], binary.BigEndian.Uint64(append(make([]byte, 8-digits), p.Key[split:]...)), r)
			}
			if err := r.End(); err != nil {
				failure = errors.Join(failure, fmt.Errorf("%q: %w", prefix+p.Key, err))
			}
		}
	}
	each(lastPrefix, 0, func(to string, _ uint64, r *wire.Reader) { b.storedOutbox(to).Last = r.Uvarint() })
	each(floorPrefix, 0, func(from string, _ uint64, r *wire.Reader) { b.inbox(from).Floor = r.Uvarint() })
	each(parcelPrefix, 8, func(to string, number uint64, r *wire.Reader) {
		b.storedOutbox(to).Waiting = append(b.storedOutbox(to).Waiting, &Outgoing{Number: number, Parcel: r.Take(r.Len())})
	})
	each(verdictPrefix, 8, func(from string, number uint64, r *wire.Reader) {
		b.inbox(from).Verdicts[number] = readVerdict(r)
	})
	each(routePrefix, 0, func(to string, _ uint64, r *wire.Reader) {
		out := b.storedOutbox(to)
		out.Channel, out.Epoch, out.Opens = r.Uvarint(), r.Uvarint(), r.Bool()
	})
	each(channelPrefix, 0, func(from string, _ uint64, r *wire.Reader) { b.inbox(from).Channel = r.Uvarint() })
	number := func(key string, highest uint64) uint64 {
		if ledger.Get(key) == nil {
			return 0
		}
		r := wire.NewReader(ledger.Get(key))
		n := r.UpTo(highest)
		if err := r.End(); err != nil {
			failure = errors.Join(failure, fmt.Errorf("%q: %w", key, err))
		}
		return n
	}
	b.Epoch, b.Phase = number(epochKey, ^uint64(0)), Phase(number(phaseKey, uint64(Finishing)))
	return b, failure
}

// NextNumber returns the number that the next parcel to a sector will have.
func (b Books) NextNumber(to string) uint64 {
	if out := b.Out[to]; out != nil {
		return out.Last + 1
	}
	return 1
}
