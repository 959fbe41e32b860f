//go:build !wasm

package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	codes "modernc.org/sqlite/lib"

	"github.com/orrery/orrery/internal/format/atomicfile"
)

// This file notices that a folder has lost commits. The checks only read, since a connection that may write would
// checkpoint what is left of the WAL into the database.

// withoutWAL is the mode of a connection that reads the database file alone, and makes no other file.
const withoutWAL = "ro&immutable=1"

const orAcceptLoss = "or restore a backup; to go on without those commits, run `orrery accept-loss` on the folder or call sqlite.AcceptLoss"

var (
	errNoDatabase = fmt.Errorf("%w: %s is missing or empty, and the files beside it show that it held a game; "+
		"put it back, restore a backup, or delete the folder to start afresh", ErrIncomplete, databaseName)
	errNoWAL = fmt.Errorf("%w: the game was not closed, and %s, which has its last commits, is missing or empty; "+
		"put that file back, %s", ErrIncomplete, databaseName+walSuffix, orAcceptLoss)
	errForeignWAL = fmt.Errorf("%w: %s does not fit %s, so it is from another time or another folder; "+
		"move it out of the folder", ErrIncomplete, databaseName+walSuffix, databaseName)
)

// checkDataFolder returns the ack of the database at a path, or an error if there is no database. That is [ErrIncomplete]
// if the database has gone from beside its ack or its WAL, since SQLite would delete that WAL and start afresh.
func checkDataFolder(path string) (ack, error) {
	acked, err := readAck(path)
	used := acked.sequence > 0 || fileSize(path+walSuffix) > 0
	if used && fileSize(path) == 0 {
		return acked, errNoDatabase
	} else if err != nil {
		return acked, err
	}
	if _, err := os.Stat(path); err != nil {
		return acked, fmt.Errorf("not a data folder: %w", err)
	}
	return acked, nil
}

// beginReading returns a read-only connection to a database that has lost nothing, in a transaction
// whose moment has been fixed by its first read.
func beginReading(ctx context.Context, path, mode string) (connection, error) {
	acked, err := checkDataFolder(path)
	if err != nil {
		return connection{}, err
	}
	conn, err := connect(ctx, path, mode)
	if err != nil {
		return connection{}, err
	}
	var blank bool
	err = conn.exec("BEGIN")
	if err == nil {
		blank, err = checkFormat(conn)
	}
	switch {
	case blank && acked.sequence > 0:
		err = errNoDatabase
	// There is a journal to roll back only if a writer was killed as it turned a new file to WAL mode.
	case blank || hasCode(err, codes.SQLITE_READONLY_ROLLBACK):
		err = fmt.Errorf("not a data folder: %s is blank: %w", databaseName, fs.ErrNotExist)
	case hasCode(err, codes.SQLITE_CORRUPT):
		err = cmp.Or(checkWAL(ctx, conn, path), err)
	case err == nil:
		err = checkComplete(ctx, conn, path, acked)
	}
	if err != nil {
		return connection{}, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// checkStopped checks a folder that has no writer, and may have no database yet.
func checkStopped(ctx context.Context, path string) error {
	mode := "ro"
	if fileSize(path+walSuffix) == 0 {
		// A journal is left only by the very first write, and only a writer can roll it back.
		if fileSize(path+journalSuffix) > 0 {
			return nil
		}
		mode = withoutWAL
	}
	conn, err := beginReading(ctx, path, mode)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return conn.Close()
}

// checkComplete checks what a connection sees against an ack that was read before its transaction began.
func checkComplete(ctx context.Context, c connection, path string, acked ack) error {
	if err := checkWAL(ctx, c, path); err != nil {
		return err
	}
	m, err := readMark(c)
	if err != nil {
		return err
	}
	if m != nil && m.open && fileSize(path+walSuffix) == 0 {
		return errNoWAL
	}
	_, last, err := bounds(c, acked.log)
	if err == nil && last < acked.sequence {
		if now, err := readAck(path); err == nil && now != acked { // a writer has removed that log meanwhile
			return nil
		}
		return fmt.Errorf("%w: record %d of log %q was committed, and the log ends at %d, so %s is missing, cut short or out of date; "+
			"put the right file back, %s", ErrIncomplete, acked.sequence, acked.log, last, databaseName+walSuffix, orAcceptLoss)
	}
	return err
}

// checkWAL checks that a WAL beside a cleanly closed database belongs to it. SQLite cannot tell, and would lay old pages
// over new ones. Such a WAL is genuine only if its writer was killed while opening or closing, which is rare enough to
// be worth reading the whole database.
func checkWAL(ctx context.Context, c connection, path string) error {
	if fileSize(path+walSuffix) == 0 {
		return nil
	}
	alone, err := connect(ctx, path, withoutWAL)
	if err != nil {
		return err
	}
	// In the middle of a WAL checkpoint the file cannot always be read alone, and its writer has not closed it.
	m, unreadable := readMark(alone)
	if err := alone.Close(); err != nil || unreadable != nil || m == nil || m.open {
		return err
	}
	intact, err := checkIntegrity(c)
	var last uint64
	if intact {
		_, last, err = bounds(c, m.last.log)
	}
	if err == nil && (!intact || last < m.last.sequence) {
		return errForeignWAL
	}
	return err
}

func checkIntegrity(c connection) (intact bool, _ error) {
	var result string
	err := c.row("PRAGMA integrity_check(1)").Scan(&result)
	if hasCode(err, codes.SQLITE_CORRUPT) {
		return false, nil
	}
	return result == "ok", err
}

func acceptLoss(ctx context.Context, dir string) (err error) {
	dir, err = absolute(dir)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, databaseName)
	if _, err := checkDataFolder(path); err != nil {
		return err
	}
	lock, err := lockFolder(dir, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	err = checkStopped(ctx, path)
	if !errors.Is(err, ErrIncomplete) || errors.Is(err, errForeignWAL) {
		return err
	}
	if err := checkRemains(ctx, path); err != nil {
		return err
	}
	conn, err := connect(ctx, path, "rw")
	if err != nil {
		return err
	}
	if err := errors.Join(markClosed(conn, ack{}), conn.Close()); err != nil {
		return err
	}
	if err := removeAck(path); err != nil {
		return err
	}
	return atomicfile.SyncFolder(dir)
}

// checkRemains returns an error unless what is left of a database is intact. It is not if its WAL was
// lost in the middle of a WAL checkpoint, or has been cut short since one.
func checkRemains(ctx context.Context, path string) error {
	conn, err := connect(ctx, path, "ro")
	if err != nil {
		return err
	}
	intact, err := checkIntegrity(conn)
	if err == nil && !intact {
		err = fmt.Errorf("%w: what is left of the database is damaged; move any %s out of the folder and try again, or restore a backup",
			ErrIncomplete, databaseName+walSuffix)
	}
	return errors.Join(err, conn.Close())
}
