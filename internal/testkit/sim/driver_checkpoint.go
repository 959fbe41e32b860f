package sim

import (
	"cmp"
	"context"
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/server/reserve"
)

// checkpoint is one that is encoded.
type checkpoint struct {
	history.Kept
	data []byte
}

func (d *driver) encode(taken *sector.Checkpoint) (c checkpoint) {
	var err error
	c.Ref, c.data, err = taken.Encode()
	d.must(Recovery, err)
	c.At, c.Events, c.Logged, c.Size = taken.At, taken.Events, d.logged, int64(len(c.data))
	d.scenario.checkpointed(d.runner, c.Ref, d.dumped)
	return c
}

// takeCheckpoint seals, and returns the sector as of then unless the machine has failed.
func (d *driver) takeCheckpoint() *sector.Checkpoint {
	var take sector.TakeCheckpoint
	d.seal()
	d.step(&take)
	return take.Taken
}

// checkpointIfDue takes a checkpoint, and stores it while the sector runs on.
func (d *driver) checkpointIfDue() {
	if d.now < d.checkpointAt {
		return
	}
	d.checkpointAt = d.now + d.cluster.limits.CheckpointEvery
	d.step(sector.ExpireResults{})
	taken := d.takeCheckpoint()
	if taken == nil {
		return
	}
	c := d.encode(taken)
	d.soon(d.upTo(500*time.Millisecond), func() {
		if !d.closing && d.storeCheckpoint(c, false) == nil {
			d.turn()
		}
	})
}

// checkpointNow takes one without which the sector cannot close.
func (d *driver) checkpointNow() {
	if taken := d.takeCheckpoint(); taken != nil {
		err := d.storeCheckpoint(d.encode(taken), true)
		d.failure = cmp.Or(d.failure, err)
	}
}

// storeCheckpoint stores one, has the next record name it, and prunes once that is durable. needed means
// that both may use the store's reserve.
func (d *driver) storeCheckpoint(c checkpoint, needed bool) error {
	if d.isOutlived() {
		return errRemoved
	}
	ctx := context.Background()
	short := d.store.isFull(ctx)
	if needed {
		ctx = reserve.Allow(ctx)
	}
	err := d.store.PutCheckpoint(ctx, d.name, c.ID(), c.data)
	d.trace("%s stores a checkpoint of record %d: %v", d.label, c.Sequence, err)
	if err != nil {
		return err
	}
	c.Uptime = d.now
	policy := history.Policy{KeepEvents: d.cluster.limits.KeepEvents, MinSegment: 1 << 10, Passed: func(history.Kept) bool { return true }, StoreFull: short}
	posted := d.posted.StartingAt(d.retention.Kept[0]).With(c.Kept, policy)
	posted.PutIn(d.machine.Ledger())
	d.posted, d.urgent = posted, d.urgent || needed
	d.step(sector.Checkpointed{Ref: c.Ref})
	d.whenDurable(func() {
		d.retention, d.listedFirst = posted.StartingAt(d.retention.Kept[0]), posted.Kept[0].Sequence
		d.sweep()
	})
	return nil
}

// makeRoom gives up the oldest stretch of the log, with no commit.
func (r *runner) makeRoom() {
	if len(r.retention.Kept) > 1 {
		r.reach("pruning for room")
		r.retention.Kept = r.retention.Kept[1:]
		r.sweep()
	}
}

func (r *runner) sweep() {
	if r.isOutlived() {
		return
	}
	err := r.retention.Sweep(context.Background(), r.store, r.name, r.listedFirst, func() error { return nil })
	r.trace("%s prunes up to record %d: %v", r.label, r.retention.Kept[0].Sequence, err)
}
