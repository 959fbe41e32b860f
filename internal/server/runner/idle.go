package runner

import (
	"time"

	"github.com/orrery/orrery/internal/sector"
)

// This file pauses and unloads a sector that nobody needs.

// The values under unloadedKey: the sector was unloaded by the host's Unload, or by itself.
const (
	unloadedByCall byte = iota + 1
	unloadedIdle
)

// idleness is what a driver knows of the need for its sector, in the game's time.
type idleness struct {
	// unloadAfter is Config.UnloadAfter, or zero if that does not apply. pauseAfter is that of the sector's family.
	unloadAfter, pauseAfter time.Duration
	// keepsTransient means that it stays loaded while it has values that an unload would drop.
	keepsTransient bool
	// wanted is when it last had a watcher, a call or a wake, or zero. busy is also when it last had mail or work.
	wanted, busy time.Time
	// served means that it has run a job since it was loaded, other than a manual host's round.
	served bool
	// reason is what it is to have under unloadedKey.
	reason byte
}

// beginIdleness comes before a driver's first job.
func (d *driver) beginIdleness() {
	g := d.runner.group
	family := g.Game.Family(d.runner.Name)
	d.idle.busy = d.now.Game
	d.idle.keepsTransient = family == nil && g.KeepsTransient
	if family != nil {
		d.idle.pauseAfter = family.PauseAfter
	}
	if family != nil || !g.KeepsAdded {
		d.idle.unloadAfter = max(g.UnloadAfter, 0)
	}
}

// want notes that a player or the host needs the sector at this moment.
func (d *driver) want() {
	d.idle.wanted, d.idle.busy = d.now.Game, d.now.Game
	d.keepLoaded()
}

// Want loads the sector, and has it count as needed at this moment. It does not wait.
func (r *Runner) Want() {
	_ = r.post(job{sender: fromSector, run: (*driver).want}) // whoever wants it asks again
}

// noteWanted finds out whether the machine is needed.
func (d *driver) noteWanted() {
	if len(d.machine.Watches()) > 0 {
		d.want()
	}
}

// paused reports whether the sector is not to tick.
func (d *driver) paused() bool {
	i := &d.idle
	return d.provisional() || i.pauseAfter > 0 && d.now.Game.After(i.wanted.Add(i.pauseAfter))
}

// unloadDue returns when the sector is to unload by itself, or zero.
func (d *driver) unloadDue() time.Time {
	if d.provisional() {
		return d.unloadAt
	}
	// Calls would wait for a checkpoint that is taken as it unloads, so it has its checkpoint first. In a manual host
	// that would let the speed of the store decide.
	if c := &d.checkpoints; !d.runner.group.Manual && (c.stale || c.writing != nil) {
		return time.Time{}
	}
	return d.idleDue()
}

// idleDue returns when the sector will have been idle for long enough to unload, or zero.
func (d *driver) idleDue() time.Time {
	i := &d.idle
	if i.unloadAfter == 0 {
		return time.Time{}
	}
	due := i.busy.Add(i.unloadAfter)
	// It is not worth unloading just before a timer, or while a parcel waits for its verdict.
	if next := d.machine.NextDue(); !next.IsZero() && next.Before(due.Add(i.unloadAfter)) || d.machine.Unsettled() > 0 || d.isToRemove() {
		return time.Time{}
	}
	return due
}

// isToUnload reports whether the time has come for that, and if so notes the reason.
func (d *driver) isToUnload() bool {
	d.noteWanted()
	if d.provisional() && !d.idle.served && isDue(d.runner.expiryDue(), d.now.Game) {
		d.beginExpiry()
		return true
	}
	if !isDue(d.unloadDue(), d.now.Game) {
		return false
	}
	if d.provisional() {
		return true
	}
	// One that cannot commit could not store its last checkpoint either.
	if d.runner.Status().State == Stalled || d.idle.keepsTransient && d.machine.HasTransientValues() {
		d.idle.busy = d.now.Game
		return false
	}
	d.idle.reason = unloadedIdle
	return true
}

// noteTick counts a tick as work, unless the systems had nothing to do.
func (d *driver) noteTick(tick *sector.Tick) {
	if !tick.WasIdle {
		d.idle.busy = d.now.Game
	}
}
