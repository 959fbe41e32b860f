//go:build !wasm

package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/server/reserve"
)

// partBytes is the most data in one row. It bounds how long a large value holds up an
// append, and lets a value exceed SQLite's limit of 10^9 bytes.
const partBytes = 256 << 10

// value is the columns that hold the bytes of a record or checkpoint.
type value struct {
	size, blob int64
	data       []byte
}

// load returns the value's bytes. It must share a transaction with the read of the row.
func (v value) load(ctx context.Context, c connection) ([]byte, error) {
	data := v.data
	if v.blob != 0 {
		data = make([]byte, 0, min(max(v.size, 0), 1<<30))
		err := c.each(func(rows *sql.Rows) (bool, error) {
			var part sql.RawBytes
			if err := rows.Scan(&part); err != nil {
				return false, err
			}
			data = append(data, part...)
			return true, ctx.Err()
		}, "SELECT data FROM parts WHERE blob = ? ORDER BY start", v.blob)
		if err != nil {
			return nil, err
		}
	}
	if int64(len(data)) != v.size {
		return nil, fmt.Errorf("the database is damaged: it has %d bytes of %d", len(data), v.size)
	}
	return data, nil
}

// put stores data and calls link in a job, to make the row that holds it. Large data goes
// first into a loose blob, a part at a time, so nobody sees it until link is committed.
func (w *writer) put(ctx context.Context, queue chan *job, data []byte, link func(connection, value) (bool, error)) (changed bool, err error) {
	v := value{size: int64(len(data))}
	if len(data) <= partBytes {
		own := w.copyOf(data)
		defer w.recycle(ctx, own)
		v.data = own.Bytes()
		return w.commits.do(ctx, queue, len(data), func(c connection) (bool, error) { return link(c, v) })
	}

	v.blob = w.lastBlob.Add(1)
	w.staging.Store(v.blob, true)
	defer func() {
		w.staging.Delete(v.blob)
		// A link that is still queued cannot follow a sweep: its context has ended, so the
		// committer skips it. What a sweep fails to remove stays loose, for the next.
		if ctx.Err() != nil {
			go func() { _ = w.sweep(context.WithoutCancel(ctx)) }()
		} else if !changed {
			_ = w.sweep(ctx)
		}
	}()
	for start := 0; start < len(data); start += partBytes {
		part := w.copyOf(data[start:min(start+partBytes, len(data))])
		_, err := w.commits.do(ctx, w.commits.background, part.Len(), func(c connection) (bool, error) {
			if err := markLoose(c, v.blob); err != nil {
				return false, err
			}
			return true, c.exec("INSERT INTO parts VALUES (?, ?, ?)", v.blob, start, part.Bytes())
		})
		w.recycle(ctx, part)
		if err != nil {
			return false, err
		}
	}
	return w.commits.do(ctx, queue, 0, func(c connection) (bool, error) {
		if changed, err := link(c, v); !changed || err != nil {
			return false, err
		}
		return true, c.exec("DELETE FROM loose WHERE blob = ?", v.blob)
	})
}

// copyOf returns a copy of some data for a job, which may outlive the call that queued it.
func (w *writer) copyOf(data []byte) *bytes.Buffer {
	own := w.copies.Get().(*bytes.Buffer)
	own.Reset()
	own.Write(data)
	return own
}

// recycle keeps a copy's memory for the next, unless its job may have been left to run.
func (w *writer) recycle(ctx context.Context, own *bytes.Buffer) {
	if ctx.Err() == nil {
		w.copies.Put(own)
	}
}

// markLoose marks blobs as held by no record or checkpoint. It skips 0, which is no blob.
func markLoose(c connection, blobs ...int64) error {
	for _, blob := range blobs {
		if blob == 0 {
			continue
		}
		if err := c.exec("INSERT OR IGNORE INTO loose VALUES (?)", blob); err != nil {
			return err
		}
	}
	return nil
}

// repeat runs a background job again and again until it declines. The job frees space, so it may use the reserve.
func (w *writer) repeat(ctx context.Context, step func(connection) (bool, error)) error {
	ctx = reserve.Allow(ctx)
	for {
		if more, err := w.commits.do(ctx, w.commits.background, partBytes/8, step); !more || err != nil {
			return err
		}
	}
}

// sweep removes the loose blobs that nobody is writing, a few parts at a time.
func (w *writer) sweep(ctx context.Context) error {
	return w.repeat(ctx, func(c connection) (bool, error) {
		blobs, err := column[int64](c, "SELECT blob FROM loose")
		i := slices.IndexFunc(blobs, func(blob int64) bool {
			_, busy := w.staging.Load(blob)
			return !busy
		})
		if err != nil || i < 0 {
			return false, err
		}
		w.commits.deleted = true
		if err := c.exec("DELETE FROM parts WHERE rowid IN (SELECT rowid FROM parts WHERE blob = ? LIMIT 8)", blobs[i]); err != nil {
			return false, err
		}
		return true, c.exec("DELETE FROM loose WHERE blob = ?1 AND NOT EXISTS (SELECT 1 FROM parts WHERE blob = ?1)", blobs[i])
	})
}
