package runner

import (
	"context"
	"errors"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/store"
)

// Tenure is a host's right to run one sector.
type Tenure interface {
	// Claim makes the sector's log this host's, and returns its state after that.
	Claim(r *Runner, state *record.State) (*record.State, error)
	// CheckOwner returns an error if another host has claimed the log since.
	CheckOwner(*record.State) error
	// Stamp has the next record say whose the sector is.
	Stamp(*record.Ledger)
	// LeaseTime returns how long the right lasts unless it is renewed. Zero means that no other host can have it.
	LeaseTime() time.Duration
	// KeysMoved is told where some of the sector's keys durably are.
	KeysMoved(map[string]sector.Place)
	// Removed is told that the sector's log is gone. It takes the runner out of the group.
	Removed(*Runner)
	// EndsOn is told of each failure of the sector, and reports whether that has ended the tenure.
	EndsOn(cause error) bool
}

// ErrMoving is why a sector whose tenure is ending takes no calls.
var ErrMoving = errors.New("it is on its way to another host")

// exclusive reports whether this host is the only one that can have the sector.
func (r *Runner) exclusive() bool { return r.tenure.LeaseTime() == 0 }

// errClosed is the error of a sector that takes no more jobs.
func (r *Runner) errClosed() error {
	if r.exclusive() {
		return server.ErrClosed
	}
	return r.unavailable(ErrMoving)
}

// retriesWhileClosing reports whether a write that has been failing since some time is to be repeated, although the
// sector is closing. A handover waits out an election in the store, which a lease's time outlasts, since
// without its last checkpoint the next host would rewind the checkpointed values.
func (r *Runner) retriesWhileClosing(since time.Time, failure error) bool {
	return !errors.Is(failure, store.ErrFull) && server.IsClosed(r.Closing) && r.Context.Err() == nil && time.Since(since) < r.tenure.LeaseTime()
}

// AppendClaim appends a record outside any load. A sector that cannot be claimed cannot be pruned, so it may use
// the store's reserve.
func (r *Runner) AppendClaim(ctx context.Context, claim *record.Record) error {
	b := sector.Batch{Record: claim.Encode(), Sequence: claim.Sequence, LastEvent: claim.Events}
	return r.append(ctx, &batch{Batch: b, urgent: true}, func(error) {})
}

// heartbeatDue returns when a sector that has nothing to commit must write all the same, to find out
// whether its log is still its own, or zero.
func (d *driver) heartbeatDue() time.Time {
	if d.runner.exclusive() || !d.writer.idle() {
		return time.Time{}
	}
	return d.lastRecord.Add(d.runner.tenure.LeaseTime() / 2)
}
