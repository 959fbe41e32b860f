package runner

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/server/reserve"
	"github.com/orrery/orrery/store"
)

// archive accounts for what a host's sectors have in the store, and prunes the oldest of it when they are
// over their budget or the store is full. It needs no commit and no world to do so, and so treats
// running, stalled and unloaded sectors alike.
type archive struct {
	// pruning is held while room is made, and reserving while a sector uses the store's reserve.
	pruning, reserving *semaphore.Weighted
	// freed counts the times that room has been made. wasFull is set once a write has lacked it.
	freed   atomic.Uint64
	wasFull atomic.Bool
	// settled is the bytes that the sectors have in checkpoints and in the log behind their newest, and
	// tails the bytes of log since then. members is how many sectors there are.
	settled, tails, members atomic.Int64

	// mu guards sectors and the stored history of each. No other lock is taken while it is held.
	mu      sync.Mutex
	sectors map[*Runner]struct{}
	// oldest has those that can be pruned, by when their oldest segments have ended.
	oldest agenda
}

// HistorySize returns the bytes of the records and checkpoints that the group's sectors keep.
func (g *Group) HistorySize() int64 { return g.archive.settled.Load() + g.archive.tails.Load() }

// storedHistory is what one sector has in the store, as far as that is durable.
type storedHistory struct {
	history.Retention // its Kept is nil until the sector's log has been read
	// listedFirst is the first checkpoint that the ledger lists. The archive may have pruned past it.
	listedFirst uint64
	// tail is the bytes of the records after the newest checkpoint.
	tail int64
	// head has the Sequence and Events that a checkpoint after the last record would.
	head struct{ Sequence, Events uint64 }
	// cursors has each cursor's position. That may be ahead of the ledger's, so that a cursor which has
	// moved on or been dropped does not hold back the pruning that it takes to commit that very change.
	cursors map[string]Position
	// swept means that the store has nothing of the sector's but what is kept.
	swept bool
	// unpruned means that the log was found to have records before those that are kept, as after a crash.
	unpruned bool
	// oldest is its place in the archive's agenda, which was worked out for the segment that ends at the record oldestEnd.
	oldest    appointment
	oldestEnd uint64
	// noted is the uptime in its last history.UptimeMarker, or zero.
	noted time.Duration
	// The sector's uptime was base at since, which is zero until the uptime is first asked for.
	base  time.Duration
	since time.Time
	// hurried means that the store is full, and a checkpoint of this sector would let it be pruned.
	hurried atomic.Bool
}

// uptime returns for how long hosts have run the sector. The caller holds the archive's lock.
func (r *Runner) uptime() time.Duration {
	now, stored := r.group.timing.now(), &r.stored
	if stored.since.IsZero() {
		stored.since = now
	}
	return stored.base + r.group.timing.uptime(now.Sub(stored.since))
}

// passed reports whether every cursor has had the events before a checkpoint.
func (stored *storedHistory) passed(k history.Kept) bool {
	for _, p := range stored.cursors {
		if !p.passed(k) {
			return false
		}
	}
	return true
}

// changeStored calls f under the archive's lock, and keeps the archive's totals.
func (r *Runner) changeStored(f func(*storedHistory)) {
	a := &r.group.archive
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count(r, -1)
	f(&r.stored)
	a.count(r, 1)
	a.reorder(r)
}

func (a *archive) count(r *Runner, sign int64) {
	if _, member := a.sectors[r]; member {
		a.settled.Add(sign * r.stored.Bytes())
		a.tails.Add(sign * r.stored.tail)
		a.members.Add(sign)
	}
}

// ForgetHistory ends the archive's care of a sector that another host is to have.
func (r *Runner) ForgetHistory() {
	r.changeStored(func(*storedHistory) { delete(r.group.archive.sectors, r) })
}

// Latest returns the sector's state as its log has it, and tells the archive what it has in the store.
func (r *Runner) Latest() (*record.State, error) {
	log := r.group.Log(r.Name)
	state, err := log.Latest(r.Context)
	if err != nil {
		return nil, err
	}
	tail := log.TailBytes
	retention, listedFirst, err := log.Retention(r.Context, state)
	if err != nil {
		return nil, err
	}
	r.changeStored(func(stored *storedHistory) {
		if stored.Kept == nil {
			stored.Retention, stored.base, stored.noted = retention, max(retention.Newest().Uptime, log.Uptime), log.Uptime
		}
		// A reload keeps what the archive has heard of the cursors. On a cluster another host may have written since.
		if stored.cursors == nil || !r.exclusive() {
			stored.cursors = readCursors(state.Ledger)
		}
		stored.Retention = stored.catchUp(retention)
		stored.listedFirst, stored.tail, stored.swept = listedFirst, tail, false
		stored.unpruned = log.First > 0 && log.First <= stored.Kept[0].Sequence
		stored.head.Sequence, stored.head.Events = state.Sequence, state.Events
		if state.Sequence > 0 {
			r.group.archive.sectors[r] = struct{}{}
		}
	})
	return state, nil
}

// catchUp returns a retention without what the archive has pruned.
func (stored *storedHistory) catchUp(r history.Retention) history.Retention {
	r.CutAt = max(r.CutAt, stored.CutAt)
	return r.StartingAt(stored.Kept[0])
}

// countRecord tells the archive of a record that has been committed.
func (r *Runner) countRecord(sequence, events uint64, size int) {
	r.changeStored(func(stored *storedHistory) {
		stored.tail += int64(size)
		stored.head.Sequence, stored.head.Events = sequence, events
		r.group.archive.sectors[r] = struct{}{}
	})
}

// retain tells the archive of a retention that a committed record has posted.
func (r *Runner) retain(posted history.Retention) {
	r.changeStored(func(stored *storedHistory) {
		stored.tail -= posted.Newest().Logged - stored.Newest().Logged
		stored.Retention, stored.listedFirst, stored.swept = stored.catchUp(posted), posted.Kept[0].Sequence, false
	})
}

// isYoung reports whether an uptime other than 0 is within KeepEvents. The caller holds the archive's lock.
func (r *Runner) isYoung(at time.Duration) bool {
	return at != 0 && r.uptime()-at < r.group.KeepEvents
}

// worthCheckpoint reports whether a checkpoint would let more be pruned than it is likely to take.
// The caller holds the archive's lock.
func (r *Runner) worthCheckpoint() bool {
	const leastGain = 4 << 10
	stored := &r.stored
	var next history.Kept
	next.Sequence, next.Events = stored.head.Sequence, stored.head.Events
	return stored.tail > stored.Newest().Size+leastGain && stored.passed(next)
}

func (r *Runner) wouldGainRoom() bool {
	a := &r.group.archive
	a.mu.Lock()
	defer a.mu.Unlock()
	return r.worthCheckpoint()
}

// sweep removes from the store what the sector no longer keeps, and checkpoints that never came to count.
func (r *Runner) sweep() error {
	var retention history.Retention
	var listedFirst uint64
	r.changeStored(func(stored *storedHistory) {
		retention, listedFirst, stored.swept = stored.Retention, stored.listedFirst, true
		stored.unpruned = false
	})
	err := retention.Sweep(r.Context, r.group.Store, r.Name, listedFirst, r.stopped)
	if err != nil {
		r.changeStored(func(stored *storedHistory) { stored.swept = false })
		if r.Context.Err() == nil {
			r.Log(slog.LevelWarn, "pruning has failed", "error", err)
		}
	}
	return err
}

// tailShare is the part of Config.HistoryBytes that is left for the records since each sector's newest
// checkpoint. Only a checkpoint lets those be pruned, so a sector takes one early when they outgrow it.
const tailShare = 4

// fairTail returns a number of bytes such that, if the tails have outgrown their share, at least half
// of their bytes are in sectors that have more than that.
func (g *Group) fairTail() int64 {
	return g.HistoryBytes / tailShare / 2 / max(g.archive.members.Load(), 1)
}

// keepBudget prunes the oldest history of any sector, until the host is within its budget or the rest
// is needed.
func (g *Group) keepBudget(ctx context.Context) {
	a := &g.archive
	over := func() bool { return a.settled.Load() > g.HistoryBytes-g.HistoryBytes/tailShare }
	if !over() || a.pruning.Acquire(ctx, 1) != nil {
		return
	}
	defer a.pruning.Release(1)
	for over() {
		r := a.cutOldest("the host's HistoryBytes is spent")
		if r == nil || r.sweep() != nil {
			return
		}
	}
}

// withRoom calls write. For as long as the store is full and something can be pruned, it prunes and
// calls write again. As a last resort, a write that is urgent may use the store's reserve.
func (g *Group) withRoom(ctx context.Context, urgent bool, write func(context.Context) error) error {
	for ctx.Err() == nil {
		freed := g.archive.freed.Load()
		switch err := write(ctx); {
		case !errors.Is(err, store.ErrFull):
			return err
		case g.archive.makeRoom(ctx, freed):
		case urgent:
			return write(reserve.Allow(ctx))
		default:
			return err
		}
	}
	return ctx.Err()
}

// makeRoom frees a little, unless another caller has since freed had the given value. It reports
// whether a write is worth another try.
func (a *archive) makeRoom(ctx context.Context, freed uint64) bool {
	a.wasFull.Store(true)
	if a.pruning.Acquire(ctx, 1) != nil {
		return false
	}
	defer a.pruning.Release(1)
	if a.freed.Load() != freed {
		return true
	}
	sectors := a.unswept()
	if len(sectors) == 0 {
		r := a.cutOldest("the store is full")
		if r == nil {
			a.hurryCheckpoints()
			return false
		}
		sectors = append(sectors, r)
	}
	for _, r := range sectors {
		// A sweep that has had no room for its marker has pruned all the same.
		if err := r.sweep(); errors.Is(err, store.ErrFull) {
			r.changeStored(func(stored *storedHistory) { stored.swept = true })
		} else if err != nil {
			return false
		}
	}
	a.freed.Add(1)
	return true
}

func (a *archive) unswept() (sectors []*Runner) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for r := range a.sectors {
		if !r.stored.swept {
			sectors = append(sectors, r)
		}
	}
	return sectors
}

// hurryCheckpoints asks for a checkpoint of each sector whose log could then be pruned.
func (a *archive) hurryCheckpoints() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for r := range a.sectors {
		if r.worthCheckpoint() {
			r.stored.hurried.Store(true)
			r.Wake()
		}
	}
}

// cutOldest gives up the segment of log that has ended first, of those that neither recovery nor a
// cursor needs. It returns the sector that is then to be swept, or nil.
func (a *archive) cutOldest(why string) *Runner {
	a.mu.Lock()
	first := a.oldest.first()
	if first == nil {
		a.mu.Unlock()
		return nil
	}
	r := first.runner
	stored := &r.stored
	end := max(stored.Kept[1].Uptime, 1)
	early, known := stored.OldestHasEvents() && r.isYoung(end), r.isYoung(stored.CutAt)
	a.count(r, -1)
	stored.Kept, stored.swept = stored.Kept[1:], false
	a.count(r, 1)
	a.reorder(r)
	if early {
		stored.CutAt = end
		r.group.Metrics.Cuts.Inc()
	}
	last := stored.Kept[0].Events
	a.mu.Unlock()
	if early && !known {
		r.Log(slog.LevelWarn, "events are pruned before KeepEvents has passed, as "+why, "through", last)
	}
	return r
}

// reorder gives a sector its place among those that cutOldest chooses from. The caller holds the archive's lock.
func (a *archive) reorder(r *Runner) {
	stored := &r.stored
	if _, member := a.sectors[r]; !member || !stored.canPrune() {
		a.oldest.set(&stored.oldest, time.Time{})
		return
	}
	end := stored.Kept[1]
	stored.oldest.runner = r
	// A manual host's time is not known until its sectors have been read, so their uptimes must not start yet.
	if r.group.Manual && stored.since.IsZero() {
		a.oldest.set(&stored.oldest, end.At)
		return
	}
	if stored.oldest.index > 0 && stored.oldestEnd == end.Sequence {
		return
	}
	stored.oldestEnd = end.Sequence
	// A stamp from the future must not make a segment look younger than the time that it has been kept for.
	a.oldest.set(&stored.oldest, sector.Earliest(end.At, r.group.timing.now().Add(end.Uptime-r.uptime())))
}
