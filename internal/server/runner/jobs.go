package runner

import (
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
)

// serveJobs runs waiting jobs until there is none to run, or ticks and commits need their turn. It reports
// whether the sector is closed and has no job left.
func (d *driver) serveJobs() (last bool) {
	r, interval := d.runner, d.runner.group.Interval
	began := time.Now()
	for now := began; d.failure == nil && d.unloaded == nil; {
		// While ticks are late, jobs get only the time that each tick leaves them.
		tickDue := !d.nextTick.IsZero() && !now.Before(d.nextTick)
		if !tickDue {
			d.jobTime = max(d.jobTime, 0)
		}
		mustYield := tickDue && d.jobTime <= 0 || now.Sub(began) > interval/2 || d.saturated()
		if mustYield && !server.IsClosed(r.Closing) {
			r.Wake()
			return false
		}
		next, found, closed := r.group.timing.nextJob(d, now)
		if !found {
			return closed
		}
		if next.watches {
			d.snapshots.unplanned++
		}
		started := time.Now()
		r.watchdog.sector.start()
		d.runJob(next)
		now = time.Now()
		cost := now.Sub(started)
		d.jobTime -= cost
		var weight time.Duration
		if next.sender == fromClient {
			weight = d.weightOf(cost)
		}
		r.charge(now, cost, weight)
	}
	return false
}

// runJob runs a job. One that is no player's cannot be refused, and so keeps the sector loaded.
func (d *driver) runJob(j job) {
	if j.player == "" && !j.readOnly && !j.steps {
		d.keepLoaded()
	}
	if j.sender != fromSector && !j.readOnly {
		d.grouping.lastCall = time.Now()
	}
	j.run(d)
	if !j.steps {
		d.idle.busy, d.idle.served = d.now.Game, true
	}
	d.noteWanted()
	if d.provisional() && (j.player != "" || j.readOnly && d.idle.reason == unloadedIdle) {
		d.unloadAt = d.now.Game.Add(provisionalFor)
	}
}

// The rest of this file divides a sector's time among its ticks, its jobs and the snapshots of new watches.

// share is a part of a sector's time: one in some number, after a burst.
type share struct {
	oneIn time.Duration
	burst time.Duration
}

var (
	// costlyShare is for one player's costly calls, each weighed by [driver.weightOf].
	costlyShare = share{10, 500 * time.Millisecond}
	// slowKindShare is for everyone's calls of one type that each take over half an interval, so that ever new
	// guests gain nothing.
	slowKindShare = share{4, 500 * time.Millisecond}
	// playerSnapshots is for the snapshots of one player's watches, and allSnapshots for everyone's.
	playerSnapshots = share{50, 50 * time.Millisecond}
	allSnapshots    = share{10, 250 * time.Millisecond}
)

// A call is costly from leastCostly. However many watch a sector, each may have one part in largestCrowd for those.
const leastCostly, largestCrowd = 100 * time.Microsecond, 50

// weightOf returns what a player's call counts for against costlyShare. That leaves each player an equal part
// of the sector's time among those who watch it, and no more than the share for calls that make a tick late.
func (d *driver) weightOf(cost time.Duration) time.Duration {
	if cost < leastCostly {
		return 0
	}
	parts := time.Duration(min(d.machine.Players(), largestCrowd))
	if cost > d.runner.group.Interval/2 {
		parts = max(parts, costlyShare.oneIn)
	}
	return cost * parts / costlyShare.oneIn
}

// longestWait is the longest that one piece of work, however long it took, holds up the next.
const longestWait = 20 * time.Second

// timeBudget is a token bucket for work whose cost is known only afterwards. Its zero value is full.
type timeBudget struct {
	// full is when all that was spent has been earned back.
	full time.Time
}

// next returns the time from which more work may start.
func (b timeBudget) next(s share) time.Time { return b.full.Add(-s.burst * s.oneIn) }

func (b timeBudget) unused(now time.Time) bool { return !b.full.After(now) }

// spend counts work that has just ended.
func (b *timeBudget) spend(s share, now time.Time, cost time.Duration) {
	if began := now.Add(-cost); b.full.Before(began) {
		b.full = began
	}
	b.full = sector.Earliest(b.full.Add(cost*s.oneIn), now.Add(s.burst*s.oneIn+longestWait))
}

// timeBudgets has a timeBudget for each name. Its zero value is ready for use.
type timeBudgets map[string]timeBudget

func (m *timeBudgets) spend(name string, s share, now time.Time, cost time.Duration) {
	if *m == nil {
		*m = timeBudgets{}
	}
	budget := (*m)[name]
	budget.spend(s, now, cost)
	(*m)[name] = budget
}
