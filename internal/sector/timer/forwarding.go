package timer

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// Under movedPrefix and a big-endian id is where a timer has gone, so that a cancellation can follow it.
const movedPrefix = "moved/"

const (
	// A sector remembers where a timer has gone for so long past the time that it was next due.
	forwardOnce      = time.Minute
	forwardRepeating = 24 * time.Hour
	// leastSweep is how many addresses there may be before any is looked at for its age.
	leastSweep = 64
)

type address struct {
	sector string
	until  time.Time
}

func (b *Book) readForwarding() error {
	b.moved = map[uint64]address{}
	for _, p := range b.ledger.Under(movedPrefix) {
		r := wire.NewReader(p.Value)
		a := address{sector: r.Text(), until: record.ReadTime(r)}
		if len(p.Key) != 8 || r.End() != nil {
			return fmt.Errorf("%w: a timer's forwarding address cannot be read", wire.ErrDamaged)
		}
		b.moved[binary.BigEndian.Uint64([]byte(p.Key))] = a
	}
	return nil
}

// Move removes a timer that has gone to another sector, and remembers that for Cancel.
func (b *Book) Move(e *Entry, to string, now time.Time) {
	b.Remove(e)
	a := address{sector: to, until: e.Due}
	if a.until.Before(now) {
		a.until = now
	}
	if e.Every == 0 {
		a.until = a.until.Add(forwardOnce)
	} else {
		a.until = a.until.Add(forwardRepeating)
	}
	b.moved[e.ID] = a
	b.ledger.Put(keyOf(movedPrefix, e.ID), record.AppendTime(wire.AppendString(nil, to), a.until))
	if len(b.moved) < max(b.sweepAt, leastSweep) {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(b.moved)) {
		if b.moved[id].until.Before(now) {
			b.dropForwarding(id)
		}
	}
	b.sweepAt = 2 * len(b.moved)
}

// ForgetAddress forgets the timers that have gone to one place.
func (b *Book) ForgetAddress(to string) {
	for _, id := range slices.Sorted(maps.Keys(b.moved)) {
		if b.moved[id].sector == to {
			b.dropForwarding(id)
		}
	}
}

func (b *Book) dropForwarding(id uint64) {
	if _, known := b.moved[id]; known {
		delete(b.moved, id)
		b.ledger.Put(keyOf(movedPrefix, id), nil)
	}
}

// Cancel removes the game's timer with a handle, if the book has it. If that has moved, Cancel returns
// its id and the sector that must be told.
func (b *Book) Cancel(handle uint64) (id uint64, movedTo string) {
	id = record.UniqueTimer(b.sector, handle)
	if e := b.byID[id]; e != nil && e.Tries == 0 {
		b.Remove(e)
	}
	movedTo = b.moved[id].sector
	b.dropForwarding(id)
	return id, movedTo
}

// A trail is under trailPrefix and the big-endian id that its root had.
const trailPrefix = "trail/"

// Trail says where a tree has gone, and the ids that its members had here and have there.
type Trail struct {
	To string
	// Number is that of the parcel in which it went.
	Number uint64
	Old    []entity.Entity
	New    []uint64
	// until is when it is next considered for removal.
	until time.Time
}

// Trails is the trails of one sector.
type Trails struct {
	ledger   *record.Ledger
	byMember map[entity.Entity]*Trail
	queue    []*Trail // by until
}

// OpenTrails returns the trails that a ledger holds.
func OpenTrails(ledger *record.Ledger) (*Trails, error) {
	all := &Trails{ledger: ledger, byMember: map[entity.Entity]*Trail{}}
	for _, p := range ledger.Under(trailPrefix) {
		r := wire.NewReader(p.Value)
		t := &Trail{To: r.Text(), Number: r.Uvarint(), until: record.ReadTime(r)}
		for n := r.Count(2); n > 0; n-- {
			t.Old = append(t.Old, entity.Entity(r.Uvarint()))
			t.New = append(t.New, r.Uvarint())
		}
		if r.End() != nil || len(t.Old) == 0 {
			return nil, fmt.Errorf("%w: the trail of a tree cannot be read", wire.ErrDamaged)
		}
		all.list(t)
	}
	slices.SortStableFunc(all.queue, func(a, b *Trail) int { return a.until.Compare(b.until) })
	return all, nil
}

func (all *Trails) list(t *Trail) {
	all.queue = append(all.queue, t)
	for _, e := range t.Old {
		all.byMember[e] = t
	}
}

// Add stores a trail. It removes those that are over a minute old, unless a member is still needed.
func (all *Trails) Add(t Trail, now time.Time, needed func(entity.Entity) bool) {
	t.until = now.Add(forwardOnce)
	value := wire.AppendUvarint(wire.AppendString(nil, t.To), t.Number)
	value = wire.AppendCount(record.AppendTime(value, t.until), len(t.Old))
	for n, e := range t.Old {
		value = wire.AppendUvarint(wire.AppendUvarint(value, uint64(e)), t.New[n])
	}
	all.ledger.Put(keyOf(trailPrefix, uint64(t.Old[0])), value)
	all.list(&t)
	for all.queue[0].until.Before(now) {
		old := all.queue[0]
		all.queue = all.queue[1:]
		if slices.ContainsFunc(old.Old, needed) {
			old.until = t.until
			all.queue = append(all.queue, old)
			continue
		}
		all.ledger.Put(keyOf(trailPrefix, uint64(old.Old[0])), nil)
		for _, e := range old.Old {
			delete(all.byMember, e)
		}
	}
}

// All returns the trails. The caller must not change them.
func (all *Trails) All() []*Trail { return all.queue }

// Find returns the trail of the first of some entities that has one, or nil.
func (all *Trails) Find(entities []entity.Entity) *Trail {
	for _, e := range entities {
		if t := all.byMember[e]; t != nil {
			return t
		}
	}
	return nil
}
