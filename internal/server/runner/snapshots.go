package runner

import (
	"maps"
	"time"

	"github.com/orrery/orrery/internal/sector"
)

// This file holds back the frames of watches: while a connection is behind, while there is no memory for a large
// one, and while the first frames, which may cost as much as the whole world, have had their share of the time.

// watch is a connection's, with how far it has come.
type watch struct {
	Watcher
	// served means that its first snapshot has been planned whole.
	served bool
	// expects means that memory is set aside for a frame that is being written in slices.
	// sharesSnapshot means that it was begun for another watch.
	expects, sharesSnapshot bool
}

// planFrame returns a watch's next frame, if it has one and that need not wait.
func (d *driver) planFrame(planned *sector.Watch) (frame sector.Frame) {
	w, v := planned.Watcher.(*watch), &planned.Viewer
	paused := w.Behind() && !planned.IsLast()
	if v.IsCurrent() && !paused {
		frame = planned.Plan(false)
	} else {
		frame = d.planCatchUp(planned, paused)
	}
	w.Reserve(frame)
	for _, later := range frame.Later {
		w.Reserve(later)
	}
	if w.expects && v.Expected() == 0 {
		w.expects = false
		w.Expect(0, false)
	}
	if v.HasWork() {
		d.runner.Wake()
	}
	return frame
}

// planCatchUp is planFrame for a watch that needs a snapshot or has missed frames, or is about to miss this one.
func (d *driver) planCatchUp(planned *sector.Watch, paused bool) sector.Frame {
	w, v, s, g := planned.Watcher.(*watch), &planned.Viewer, &d.snapshots, d.runner.group
	started, player := time.Now(), w.Player().ID
	limited, underWay := !w.served && g.timing.limitsSnapshots(), !v.IsSettled() || w.expects
	shared := planned.SharesSnapshot()
	if !w.expects {
		paused = paused || limited && !shared && !s.mayStart(player, started, g.Interval/4)
		paused = paused || !w.HasRoom(shared) && planned.IsOwed(w.IsLarge)
	}
	frame := planned.Plan(paused)
	w.served = w.served || frame.Head != nil
	if size := v.Expected(); size > 0 && !w.expects {
		w.expects = true
		w.Expect(size, shared)
	}
	if limited && (underWay || !paused) {
		now := time.Now()
		cost := now.Sub(started)
		if !shared && !w.sharesSnapshot {
			cost += time.Duration(len(frame.Body)) * costPerByte
		}
		s.spend(player, now, cost)
	}
	w.sharesSnapshot = w.expects && (shared || w.sharesSnapshot)
	return frame
}

// snapshots is the time that a driver has spent on the first frames of watches.
type snapshots struct {
	all      timeBudget
	byPlayer timeBudgets
	sweepAt  int // the number of players at which those who owe nothing are next forgotten
	// spent is that time in the frames that are being planned.
	spent time.Duration
	// unplanned counts the watches that have started since frames were last planned.
	unplanned int
	// due is when a watch that was passed over may have its turn, or zero.
	due time.Time
}

// costPerByte is added to the time of a snapshot, for what other goroutines spend on sending and collecting it.
const costPerByte = 8 * time.Nanosecond

// watchesPerPlan is how many watches may start before their cost is known.
const watchesPerPlan = 16

// watchesFrom returns the time before which no further watch of a player starts.
func (d *driver) watchesFrom(player string) time.Time {
	from := d.snapshots.next(player)
	if d.snapshots.unplanned >= watchesPerPlan {
		return latest(from, time.Now().Add(d.runner.group.Interval/8))
	}
	return from
}

// next returns from when both a player and the sector have time for a snapshot.
func (s *snapshots) next(player string) time.Time {
	return latest(s.all.next(allSnapshots), s.byPlayer[player].next(playerSnapshots))
}

// beginPlan comes before frames are planned.
func (s *snapshots) beginPlan() { s.spent, s.unplanned, s.due = 0, 0, time.Time{} }

// mayStart reports whether a player may have a snapshot now, and otherwise notes when to ask again.
func (s *snapshots) mayStart(player string, now time.Time, perPlan time.Duration) bool {
	from := s.next(player)
	switch {
	case now.Before(from):
		s.due = sector.Earliest(s.due, from)
	case s.spent > perPlan:
		s.due = sector.Earliest(s.due, now)
	default:
		return true
	}
	return false
}

func (s *snapshots) spend(player string, now time.Time, cost time.Duration) {
	if len(s.byPlayer) >= s.sweepAt {
		maps.DeleteFunc(s.byPlayer, func(_ string, b timeBudget) bool { return b.unused(now) })
		s.sweepAt = 2*len(s.byPlayer) + 64
	}
	s.byPlayer.spend(player, playerSnapshots, now, cost)
	s.all.spend(allSnapshots, now, cost)
	s.spent += cost
}

// snapshotDue returns when frames are to be planned for a watch that waits, or zero. A writer that is busy
// wakes the sector itself.
func (d *driver) snapshotDue() time.Time {
	if d.snapshots.due.IsZero() || !d.writer.idle() {
		return time.Time{}
	}
	return d.snapshots.due
}
