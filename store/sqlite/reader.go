//go:build !wasm

package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/internal/backend"
)

// Read fetches a page of records at a time, and holds nothing while the loop runs. The first page has one record, and
// each further one pageGrowth times as many, so a loop that stops early has not paid for many more than it took.
const (
	pageGrowth  = 8
	pageRecords = 512
	pageBytes   = 1 << 20
)

// reader implements [Reader]. The writer embeds one too, and they differ only in where within gets its transaction.
type reader struct {
	// within runs f in a read transaction.
	within func(ctx context.Context, f func(connection) error) error
	// closers release what the store holds. Close calls them from last to first.
	closers []func() error

	closed atomic.Bool
	using  sync.RWMutex // shared by reads, so that Close can wait for them
}

// openReader returns a reader that stays in one read transaction. With stopped, it holds the folder's lock too.
func openReader(ctx context.Context, dir string, stopped bool) (Reader, error) {
	dir, err := absolute(dir)
	if err != nil {
		return nil, err
	}
	r := &reader{}
	if stopped {
		lock, err := lockFolder(dir, os.O_RDONLY)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a folder where no game has run, such as a backup, has no lock
			return nil, err
		}
		r.closers = append(r.closers, lock.Close)
	}
	source, err := openSnapshot(ctx, dir)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.closers = append(r.closers, source.Close)
	var mu sync.Mutex
	r.within = func(_ context.Context, f func(connection) error) error {
		mu.Lock()
		defer mu.Unlock()
		err := f(source.connection)
		return cmp.Or(source.check(), err)
	}
	return r, nil
}

// Close refuses further calls and waits for the reads in flight. A second call does nothing.
func (r *reader) Close() (err error) {
	defer backend.WrapError(&err, "close the data folder")
	r.using.Lock()
	defer r.using.Unlock()
	r.closed.Store(true)
	for _, release := range slices.Backward(r.closers) {
		err = errors.Join(err, release())
	}
	r.closers = nil
	return err
}

func (r *reader) checkCall(ctx context.Context, names ...string) error {
	return backend.CheckCall(ctx, r.closed.Load(), names...)
}

// view runs f in a read transaction, for a call that was given some names.
func (r *reader) view(ctx context.Context, f func(connection) error, names ...string) error {
	r.using.RLock()
	defer r.using.RUnlock()
	if err := r.checkCall(ctx, names...); err != nil {
		return err
	}
	return r.within(ctx, f)
}

func (r *reader) Logs(ctx context.Context) (names []string, err error) {
	defer backend.WrapError(&err, "list the logs")
	err = r.view(ctx, func(c connection) error {
		// One seek for each log, where DISTINCT could visit every record.
		names, err = column[string](c, `WITH RECURSIVE logs(name) AS (
			SELECT min(log) FROM records
			UNION ALL
			SELECT (SELECT min(log) FROM records WHERE log > name) FROM logs WHERE name IS NOT NULL
		) SELECT name FROM logs WHERE name IS NOT NULL ORDER BY name`)
		return err
	})
	return names, err
}

func bounds(c connection, log string) (first, last uint64, err error) {
	err = c.row(`SELECT coalesce((SELECT min(sequence) FROM records WHERE log = ?1), 0),
		coalesce((SELECT max(sequence) FROM records WHERE log = ?1), 0)`, log).Scan(&first, &last)
	return first, last, err
}

func (r *reader) Bounds(ctx context.Context, log string) (first, last uint64, err error) {
	defer backend.WrapError(&err, "read the bounds of log %q", log)
	err = r.view(ctx, func(c connection) error {
		first, last, err = bounds(c, log)
		return err
	}, log)
	return first, last, err
}

func (r *reader) Read(ctx context.Context, log string, from uint64) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		var next, last uint64
		var page []store.Record
		length := uint64(1)
		err := r.view(ctx, func(c connection) (err error) {
			next, last, err = bounds(c, log)
			next = max(next, from, 1)
			if err == nil && next <= last {
				page, err = readPage(ctx, c, log, next, next)
			}
			return err
		}, log)
		for err == nil && next <= last {
			if len(page) == 0 {
				length = min(length*pageGrowth, pageRecords)
				err = r.view(ctx, func(c connection) (err error) {
					page, err = readPage(ctx, c, log, next, min(last, next+length-1))
					return err
				})
				continue
			}
			if !yield(page[0], nil) || next == last {
				return
			}
			page = page[1:]
			next++
			err = r.checkCall(ctx)
		}
		if err != nil {
			yield(store.Record{}, fmt.Errorf("read log %q: %w", log, err))
		}
	}
}

// readPage returns at least one record, from the one numbered next on, or an error. If a later record cannot be read,
// the page ends before it, and the error comes with the page that starts there.
func readPage(ctx context.Context, c connection, log string, next, last uint64) (page []store.Record, err error) {
	var size int64
	err = c.each(func(rows *sql.Rows) (bool, error) {
		var record store.Record
		var v value
		err := rows.Scan(&record.Sequence, &v.size, &v.blob, &v.data)
		if err != nil || record.Sequence != next+uint64(len(page)) {
			return false, err
		}
		record.Data, err = v.load(ctx, c)
		if err != nil {
			return false, fmt.Errorf("record %d: %w", record.Sequence, err)
		}
		page = append(page, record)
		size += v.size
		return size < pageBytes, nil
	}, "SELECT sequence, size, blob, data FROM records WHERE log = ? AND sequence BETWEEN ? AND ? ORDER BY sequence", log, next, last)
	if len(page) > 0 {
		return page, nil
	}
	return nil, cmp.Or(err, fmt.Errorf("record %d is missing: it was pruned during the read, or the database is damaged", next))
}

func (r *reader) Checkpoints(ctx context.Context, log string) (ids []string, err error) {
	defer backend.WrapError(&err, "list the checkpoints of log %q", log)
	err = r.view(ctx, func(c connection) error {
		ids, err = column[string](c, "SELECT id FROM checkpoints WHERE log = ? ORDER BY id", log)
		return err
	}, log)
	return ids, err
}

func (r *reader) Checkpoint(ctx context.Context, log, id string) (data []byte, err error) {
	defer backend.WrapError(&err, "read checkpoint %q of log %q", id, log)
	err = r.view(ctx, func(c connection) error {
		var v value
		err := c.row("SELECT size, blob, data FROM checkpoints WHERE log = ? AND id = ?", log, id).Scan(&v.size, &v.blob, &v.data)
		if errors.Is(err, sql.ErrNoRows) {
			return store.ErrNotFound
		} else if err != nil {
			return err
		}
		data, err = v.load(ctx, c)
		return err
	}, log, id)
	return data, err
}
