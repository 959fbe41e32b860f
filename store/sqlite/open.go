//go:build !wasm

package sqlite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/format/atomicfile"
	"github.com/orrery/orrery/store"
)

const (
	minSizeLimit    = 64 << 10
	readConnections = 8
)

func open(ctx context.Context, dir string, s settings) (_ store.Store, err error) {
	if s.limited && s.sizeLimit < minSizeLimit {
		return nil, fmt.Errorf("SizeLimit is %d bytes, and the least is %d", s.sizeLimit, minSizeLimit)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	dir, err = absolute(dir)
	if err != nil {
		return nil, err
	}
	if err := makeFolder(dir); err != nil {
		return nil, err
	}
	lock, err := lockFolder(dir, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	reserveFile, err := os.OpenFile(filepath.Join(dir, "orrery.reserve"), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, errors.Join(asFull(err), lock.Close())
	}
	w, err := openLocked(ctx, dir, reserveFile, s)
	// SQLite makes files as it opens, so on a full disk the reserve must make room for them.
	if isFull(err) && reserveFile.Truncate(0) == nil {
		w, err = openLocked(ctx, dir, reserveFile, s)
	}
	if err != nil {
		return nil, errors.Join(asFull(err), reserveFile.Close(), lock.Close())
	}
	w.closers = slices.Insert(w.closers, 0, lock.Close, reserveFile.Close)
	return w, nil
}

// openLocked opens a folder whose lock the caller has.
func openLocked(ctx context.Context, dir string, reserveFile *os.File, s settings) (_ *writer, err error) {
	path := filepath.Join(dir, databaseName)
	if err := removeStrayFiles(path); err != nil {
		return nil, err
	}
	if err := checkStopped(ctx, path); err != nil {
		return nil, err
	}
	w := &writer{copies: sync.Pool{New: func() any { return &bytes.Buffer{} }}}
	defer func() {
		if err != nil {
			err = errors.Join(err, w.Close())
		}
	}()

	// The writing connection closes last, and so checkpoints the WAL.
	w.commits, err = newCommitter(ctx, path, reserveFile, s)
	if err != nil {
		return nil, err
	}
	conn := w.commits.conn
	w.closers = append(w.closers, w.commits.disconnect)
	if err := atomicfile.SyncFolder(dir); err != nil {
		return nil, err
	}
	var lastBlob int64
	if err := conn.row("SELECT coalesce(max(blob), 0) FROM parts").Scan(&lastBlob); err != nil {
		return nil, err
	}
	w.lastBlob.Store(lastBlob)
	w.lastRecord, err = conn.PrepareContext(ctx, "SELECT coalesce(max(sequence), 0) FROM records WHERE log = ?")
	if err != nil {
		return nil, err
	}
	w.closers = append(w.closers, w.lastRecord.Close)
	w.addRecord, err = conn.PrepareContext(ctx, "INSERT INTO records VALUES (?, ?, ?, ?, ?)")
	if err != nil {
		return nil, err
	}
	w.closers = append(w.closers, w.addRecord.Close)

	readers, err := pool(path, "ro")
	if err != nil {
		return nil, err
	}
	readers.SetMaxOpenConns(readConnections)
	readers.SetMaxIdleConns(readConnections)
	w.within = func(ctx context.Context, f func(connection) error) error {
		conn, err := readers.Conn(ctx)
		if err != nil {
			return err
		}
		c := connection{Conn: conn}
		return errors.Join(c.transact("BEGIN", func() error { return f(c) }), c.Close())
	}
	go w.commits.loop()
	w.closers = append(w.closers, readers.Close, w.commits.Close)
	return w, w.sweep(ctx)
}
