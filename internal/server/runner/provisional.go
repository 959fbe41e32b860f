package runner

import (
	"errors"
	"sync"
	"time"
)

// It takes a world to refuse a player, so any call loads an unloaded sector. Such a load is provisional until
// something is accepted: the sector does not tick, and its log still says that it is unloaded.

// provisionalFor is how long after its last refusal such a sector is unloaded again. So refusals load a sector
// no more often than that.
const provisionalFor = 5 * time.Second

// beginProvisional comes before a driver's first job.
func (d *driver) beginProvisional() {
	r := d.runner
	r.mu.Lock()
	called := r.jobs().len() > 0
	r.mu.Unlock()
	if !d.wasUnloaded || !called && !isDue(r.expiryDue(), r.now()) {
		r.uncountLoad()
		return
	}
	d.unloadAt = d.now.Game.Add(provisionalFor)
	d.machine.Ledger().Put(unloadedKey, []byte{d.idle.reason})
	d.keepIfDue()
}

func (d *driver) provisional() bool { return !d.unloadAt.IsZero() }

// keepLoaded ends a provisional load by making it an ordinary one.
func (d *driver) keepLoaded() {
	if d.provisional() {
		d.unloadAt = time.Time{}
		d.machine.Ledger().Put(unloadedKey, nil)
		d.runner.uncountLoad()
	}
}

// keepIfDue keeps a sector that a timer or a handoff of its own would have loaded by now.
func (d *driver) keepIfDue() {
	if d.provisional() && isDue(d.machine.NextDue(), d.now.Game) {
		d.keepLoaded()
	}
}

// A player's connections may have caused loadsPerPlayer provisional loads at a time, or loadsWhenCrowded while
// the host has crowdedLoads. So refusals cannot bring every sector into memory.
const loadsPerPlayer, loadsWhenCrowded, crowdedLoads = 64, 2, 256

var errTooManyLoads = errors.New("too many sectors have been loaded for calls that were refused")

// playerLoads counts the loads that players have caused, until they are kept or over.
type playerLoads struct {
	mu       sync.Mutex
	byPlayer map[string]int
	total    int
}

// countLoad notes that the sector is to be loaded for a player, and reports whether it may be.
func (r *Runner) countLoad(player string) bool {
	l := &r.group.loads
	l.mu.Lock()
	defer l.mu.Unlock()
	own := l.byPlayer[player]
	if own >= loadsPerPlayer || l.total >= crowdedLoads && own >= loadsWhenCrowded {
		return false
	}
	if r.loadedFor == "" {
		r.loadedFor = player
		l.byPlayer[player]++
		l.total++
	}
	return true
}

// uncountLoad undoes countLoad, if that has counted the sector.
func (r *Runner) uncountLoad() {
	l := &r.group.loads
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.loadedFor == "" {
		return
	}
	l.total--
	l.byPlayer[r.loadedFor]--
	if l.byPlayer[r.loadedFor] == 0 {
		delete(l.byPlayer, r.loadedFor)
	}
	r.loadedFor = ""
}
