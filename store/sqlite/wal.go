//go:build !wasm

package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// SQLite commits to the write-ahead log (WAL), and a WAL checkpoint later copies those pages into the database file.
// That has nothing to do with a game's checkpoints.

const (
	walAutoCheckpoint = 4000 << 10 // the size of the WAL at which SQLite checkpoints it
	walKept           = 8 << 20    // SQLite cuts the WAL back to this when it restarts it
	walStep           = 16 << 20   // the size of the WAL at which a restart is forced
	walRetry          = 1 << 20    // its growth between tries
)

// A WAL checkpoint waits for readers for briefWait. That grows with the WAL, up to longestWait.
const briefWait, longestWait = 100 * time.Millisecond, time.Second

// checkpointWAL copies the WAL into the database, so that the next commit writes the WAL from its start. It waits only
// briefly for readers, and reports whether it has succeeded. Failure loses nothing. It does not truncate the WAL,
// because an empty one beside an open database is taken for one that has been lost.
func (c connection) checkpointWAL() bool {
	restarted, _ := c.restartWAL(briefWait)
	return restarted
}

// restartWAL is checkpointWAL with some patience. It also returns how many of the WAL's frames the database then has,
// which is as far as the oldest reader has come.
func (c connection) restartWAL(wait time.Duration) (restarted bool, copied int) {
	var busy, frames int
	_ = c.exec(fmt.Sprint("PRAGMA busy_timeout = ", wait.Milliseconds()))
	err := c.row("PRAGMA wal_checkpoint(RESTART)").Scan(&busy, &frames, &copied)
	_ = c.exec("PRAGMA busy_timeout = " + busyTimeout)
	return err == nil && busy == 0, copied
}

// shrinkWAL frees the disk space of a WAL that has just been checkpointed. If it fails, the WAL keeps its size.
func (c *committer) shrinkWAL() {
	if fileSize(c.path+walSuffix) > workingBytes {
		_ = c.cutWAL()
	}
}

// cutWAL drops the contents of a WAL that has just been checkpointed. SQLite cuts the file at the next commit, so this
// makes one that changes nothing.
func (c *committer) cutWAL() error {
	return errors.Join(c.conn.set("journal_size_limit", 0), c.conn.set("user_version", formatVersion), c.conn.set("journal_size_limit", walKept))
}

// walBound is what boundWAL remembers of its last try, if that has failed.
type walBound struct {
	// size is that of the WAL, and copied is as restartWAL gave it.
	size   int64
	copied int
}

// boundWAL restarts a WAL that has grown. SQLite does so by itself only at a moment with no reader, which short reads
// that overlap can put off for ever. After a failure it waits again only once the oldest reader has gone, so one that
// stays costs the appends a single wait.
func (c *committer) boundWAL() {
	size := fileSize(c.path + walSuffix)
	if size < max(walStep, c.wal.size) {
		c.wal = walBound{}
	}
	if size < max(walStep, c.wal.size+walRetry) {
		return
	}
	restarted, copied := c.conn.restartWAL(0)
	if !restarted && (c.wal.size == 0 || copied != c.wal.copied) {
		steps := time.Duration(size / walStep)
		restarted, copied = c.conn.restartWAL(min(briefWait*steps*steps, longestWait))
	}
	c.wal = walBound{size, copied}
	if restarted {
		c.wal = walBound{}
	}
}

// closeKeepingWAL closes the writing connection as a crash would, for a database that is still marked as open. SQLite
// deletes the WAL when the last connection closes, unless that is read-only, so a reader is made to be the last.
func closeKeepingWAL(c connection, path string) error {
	last, err := connect(context.Background(), path, "ro")
	if err != nil {
		return c.Close()
	}
	_, _ = checkFormat(last) // any read attaches it to the WAL
	return errors.Join(c.Close(), last.Close())
}
