//go:build !wasm

package sqlite

import (
	"context"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/server/reserve"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/internal/backend"
)

// Remove deletes the log's rows in one transaction, and the parts of its large values afterwards.
func (w *writer) Remove(ctx context.Context, log string, last uint64) (err error) {
	defer backend.WrapError(&err, "remove log %q", log)
	if err := w.checkCall(ctx, log); err != nil {
		return err
	}
	removed, err := w.commits.do(reserve.Allow(ctx), w.commits.background, partBytes/8, func(connection) (bool, error) {
		var found uint64
		if err := w.lastRecord.QueryRow(log).Scan(&found); err != nil || found != 0 && found != last {
			return false, err
		}
		return true, w.commits.deleteLog(log)
	})
	if err != nil {
		return err
	}
	if !removed {
		return fmt.Errorf("%w: its last is not %d", store.ErrConflict, last)
	}
	return w.sweep(ctx)
}

// deleteLog deletes a log and its checkpoints in the open transaction.
func (c *committer) deleteLog(log string) error {
	if err := c.forgetAck(log); err != nil {
		return err
	}
	records, err := column[int64](c.conn, "DELETE FROM records WHERE log = ? RETURNING blob", log)
	if err != nil {
		return err
	}
	checkpoints, err := column[int64](c.conn, "DELETE FROM checkpoints WHERE log = ? RETURNING blob", log)
	if err != nil {
		return err
	}
	c.deleted = true
	if err := markLoose(c.conn, slices.Concat(records, checkpoints)...); err != nil {
		return err
	}
	return c.conn.exec("UPDATE mark SET log = '', sequence = 0 WHERE log = ?", log)
}

// forgetAck sees to it that no ack of a log outlasts the log, whose absence would be taken for lost commits. The file
// is synced whichever log it names, since a power cut could bring back any ack since the last sync.
func (c *committer) forgetAck(log string) error {
	if c.appended.log == log {
		c.appended = ack{}
	}
	if c.acked.log == log {
		c.acked = ack{}
	}
	if err := c.acked.write(c.ackFile); err != nil {
		return err
	}
	return c.ackFile.Sync()
}
