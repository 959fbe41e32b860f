package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/store"
)

const (
	// logPerCheckpoint is how much log, by its record.Effort, brings a checkpoint forward. That bounds recovery.
	logPerCheckpoint = 64 << 20
	// idlePerCheckpoint is how many heartbeats count as a change.
	idlePerCheckpoint = 360
)

// checkpoints is what a driver knows of its checkpoints.
type checkpoints struct {
	// retention is as the ledger has it, which may not be durable yet.
	retention history.Retention
	// logged is the Logged that a checkpoint after the last sealed record would have.
	logged int64
	// last is when one was last started. Since then the sector has changed if stale is set, and
	// has logged that many bytes and records, with that record.Effort.
	last           time.Time
	stale          bool
	bytes, records int
	effort         int64
	// urgent means that the next record names a checkpoint without which the sector cannot start, stop or be
	// pruned, and so may use the store's reserve.
	urgent bool
	// expiry is zero unless the next that is started is for expiry.
	expiry history.Expiry
	// writing gives the outcome of the one that is being written, and is nil if there is none.
	writing chan written
}

// written is an encoded checkpoint, and why it is not in the store if that has failed.
type written struct {
	history.Kept
	expiry history.Expiry
	data   []byte
	err    error
}

// resume goes on from the checkpoint that a state was read from.
func (c *checkpoints) resume(state *record.State, now time.Time) {
	newest := c.retention.Newest()
	c.last, c.stale, c.effort = now, state.Past.Changed || state.Past.Posted, state.Past.Effort
	c.bytes, c.records = int(c.logged-newest.Logged), int(state.Sequence-newest.Sequence)
}

// countRecord counts a record that has been sealed, and reports whether it is urgent. Enough of those with no
// change call for a checkpoint too, behind which they can be pruned.
func (c *checkpoints) countRecord(b *sector.Batch) (urgent bool) {
	c.logged += int64(len(b.Record))
	c.bytes += len(b.Record)
	c.effort += b.Effort
	c.records++
	c.stale = c.stale || b.HasChange || c.records >= idlePerCheckpoint
	urgent, c.urgent = c.urgent, false
	return urgent
}

// checkpointDue returns when the next checkpoint is to start, or zero.
func (d *driver) checkpointDue() time.Time {
	switch c := &d.checkpoints; {
	case c.writing != nil || !c.stale && !d.writer.idle():
		return time.Time{}
	case !c.stale:
		// The archive hears of a checkpoint only after its record, so the last one sets the pace.
		if due := d.runner.expiryDue(); !due.IsZero() {
			return latest(due, c.last.Add(d.runner.group.CheckpointEvery))
		}
		return time.Time{}
	case c.effort >= logPerCheckpoint || d.outgrowsBudget() || d.runner.stored.hurried.Load():
		return c.last
	default:
		due := c.last.Add(d.runner.group.CheckpointEvery)
		if idle := d.idleDue(); !idle.IsZero() && !d.runner.group.Manual {
			due = sector.Earliest(due, latest(idle, c.last.Add(d.idle.unloadAfter)))
		}
		return due
	}
}

// outgrowsBudget reports whether the sector is one of those whose log since their last checkpoint takes
// too much of the host's budget.
func (d *driver) outgrowsBudget() bool {
	g, c := d.runner.group, &d.checkpoints
	return g.archive.tails.Load() > g.HistoryBytes/tailShare && int64(c.bytes) > max(g.fairTail(), c.retention.Newest().Size)
}

func (d *driver) checkpointIfDue() {
	if err := d.finishCheckpoint(false); err != nil {
		d.runner.Warn("a checkpoint has failed", err)
	}
	if isDue(d.checkpointDue(), d.now.Game) {
		if d.checkpoints.stale {
			d.step(sector.ExpireResults{})
		} else {
			d.beginExpiry()
		}
		d.seal()
		d.startCheckpoint()
	}
}

// startCheckpoint copies the state after the last sealed record, and writes it in the background.
func (d *driver) startCheckpoint() {
	var checkpoint sector.TakeCheckpoint
	d.step(&checkpoint)
	if d.failure == nil {
		d.encodeCheckpoint(checkpoint.Taken, d.runner.putCheckpoint)
	}
}

// encodeCheckpoint encodes a checkpoint in the background, and gives it to put.
func (d *driver) encodeCheckpoint(checkpoint *sector.Checkpoint, put func(written) error) {
	c, done := &d.checkpoints, make(chan written, 1)
	c.last, c.stale, c.writing = d.now.Game, false, done
	c.bytes, c.records, c.effort = 0, 0, 0
	d.runner.stored.hurried.Store(false)
	w := written{expiry: c.expiry}
	c.expiry = 0
	w.At, w.Logged, w.Events = checkpoint.At, c.logged, checkpoint.Events
	d.background.Go(func() {
		w.Ref, w.data, w.err = checkpoint.Encode()
		w.Size = int64(len(w.data))
		if w.err == nil {
			w.err = put(w)
		}
		done <- w
		d.runner.Wake()
	})
}

func (r *Runner) putCheckpointOnce(w written, urgent bool) error {
	return r.group.withRoom(r.Context, urgent, func(ctx context.Context) error { return r.group.Store.PutCheckpoint(ctx, r.Name, w.ID(), w.data) })
}

// putCheckpoint stores a checkpoint. It tries again only while the sector is being handed to another host.
func (r *Runner) putCheckpoint(w written) error {
	for began := time.Now(); ; {
		err := r.putCheckpointOnce(w, false)
		if err == nil || !r.retriesWhileClosing(began, err) || !server.Sleep(r.Context, 50*time.Millisecond) {
			return err
		}
	}
}

// finishCheckpoint has the next record name a checkpoint that has been written, and prunes once
// that record is durable.
func (d *driver) finishCheckpoint(wait bool) error {
	c := &d.checkpoints
	if c.writing == nil || !wait && len(c.writing) == 0 {
		return nil
	}
	w := <-c.writing
	c.writing = nil
	return d.checkpointWritten(w, wait)
}

// checkpointWritten deals with the outcome of a write. needed means that the sector cannot start or
// stop without this checkpoint.
func (d *driver) checkpointWritten(w written, needed bool) error {
	c := &d.checkpoints
	switch {
	case w.err == nil:
		d.nameCheckpoint(w, false)
		c.urgent = needed
	case errors.Is(w.err, store.ErrFull) && (needed || d.writer.idle() && d.runner.wouldGainRoom()):
		w.err = d.checkpointInReserve(w)
	}
	if w.err != nil {
		c.stale = true
		d.runner.stored.hurried.Store(false) // its own failure is no reason to try again at once
		return fmt.Errorf("writing a checkpoint: %w", w.err)
	}
	return nil
}

// nameCheckpoint posts a stored checkpoint in the ledger. short means that the store is out of room.
func (d *driver) nameCheckpoint(w written, short bool) {
	r, c, k := d.runner, &d.checkpoints, w.Kept
	r.changeStored(func(stored *storedHistory) { c.retention, k.Uptime = stored.catchUp(c.retention), r.uptime() })
	listed := storedHistory{cursors: readCursors(d.machine.Ledger())}
	c.retention = c.retention.With(k, history.Policy{
		KeepEvents: r.group.KeepEvents, MinSegment: r.group.fairTail() / 2, Passed: listed.passed, StoreFull: short, Expiry: w.expiry,
	})
	d.postRetention()
	d.step(sector.Checkpointed{Ref: k.Ref})
}

// postRetention puts the retention in the ledger, and prunes once that is durable.
func (d *driver) postRetention() {
	r, retention := d.runner, d.checkpoints.retention
	retention.PutIn(d.machine.Ledger())
	d.whenDurable(func(err error) {
		if err != nil {
			return
		}
		r.retain(retention)
		d.background.Go(func() {
			if r.sweep() == nil {
				r.group.keepBudget(r.Context)
			}
		})
	})
}

// A full store in which nothing more can be pruned needs a new checkpoint, and a record that names it,
// before the log behind that can go. Those two may use the store's reserve.

// checkpointInReserve stores a checkpoint that the store had no room for, and commits the record that
// names it. One sector does so at a time, and the next prunes what it has made needless.
func (d *driver) checkpointInReserve(w written) error {
	r, writer := d.runner, &d.writer
	writer.wait()
	if err := writer.failure(); err != nil {
		return err
	}
	if r.group.archive.reserving.Acquire(r.Context, 1) != nil {
		return r.Context.Err()
	}
	defer r.group.archive.reserving.Release(1)
	err := d.deleteUnnamedCheckpoints()
	if err == nil {
		err = r.putCheckpointOnce(w, true)
	}
	if err != nil {
		return err
	}
	d.nameCheckpoint(w, true)
	d.checkpoints.urgent = true
	d.seal()
	writer.wait()
	return writer.failure()
}

// deleteUnnamedCheckpoints removes those that were stored for records that found no room. On a cluster
// they could be another host's.
func (d *driver) deleteUnnamedCheckpoints() error {
	r := d.runner
	if !r.exclusive() {
		return nil
	}
	ids, err := r.group.Store.Checkpoints(r.Context, r.Name)
	for _, id := range ids {
		if _, isMarker := history.ReadFirstMarker(id); !isMarker && id > d.checkpoints.retention.Newest().ID() {
			err = errors.Join(err, r.group.Store.DeleteCheckpoint(r.Context, r.Name, id))
		}
	}
	return err
}
