//go:build !wasm

package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// snapshot is a [Reader]: one connection that stays in one read transaction.
type snapshot struct {
	queries
	conn connection
}

func (s *snapshot) Close() error { return during(s.shut(s.conn.Close), "close the data folder") }

func openReader(ctx context.Context, dir string) (Reader, error) {
	conn, err := beginReading(ctx, dir)
	if err != nil {
		return nil, err
	}
	s := &snapshot{conn: conn}
	var turn sync.Mutex
	s.within = func(_ context.Context, f func(connection) error) error {
		turn.Lock()
		defer turn.Unlock()
		return f(conn)
	}
	return s, nil
}

// beginReading returns a read-only connection to a data folder, in a transaction whose
// moment has been fixed by its first read.
func beginReading(ctx context.Context, dir string) (connection, error) {
	dir, err := absolute(dir)
	if err != nil {
		return connection{}, err
	}
	path := filepath.Join(dir, databaseName)
	if _, err := os.Stat(path); err != nil {
		return connection{}, fmt.Errorf("not a data folder: %w", err)
	}
	conn, err := connect(ctx, path, "ro")
	if err != nil {
		return connection{}, err
	}
	var blank bool
	if err = conn.exec("BEGIN"); err == nil {
		blank, err = checkFormat(conn)
	}
	// There is a journal to roll back only if a writer was killed as it turned a new file to WAL mode.
	if blank || needsRollback(err) {
		err = fmt.Errorf("not a data folder: %s is blank: %w", databaseName, fs.ErrNotExist)
	}
	if err != nil {
		return connection{}, errors.Join(err, conn.Close())
	}
	return conn, nil
}
