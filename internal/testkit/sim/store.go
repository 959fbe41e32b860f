package sim

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/orrery/orrery/internal/server/reserve"
	"github.com/orrery/orrery/store"
)

var errStore = errors.New("an injected failure of the store")

// faultyStore is a real store whose writes may fail. It shows the checker each record as that is committed.
type faultyStore struct {
	store.Store
	sim *sim
	// latency is the longest that a request, or its answer, takes.
	latency time.Duration
	// Before fullUntil, only the writes that may use the reserve find room.
	fullUntil time.Duration
	// last has the number of the last record of each log, and removals how often one of a name has been removed.
	last     map[string]uint64
	removals map[string]int
}

func newFaultyStore(s *sim) *faultyStore {
	latency := pick(s.random, []time.Duration{2 * time.Millisecond, 30 * time.Millisecond, 150 * time.Millisecond})
	return &faultyStore{Store: store.NewMemory(), sim: s, latency: latency, last: map[string]uint64{}, removals: map[string]int{}}
}

func (f *faultyStore) isFull(ctx context.Context) bool {
	return f.sim.now < f.fullUntil && !reserve.Allowed(ctx)
}

// append is Append for a record with what the checker must know of it.
func (f *faultyStore) append(ctx context.Context, w *write) error {
	s := f.sim
	switch {
	case f.isFull(ctx):
		return store.ErrFull
	case s.strikes(failedAppend, 15):
		return errStore
	case s.strikes(unknownAppend, 15):
		_ = f.commit(ctx, w) // the answer is lost
		return errStore
	case s.strikes(lateAppend, 25):
		s.after(s.upTo(time.Second), func() { _ = f.commit(ctx, w) })
		return errStore
	}
	return f.commit(ctx, w)
}

func (f *faultyStore) commit(ctx context.Context, w *write) error {
	name := w.author.name
	if w.author.isOutlived() {
		return store.ErrConflict
	}
	isNew := w.sequence > f.last[name]
	err := f.Append(ctx, name, w.sequence, w.data)
	if err == nil && isNew {
		f.last[name] = w.sequence
		f.sim.digest.Write(w.data)
		f.sim.scenario.committed(w)
	}
	return err
}

func (f *faultyStore) PutCheckpoint(ctx context.Context, log, id string, data []byte) error {
	if f.isFull(ctx) {
		return store.ErrFull
	}
	f.sim.digest.Write(data)
	return f.perhaps(failedCheckpoint, func() error { return f.Store.PutCheckpoint(ctx, log, id, data) })
}

func (f *faultyStore) DeleteCheckpoint(ctx context.Context, log, id string) error {
	return f.perhaps(failedPruning, func() error { return f.Store.DeleteCheckpoint(ctx, log, id) })
}

func (f *faultyStore) Prune(ctx context.Context, log string, before uint64) error {
	return f.perhaps(failedPruning, func() error { return f.Store.Prune(ctx, log, before) })
}

func (f *faultyStore) Remove(ctx context.Context, log string, last uint64) error {
	err := f.Store.Remove(ctx, log, last)
	if err == nil {
		delete(f.last, log)
		f.removals[log]++
		f.sim.scenario.removed(log)
	}
	return err
}

// perhaps makes a write unless a fault strikes. It may then have been made all the same.
func (f *faultyStore) perhaps(kind fault, write func() error) error {
	if !f.sim.strikes(kind, 5) {
		return write()
	}
	if f.sim.oneIn(2) {
		return errors.Join(errStore, write())
	}
	return errStore
}

// damagedLog reads a store with one bit flipped in the records of some number.
type damagedLog struct {
	store.Reader
	record uint64
	bit    uint
}

func (d damagedLog) Read(ctx context.Context, log string, from uint64) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		for stored, err := range d.Reader.Read(ctx, log, from) {
			if stored.Sequence == d.record {
				stored.Data[d.bit/8%uint(len(stored.Data))] ^= 1 << (d.bit % 8)
			}
			if !yield(stored, err) {
				return
			}
		}
	}
}
