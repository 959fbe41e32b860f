package record

import (
	"crypto/sha256"
	"iter"
	"time"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/wire"
)

// Hash is a SHA-256.
type Hash [sha256.Size]byte

func readHash(r *wire.Reader) (h Hash) {
	copy(h[:], r.Take(len(h)))
	return h
}

// Genesis returns what the first record of a sector's log is chained to.
func Genesis(sector string) Hash { return sha256.Sum256([]byte(sector)) }

// Format is the version of the records that this program writes, and the highest that it reads.
const Format = 2

// Head is where a log stands after one of its records.
type Head struct {
	// Format is that of the record, and zero stands for the latest. A checkpoint does not hold it.
	Format   uint64
	Sequence uint64
	Hash     Hash
	// Checkpoint is the newest that the log has named, from which recovery starts, or zero.
	Checkpoint Ref
	At         time.Time // the game's time
	Random     []byte    // the state of its random numbers. A record may leave it empty if it has not changed
	// Events and Timers are the last event number and timer id that have been given.
	Events, Timers uint64
}

// append leaves out Hash, which a record cannot hold of itself.
func (h *Head) append(dst []byte) []byte {
	dst = wire.AppendString(AppendTime(h.Checkpoint.Append(wire.AppendUvarint(dst, h.Sequence)), h.At), h.Random)
	return wire.AppendUvarint(wire.AppendUvarint(dst, h.Events), h.Timers)
}

func readHead(r *wire.Reader) Head {
	return Head{Sequence: r.Uvarint(), Checkpoint: readRef(r), At: ReadTime(r), Random: r.Bytes(), Events: r.Uvarint(), Timers: r.Uvarint()}
}

// Record is one append to a sector's log. Previous is the hash of the record before, so the log is a chain.
type Record struct {
	Head
	Previous Hash
	Entries  []Entry
	// Unfolded is about how many bytes a record that has been decoded would take with no compression.
	Unfolded int

	// types is the table as of a record that has been decoded. The record describes all but the first inherited.
	types     typeList
	inherited int
}

// Entry is a part of a record: some transactions, and what changed in the world and the ledger since the entry before.
type Entry struct {
	Transactions []Transaction
	// Reacted is set if reactors ran in the entry and made all its changes, so that a replay can check them.
	Reacted  bool
	Change   *change.Change
	Postings []Posting
}

// AllEvents yields the record's events in order, each with its transaction.
func (rec *Record) AllEvents() iter.Seq2[*Transaction, Event] {
	return func(yield func(*Transaction, Event) bool) {
		for _, entry := range rec.Entries {
			for n := range entry.Transactions {
				for _, e := range entry.Transactions[n].Events {
					if !yield(&entry.Transactions[n], e) {
						return
					}
				}
			}
		}
	}
}

// Encode returns the record's bytes, and sets its Hash. One that has not been decoded numbers its types from 0, so
// it must be the first of its log or use none.
func (rec *Record) Encode() []byte {
	if rec.Format == 1 {
		return rec.encodeFormat1()
	}
	types := numberingOf(rec.types[:rec.inherited])
	for _, t := range rec.types[rec.inherited:] {
		types.number(t.Type)
	}
	var b Builder
	for n := range rec.Entries {
		b.Add(types, &rec.Entries[n])
	}
	return b.Seal(types, &rec.Head, rec.Previous)
}

// Advance gives the state the head of the next record, and the types which that describes. The caller applies the entries.
func (s *State) Advance(rec *Record) {
	random := s.Random
	s.Head = rec.Head
	if len(rec.Random) == 0 {
		s.Random = random
	}
	rec.types[rec.inherited:].post(s.Ledger)
}
