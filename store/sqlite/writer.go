//go:build !wasm

package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/internal/backend"
)

// writer implements [store.Store]. It reads through a pool of connections, and hands each write to the committer.
type writer struct {
	reader
	commits *committer

	lastRecord, addRecord *sql.Stmt // on the committer's connection

	copies   sync.Pool // of *bytes.Buffer
	lastBlob atomic.Int64
	staging  sync.Map // the loose blobs that are being written
}

func (w *writer) Append(ctx context.Context, log string, sequence uint64, data []byte) (err error) {
	defer backend.WrapError(&err, "append record %d to log %q", sequence, log)
	return w.append(ctx, log, sequence, data, false)
}

func (w *writer) Begin(ctx context.Context, log string, sequence uint64, data []byte) (err error) {
	defer backend.WrapError(&err, "begin log %q with record %d", log, sequence)
	return w.append(ctx, log, sequence, data, true)
}

func (w *writer) append(ctx context.Context, log string, sequence uint64, data []byte, first bool) error {
	if err := w.checkCall(ctx, log); err != nil {
		return err
	}
	if len(data) > partBytes { // a repeat must not need room for a second copy
		_, last, err := w.Bounds(ctx, log)
		if err != nil {
			return err
		} else if sequence <= last {
			return w.compare(ctx, log, sequence, data)
		}
	}
	changed, err := w.put(ctx, w.commits.appends, data, func(_ connection, v value) (bool, error) {
		var last uint64
		err := w.lastRecord.QueryRow(log).Scan(&last)
		inPlace := sequence == last+1
		if first {
			inPlace = last == 0 && sequence >= 1 && sequence <= store.MaxSequence
		}
		if err != nil || !inPlace {
			return false, err
		}
		_, err = w.addRecord.Exec(log, sequence, v.size, v.blob, v.data)
		w.commits.appended = ack{log, sequence}
		return true, err
	})
	if changed || err != nil {
		return err
	}
	return w.compare(ctx, log, sequence, data)
}

// compare tells a repeated append from a conflict.
func (w *writer) compare(ctx context.Context, log string, sequence uint64, data []byte) error {
	return w.view(ctx, func(c connection) error {
		first, last, err := bounds(c, log)
		if err != nil {
			return err
		}
		if sequence < max(first, 1) || sequence > last {
			return fmt.Errorf("%w: its first is %d and its last %d", store.ErrConflict, first, last)
		}
		page, err := readPage(ctx, c, log, sequence, sequence)
		if err == nil && !bytes.Equal(page[0].Data, data) {
			return fmt.Errorf("%w: another record has that number", store.ErrConflict)
		}
		return err
	})
}

// remove repeats a step that deletes rows and returns their blobs, until it finds no row.
// Their space is free when it returns.
func (w *writer) remove(ctx context.Context, step func(connection) ([]int64, error), names ...string) error {
	if err := w.checkCall(ctx, names...); err != nil {
		return err
	}
	err := w.repeat(ctx, func(c connection) (bool, error) {
		blobs, err := step(c)
		if len(blobs) == 0 {
			return false, err
		}
		w.commits.deleted = true
		return true, markLoose(c, blobs...)
	})
	if err != nil {
		return err
	}
	return w.sweep(ctx)
}

func (w *writer) Prune(ctx context.Context, log string, before uint64) (err error) {
	defer backend.WrapError(&err, "prune log %q", log)
	const stepRecords = 256
	return w.remove(ctx, func(c connection) ([]int64, error) {
		first, last, err := bounds(c, log)
		if err != nil {
			return nil, err
		}
		// What is deleted is overwritten, so a step ends after about a part's worth of bytes.
		sizes, err := column[int](c, "SELECT iif(blob = 0, size, 0) FROM records WHERE log = ? AND sequence < ? ORDER BY sequence",
			log, min(before, last, first+stepRecords))
		if err != nil {
			return nil, err
		}
		count := 0
		for total := 0; count < len(sizes) && total < partBytes; count++ {
			total += sizes[count]
		}
		return column[int64](c, "DELETE FROM records WHERE log = ? AND sequence < ? RETURNING blob", log, first+uint64(count))
	}, log)
}

func (w *writer) PutCheckpoint(ctx context.Context, log, id string, data []byte) (err error) {
	defer backend.WrapError(&err, "write checkpoint %q of log %q", id, log)
	const exists = "SELECT EXISTS (SELECT 1 FROM checkpoints WHERE log = ? AND id = ?)"
	var found bool // a repeat must not need room for a second copy
	err = w.view(ctx, func(c connection) error { return c.row(exists, log, id).Scan(&found) }, log, id)
	if err != nil || found {
		return err
	}
	_, err = w.put(ctx, w.commits.background, data, func(c connection, v value) (bool, error) {
		var found bool
		if err := c.row(exists, log, id).Scan(&found); found || err != nil {
			return false, err
		}
		return true, c.exec("INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?)", log, id, v.size, v.blob, v.data)
	})
	return err
}

func (w *writer) DeleteCheckpoint(ctx context.Context, log, id string) (err error) {
	defer backend.WrapError(&err, "delete checkpoint %q of log %q", id, log)
	return w.remove(ctx, func(c connection) ([]int64, error) {
		return column[int64](c, "DELETE FROM checkpoints WHERE log = ? AND id = ? RETURNING blob", log, id)
	}, log, id)
}
