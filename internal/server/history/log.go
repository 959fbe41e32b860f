package history

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/store"
)

// Sectors returns the names of the sectors in a store, sorted.
func Sectors(ctx context.Context, from store.Reader) ([]string, error) {
	logs, err := from.Logs(ctx)
	return slices.DeleteFunc(logs, func(name string) bool { return strings.HasPrefix(name, SettingPrefix) }), err
}

// Log reads one sector's log. Its errors name the sector and the record or checkpoint.
type Log struct {
	Store  store.Reader
	Sector string
	Types  change.TypeCache
	// Shared, if not nil, spares most readers the search for the log's types. table has those that this one knows.
	Shared *Tables
	table  record.Table
	// When Latest has returned, CheckpointBytes and TailBytes are the sizes of the checkpoint that it
	// has read and of the records after that.
	CheckpointBytes, TailBytes int64
	// First is then the number of the first record. When Retention has returned, Uptime is what an [UptimeMarker] says, or zero.
	First  uint64
	Uptime time.Duration
}

var (
	errMissing   = fmt.Errorf("%w: it is missing from the log", wire.ErrDamaged)
	errUnchained = fmt.Errorf("%w: it does not follow from the record before it", wire.ErrDamaged)
)

func (h *Log) failure(sequence uint64, err error) error {
	return fmt.Errorf("sector %q, record %d: %w", h.Sector, sequence, err)
}

// Records yields the records from one number to another, and fails unless they are all
// there, whole and chained. previous is what the first is chained to, or nil if unknown.
func (h *Log) Records(ctx context.Context, from, to uint64, previous *record.Hash) iter.Seq2[*record.Record, error] {
	return func(yield func(*record.Record, error) bool) {
		if from > to {
			return
		}
		next, chain := from, previous
		if from == 1 {
			chain = new(record.Genesis(h.Sector))
		}
		for stored, err := range h.Store.Read(ctx, h.Sector, from) {
			var rec *record.Record
			if err == nil && stored.Sequence != next {
				break
			}
			if err == nil {
				rec, err = h.Decode(ctx, stored.Data)
			}
			if err == nil && (rec.Sequence != next || chain != nil && rec.Previous != *chain) {
				err = errUnchained
			}
			if err != nil {
				yield(nil, h.failure(next, err))
				return
			}
			h.TailBytes += int64(len(stored.Data))
			if !yield(rec, nil) || next == to {
				return
			}
			next, chain = next+1, &rec.Hash
		}
		yield(nil, h.failure(next, errMissing))
	}
}

// Checkpoint reads a checkpoint. The zero Ref gives the empty state before record 1.
func (h *Log) Checkpoint(ctx context.Context, ref record.Ref) (*record.State, error) {
	if ref.Sequence == 0 {
		return &record.State{Head: record.Head{Hash: record.Genesis(h.Sector)}, World: &change.Change{}, Ledger: &record.Ledger{}}, nil
	}
	var s *record.State
	data, err := h.Store.Checkpoint(ctx, h.Sector, ref.ID())
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("%w: %w", wire.ErrDamaged, err)
	} else if err == nil {
		h.CheckpointBytes = int64(len(data))
		s, err = record.DecodeCheckpoint(&h.Types, ref, data)
	}
	if err == nil {
		err = h.table.Load(&h.Types, s.Ledger)
	}
	if err != nil {
		return nil, fmt.Errorf("sector %q, checkpoint of record %d: %w", h.Sector, ref.Sequence, err)
	}
	return s, nil
}

// Latest returns the sector's state after its last record: the checkpoint that this record
// names, with the changes since. A sector with no records has Sequence 0.
func (h *Log) Latest(ctx context.Context) (*record.State, error) {
	ref, last, err := h.newestCheckpoint(ctx)
	if err != nil {
		return nil, err
	}
	h.CheckpointBytes, h.TailBytes = 0, 0
	s, err := h.Checkpoint(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s, h.advance(ctx, s, last)
}

// newestCheckpoint returns the one that the last record names, and the number of that record.
func (h *Log) newestCheckpoint(ctx context.Context) (ref record.Ref, last uint64, err error) {
	h.First, last, err = h.Store.Bounds(ctx, h.Sector)
	if err != nil {
		return ref, 0, fmt.Errorf("sector %q: %w", h.Sector, err)
	}
	if last == 0 {
		return ref, 0, nil
	}
	e, err := h.open(ctx, last)
	if err != nil {
		return ref, 0, h.failure(last, err)
	}
	return e.Checkpoint, last, nil
}

// advance applies to s the records up to the given one.
func (h *Log) advance(ctx context.Context, s *record.State, to uint64) (err error) {
	world := change.NewState(s.World)
	s.Past.AddTypes(s.World)
	var unfolded int64
	for rec, err := range h.Records(ctx, s.Sequence+1, to, new(s.Hash)) {
		if err != nil {
			return err
		}
		for n, entry := range rec.Entries {
			s.Past.Add(&entry)
			s.World.Tick, s.World.Time = entry.Change.Tick, entry.Change.Time
			// A log starts with a whole world, which is cheaper to keep as it is.
			if rec.Sequence == 1 && n == 0 && entry.Change.CheckWhole() == nil {
				world = change.NewState(entry.Change)
			} else if err := world.Apply(entry.Change); err != nil {
				return h.failure(rec.Sequence, err)
			}
			s.Ledger.Apply(entry.Postings)
		}
		s.Advance(rec)
		unfolded += int64(rec.Unfolded)
	}
	s.Past.Effort = record.Effort(unfolded, world.Spliced)
	if !s.Past.Changed { // as after a clean stop, so the world is the checkpoint's, which has been checked
		return nil
	}
	s.World, err = world.Whole()
	if err != nil {
		return h.failure(to, err)
	}
	return nil
}

// Verify checks every record and kept checkpoint, and that the events are numbered in a
// row. It returns the latest state and how many records there are.
func (h *Log) Verify(ctx context.Context) (latest *record.State, records int, err error) {
	latest, err = h.Latest(ctx)
	if err != nil {
		return nil, 0, err
	}
	kept, err := h.Kept(ctx, latest)
	if err != nil {
		return nil, 0, err
	}
	hashes := map[uint64]record.Hash{}
	for _, k := range kept {
		s, err := h.Checkpoint(ctx, k.Ref)
		if err != nil {
			return nil, 0, err
		}
		hashes[k.Sequence] = s.Hash
	}
	first, _, err := h.Store.Bounds(ctx, h.Sector)
	if err != nil {
		return nil, 0, err
	}
	var last *record.Record
	for rec, err := range h.Records(ctx, min(max(first, 1), kept[0].Sequence+1), latest.Sequence, nil) {
		if err != nil {
			return nil, 0, err
		}
		if hash, ok := hashes[rec.Sequence-1]; ok && hash != rec.Previous {
			return nil, 0, h.failure(rec.Sequence, fmt.Errorf("%w: it does not follow from the checkpoint before it", wire.ErrDamaged))
		}
		if last != nil && !numberedFrom(rec, last.Events) {
			return nil, 0, h.failure(rec.Sequence, fmt.Errorf("%w: its events are not numbered in a row", wire.ErrDamaged))
		}
		last = rec
		records++
	}
	return latest, records, nil
}

func numberedFrom(rec *record.Record, last uint64) bool {
	for _, e := range rec.AllEvents() {
		last++
		if e.Number != last {
			return false
		}
	}
	return last == rec.Events
}
