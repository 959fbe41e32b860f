package storetest_test

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/storetest"
)

// caughtBy maps each fault of a faulty store to a check that must fail.
var caughtBy = map[string]string{
	"hides conflicts":         "Conflict",
	"refuses repeats":         "Repeat",
	"checks and then appends": "RacingAppenders",
	"cuts large records":      "Sizes",
	"folds case":              "AwkwardNames",
	"takes any name":          "InvalidNames",
	"ignores the context":     "Cancelled",
	"calls a timeout a loss":  "CancelledMidway",
	"keeps slices":            "Slices",
	"reuses its read buffer":  "Slices",
	"reads from one too late": "Read",
	"skips what was pruned":   "ReadDuringPrune",
	"prunes one too many":     "Prune",
	"lists out of order":      "Append",
	"shows half a checkpoint": "WholeCheckpoints",
	"never closes":            "Closed",
	"forgets on reopening":    "Append",
}

// faulty is a memory store with one fault.
type faulty struct {
	store.Store
	fault string
	calls atomic.Int64
	kept  map[string][]byte
}

func (f *faulty) Append(ctx context.Context, log string, n uint64, data []byte) error {
	_, last, _ := f.Bounds(ctx, log)
	switch f.fault {
	case "refuses repeats":
		if n <= last {
			return store.ErrConflict
		}
	case "checks and then appends":
		time.Sleep(time.Millisecond)
		if n == last+1 {
			_ = f.Store.Append(ctx, log, n, data)
			return nil
		}
	case "cuts large records":
		data = data[:min(len(data), 1<<20)]
	case "folds case":
		log = strings.ToLower(log)
	case "takes any name":
		log = strings.ToValidUTF8(log, "?")
	case "ignores the context":
		ctx = context.WithoutCancel(ctx)
	}
	err := f.Store.Append(ctx, log, n, data)
	switch {
	case f.fault == "hides conflicts" && errors.Is(err, store.ErrConflict):
		return nil
	case f.fault == "calls a timeout a loss" && ctx.Err() != nil:
		return store.ErrConflict
	case f.fault == "loses replies" && n == last+1 && err == nil && f.calls.Add(1)%5 == 0:
		if _, timed := ctx.Deadline(); timed {
			return context.DeadlineExceeded
		}
		return errors.New("no reply")
	}
	return err
}

func (f *faulty) Read(ctx context.Context, log string, from uint64) iter.Seq2[store.Record, error] {
	if f.fault == "reads from one too late" {
		from++
	}
	return func(yield func(store.Record, error) bool) {
		var buffer []byte
		for r, err := range f.Store.Read(ctx, log, from) {
			if first, _, _ := f.Bounds(ctx, log); f.fault == "skips what was pruned" && r.Sequence < first {
				continue
			}
			if f.fault == "reuses its read buffer" {
				buffer = append(buffer[:0], r.Data...)
				r.Data = buffer
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

func (f *faulty) Prune(ctx context.Context, log string, before uint64) error {
	if f.fault == "prunes one too many" {
		before++
	}
	return f.Store.Prune(ctx, log, before)
}

func (f *faulty) Logs(ctx context.Context) ([]string, error) {
	names, err := f.Store.Logs(ctx)
	if f.fault == "lists out of order" {
		slices.Reverse(names)
	}
	return names, err
}

func (f *faulty) PutCheckpoint(ctx context.Context, log, id string, data []byte) error {
	switch f.fault {
	case "keeps slices":
		f.kept[id] = data
	case "shows half a checkpoint":
		_ = f.Store.PutCheckpoint(ctx, log, id, data[:len(data)/2])
		time.Sleep(50 * time.Millisecond)
	}
	return f.Store.PutCheckpoint(ctx, log, id, data)
}

func (f *faulty) Checkpoint(ctx context.Context, log, id string) ([]byte, error) {
	if data, ok := f.kept[id]; ok {
		return bytes.Clone(data), nil
	}
	return f.Store.Checkpoint(ctx, log, id)
}

func (f *faulty) Close() error {
	if f.fault == "never closes" {
		return nil
	}
	return f.Store.Close()
}

func withFault(fault string) storetest.Backend {
	return storetest.Backend{
		Durable: fault == "forgets on reopening",
		New: func(*testing.T) func() (store.Store, error) {
			return func() (store.Store, error) {
				return &faulty{Store: store.NewMemory(), fault: fault, kept: map[string][]byte{}}, nil
			}
		},
	}
}

// A lost reply is within the contract. This also shows that faulty has no fault but the
// one that it is given.
func TestSuiteAcceptsUnknownOutcomes(t *testing.T) { storetest.Run(t, withFault("loses replies")) }

func TestSuiteCatchesFaults(t *testing.T) {
	const variable = "ORRERY_STORE_FAULT"
	if fault := os.Getenv(variable); fault != "" {
		storetest.Run(t, withFault(fault))
		return
	}
	for fault, check := range caughtBy {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$/^"+check+"$")
		child.Env = append(os.Environ(), variable+"="+fault)
		out, err := child.CombinedOutput()
		if err == nil || !bytes.Contains(out, []byte("--- FAIL: "+t.Name()+"/"+check+" ")) || bytes.Contains(out, []byte("panic:")) {
			t.Errorf("%s did not catch a store that %s: %v\n%s", check, fault, err, out)
		}
	}
}
