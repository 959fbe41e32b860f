package storetest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/store"
)

// Backend is what the suite needs of a back end.
type Backend struct {
	// New makes an empty place, such as a folder, and returns a function that opens the
	// store there. The suite closes each store before it opens the next.
	New func(t *testing.T) (open func() (store.Store, error))
	// Durable says that a store holds what the last one in its place held. Without it,
	// each place is opened once.
	Durable bool
	// Large is the size in bytes of the largest record and checkpoint to try. Zero means
	// 3 MiB.
	Large int
}

// Run checks a back end, with a subtest and an empty store for each part of the contract.
func Run(t *testing.T, backend Backend) {
	t.Helper()
	backend.Large = cmp.Or(backend.Large, 3<<20)
	for _, check := range []struct {
		name string
		run  func(*subject)
	}{
		{"Empty", checkEmpty},
		{"Append", checkAppend},
		{"Conflict", checkConflict},
		{"Repeat", checkRepeat},
		{"Begin", checkBegin},
		{"Read", checkRead},
		{"ReadLoopUsesStore", checkReadLoop},
		{"ReadDuringPrune", checkReadDuringPrune},
		{"Prune", checkPrune},
		{"Remove", checkRemove},
		{"Checkpoints", checkCheckpoints},
		{"Sizes", checkSizes},
		{"Slices", checkSlices},
		{"AwkwardNames", checkAwkwardNames},
		{"InvalidNames", checkInvalidNames},
		{"Cancelled", checkCancelled},
		{"CancelledMidway", checkCancelledMidway},
		{"Closed", checkClosed},
		{"RacingAppenders", checkRacingAppenders},
		{"ManyLogs", checkManyLogs},
		{"WholeCheckpoints", checkWholeCheckpoints},
		{"CloseUnderLoad", checkCloseUnderLoad},
		{"Model", checkModel},
	} {
		t.Run(check.name, func(t *testing.T) {
			s := &subject{t: t, ctx: t.Context(), backend: backend, open: backend.New(t)}
			var err error
			s.Store, err = s.open()
			s.must(err)
			defer func() {
				if !s.closed {
					s.close()
				}
			}()
			check.run(s)
		})
	}
}

// subject is the store under test. Its methods that can fail the test are for the test's
// own goroutine.
type subject struct {
	store.Store
	t       *testing.T
	ctx     context.Context
	backend Backend
	open    func() (store.Store, error)
	closed  bool
}

func (s *subject) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *subject) wantError(what string, got, want error) {
	s.t.Helper()
	if !errors.Is(got, want) {
		s.t.Errorf("%s: got error %v, want %v", what, got, want)
	}
}

func (s *subject) close() {
	s.t.Helper()
	s.closed = true
	s.must(s.Close())
}

// reopen closes and opens the store, if it is durable.
func (s *subject) reopen() {
	s.t.Helper()
	if !s.backend.Durable {
		return
	}
	if !s.closed {
		s.close()
	}
	opened, err := s.open()
	s.must(err)
	s.Store, s.closed = opened, false
}

// acrossReopen runs a check, and again after reopening.
func (s *subject) acrossReopen(check func()) {
	s.t.Helper()
	check()
	if s.backend.Durable {
		s.reopen()
		check()
	}
}

// retryAppend repeats an append while its outcome is unknown, for up to a second or so.
func (s *subject) retryAppend(log string, sequence uint64, data []byte) error {
	for wait := time.Millisecond; ; wait *= 2 {
		err := s.Append(s.ctx, log, sequence, data)
		if err == nil || errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrClosed) || wait > time.Second {
			return err
		}
		time.Sleep(wait)
	}
}

// fill appends n different records to an empty log, and returns them.
func (s *subject) fill(log string, n int) (records [][]byte) {
	s.t.Helper()
	for i := range n {
		records = append(records, fmt.Appendf(nil, "%s #%d", log, i+1))
		s.must(s.retryAppend(log, uint64(i+1), records[i]))
	}
	return records
}

// wantRead checks that a read yields exactly the given records, numbered from first.
func (s *subject) wantRead(log string, from, first uint64, want [][]byte) {
	s.t.Helper()
	n := 0
	for r, err := range s.Read(s.ctx, log, from) {
		s.must(err)
		if n >= len(want) || r.Sequence != first+uint64(n) || !bytes.Equal(r.Data, want[n]) {
			s.t.Fatalf("Read(%q, %d): item %d is record %d, %.40q; want %d records from %d, as they were appended",
				log, from, n, r.Sequence, r.Data, len(want), first)
		}
		n++
	}
	if n != len(want) {
		s.t.Fatalf("Read(%q, %d) yielded %d records, want %d", log, from, n, len(want))
	}
}

// wantLog checks a log's bounds and all its records.
func (s *subject) wantLog(log string, first uint64, want [][]byte) {
	s.t.Helper()
	last := first + uint64(len(want)) - 1
	if len(want) == 0 {
		first, last = 0, 0
	}
	gotFirst, gotLast, err := s.Bounds(s.ctx, log)
	s.must(err)
	if gotFirst != first || gotLast != last {
		s.t.Fatalf("Bounds(%q) = %d, %d, want %d, %d", log, gotFirst, gotLast, first, last)
	}
	s.wantRead(log, 1, first, want)
}

func (s *subject) wantLogs(want ...string) {
	s.t.Helper()
	got, err := s.Logs(s.ctx)
	s.must(err)
	if !slices.Equal(got, want) {
		s.t.Fatalf("Logs() = %q, want %q", got, want)
	}
}

func (s *subject) wantIDs(log string, want ...string) {
	s.t.Helper()
	got, err := s.Checkpoints(s.ctx, log)
	s.must(err)
	if !slices.Equal(got, want) {
		s.t.Fatalf("Checkpoints(%q) = %q, want %q", log, got, want)
	}
}

func (s *subject) wantCheckpoint(log, id string, want []byte) {
	s.t.Helper()
	got, err := s.Checkpoint(s.ctx, log, id)
	s.must(err)
	if !bytes.Equal(got, want) {
		s.t.Fatalf("Checkpoint(%q, %q) has %d bytes, %.40q; want %d, %.40q", log, id, len(got), got, len(want), want)
	}
}

func (s *subject) wantNoCheckpoint(log, id string) {
	s.t.Helper()
	_, err := s.Checkpoint(s.ctx, log, id)
	s.wantError(fmt.Sprintf("Checkpoint(%q, %q)", log, id), err, store.ErrNotFound)
}

// randomBytes returns bytes that do not compress, the same for the same size.
func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8), byte(size >> 16)}).Read(data) // never fails
	return data
}
