package runner

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/history"
)

// Pruning follows a checkpoint, so a sector that has fallen quiet takes one whenever a segment of its log expires, and
// is loaded for that if need be. In the end it keeps one checkpoint, of what it has, and is left alone.

// expiryDue returns the sector's time at which it is to take such a checkpoint, or zero.
func (r *Runner) expiryDue() time.Time {
	g, stored := r.group, &r.stored
	g.archive.mu.Lock()
	defer g.archive.mu.Unlock()
	if g.Ephemeral || !stored.unpruned && !stored.canPrune() {
		return time.Time{}
	}
	due := stored.Newest().Uptime + g.CheckpointEvery
	if !stored.unpruned {
		due = max(due, stored.Kept[1].Uptime+min(g.KeepEvents, longestKeep))
	}
	// The clock is read after the uptime, so that a time which has come is never found to be ahead.
	left := due - r.uptime()
	if left <= 0 {
		left = -time.Second
	}
	return r.now().Add(left)
}

// longestKeep keeps a sum with KeepEvents from overflowing.
const longestKeep = 100 * 365 * 24 * time.Hour

// canPrune reports whether the oldest segment is needed neither for recovery nor by a cursor.
func (stored *storedHistory) canPrune() bool {
	return len(stored.Kept) > 1 && stored.passed(stored.Kept[1])
}

// beginExpiry has the next checkpoint count as one for expiry.
func (d *driver) beginExpiry() {
	d.step(sector.ExpireResults{})
	d.checkpoints.stale, d.checkpoints.expiry = true, history.Expiring
	if d.failure == nil && !d.machine.HasResultsToExpire() {
		d.checkpoints.expiry = history.Settling
	}
}

// A sector's uptime is stored with its checkpoints. That of one which takes none is noted in a marker, as the host
// closes and at each KeepEvents/notesPerKeep, or else a host that restarts daily would never let a day's events expire.
// Less than shortestNoted is not worth a marker.
const notesPerKeep, shortestNoted = 8, time.Minute

// NoteUptime stores the uptime of a sector whose history has yet to expire. A failure only delays that.
func (r *Runner) NoteUptime(ctx context.Context) {
	g, stored := r.group, &r.stored
	g.archive.mu.Lock()
	if g.Ephemeral || len(stored.Kept) < 2 {
		g.archive.mu.Unlock()
		return
	}
	newest, noted, uptime := stored.Newest(), stored.noted, r.uptime()
	g.archive.mu.Unlock()
	if uptime-max(noted, newest.Uptime) < shortestNoted || r.stopped() != nil {
		return
	}
	if g.Store.PutCheckpoint(ctx, r.Name, history.UptimeMarker(newest.Ref, uptime), nil) != nil {
		return
	}
	r.changeStored(func(stored *storedHistory) { stored.noted = uptime })
	if noted > newest.Uptime {
		_ = g.Store.DeleteCheckpoint(ctx, r.Name, history.UptimeMarker(newest.Ref, noted)) // or a sweep will
	}
}

// noteUptimes is NoteUptime for every sector.
func (g *Group) noteUptimes(ctx context.Context) {
	runners := g.All()
	_ = server.InParallel(ctx, len(runners), func(ctx context.Context, n int) error { // it fails only if ctx ends
		runners[n].NoteUptime(ctx)
		return nil
	})
}

// KeepUptimes notes the sectors' uptimes from time to time, until the group closes.
func (g *Group) KeepUptimes() {
	if g.Manual || g.Ephemeral {
		return
	}
	g.noting.Go(func() {
		ticker := time.NewTicker(max(g.KeepEvents/notesPerKeep, shortestNoted))
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				g.noteUptimes(g.Context)
			case <-g.Closing:
				return
			case <-g.Context.Done():
				return
			}
		}
	})
}

// closeUptimes notes them for the last time, and waits for that until limit ends.
func (g *Group) closeUptimes(limit context.Context) {
	_ = server.Within(limit, g.HangTimeout, "noting the sectors' uptimes", func() error { // a failure only delays expiry
		g.noting.Wait()
		g.noteUptimes(g.Context)
		return nil
	})
}
