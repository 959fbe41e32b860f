package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server/patience"
	"github.com/orrery/orrery/store"
)

// batch is a machine's, with the callers who wait for it and all before it.
type batch struct {
	sector.Batch
	waiters []func(error)
	sealed  time.Time
	// urgent means that it may use the store's reserve, and patient that it has been held for the beat.
	urgent, patient bool
}

// maxPooledRecord is the size of the largest record whose memory is used again.
const maxPooledRecord = 1 << 20

// writer appends a driver's records, one at a time, on a goroutine that lasts while there
// are any.
type writer struct {
	runner *Runner

	mu      sync.Mutex
	queue   []*batch
	busy    bool
	err     error // after which nothing more is written
	drained sync.WaitGroup
}

func (w *writer) idle() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.busy
}

func (w *writer) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// wait returns when all that was pushed has been answered for.
func (w *writer) wait() {
	// If this takes long it is the writer that is stuck, or stalled.
	if waiting := &w.runner.watchdog.sector; waiting.busy() {
		waiting.stop()
		defer waiting.start()
	}
	w.drained.Wait()
}

func (w *writer) push(b *batch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = append(w.queue, b)
	if !w.busy {
		w.busy = true
		w.drained.Go(w.drain)
	}
}

func (w *writer) drain() {
	r := w.runner
	for {
		w.mu.Lock()
		w.busy = len(w.queue) > 0
		if !w.busy {
			w.queue = nil
			r.watchdog.writer.stop()
			w.mu.Unlock()
			r.Wake()
			return
		}
		b, err := w.queue[0], w.err
		w.queue = w.queue[1:]
		w.mu.Unlock()

		if err == nil && b.Record != nil {
			err = w.commit(b)
		}
		r.deliver(b, err)
	}
}

// commit appends a batch's record, and makes the outcome known. The sector is Stalled while that takes retries.
func (w *writer) commit(b *batch) error {
	r, stalled := w.runner, false
	err := r.append(r.Context, b, func(err error) {
		if !stalled {
			r.Log(slog.LevelError, "a sector cannot commit, and takes no commands", "error", err)
		}
		stalled = true
		r.setState(Stalled, err)
	})
	if err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.err = err
		return err
	}
	if stalled {
		r.Log(slog.LevelInfo, "a sector commits again")
		r.setState(Running, nil)
	}
	r.group.Metrics.Commit.Observe(time.Since(b.sealed).Seconds())
	r.group.Metrics.Logged.Add(float64(len(b.Record)))
	if !r.exists.Load() {
		r.seed = nil
		r.group.List(r.Name)
		r.exists.Store(true)
	}
	if err := r.writeBlobs(r.Context, b.Blobs); err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.err = err
		return err
	}
	r.setDurable(b.Sequence)
	if b.Builder.Size() <= maxPooledRecord {
		r.group.builders.Put(b.Builder)
	}
	return nil
}

// longestWaitForRoom is the longest that a record waits for room, if a checkpoint of its sector would make some.
const longestWaitForRoom = 2 * time.Second

// append repeats an append until its outcome is known, or the sector is closing or must make room.
func (r *Runner) append(ctx context.Context, b *batch, failed func(error)) error {
	began, closing := time.Now(), r.Closing
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := r.appendOnce(ctx, b)
		if err == nil {
			r.countRecord(b.Sequence, b.LastEvent, len(b.Record))
			return nil
		}
		err = fmt.Errorf("committing record %d: %w", b.Sequence, err)
		if errors.Is(err, store.ErrConflict) || ctx.Err() != nil || r.stopped() != nil {
			return err
		}
		// Start and other sectors may be waiting for the outcome of an urgent record. Others, none of which has been
		// acknowledged, are given up if a checkpoint would make room: no record can get ahead of them to name one,
		// whereas a load in a full store begins with one.
		overdue := time.Since(began) >= min(r.group.CheckpointEvery, longestWaitForRoom)
		if errors.Is(err, store.ErrFull) && (b.urgent || overdue && r.wouldGainRoom()) {
			return err
		}
		failed(err)
		select {
		case <-time.After(pause):
		case <-closing:
			closing = nil
		}
		if closing == nil && !r.retriesWhileClosing(began, err) {
			return err
		}
	}
}

func (r *Runner) appendOnce(ctx context.Context, b *batch) error {
	r.watchdog.writer.start()
	defer r.watchdog.writer.stop()
	if b.patient {
		ctx = patience.Grant(ctx)
	}
	return r.group.withRoom(ctx, b.urgent, func(ctx context.Context) error {
		if err := r.stopped(); err != nil {
			return err
		}
		return r.group.Store.Append(ctx, r.Name, b.Sequence, b.Record)
	})
}
