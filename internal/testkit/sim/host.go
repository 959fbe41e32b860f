package sim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server/claim"
)

// epoch is the true time at which a run starts.
var epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// cluster is the hosts, with what they have all been told.
type cluster struct {
	// hosts has the last process of each.slot.
	hosts []*host
	// started counts the processes, and blackouts the times that all have been killed at once.
	started, blackouts int
	// loads counts the machines that have been started.
	loads int
	// holders has the runner that has last been heard to claim each sector.
	holders map[string]*runner
	limits  sector.Limits
	// newest is the release that is being rolled out. clockError is that of each process that starts.
	newest     *program
	clockError time.Duration
}

// host is one process, from its start until it has stopped or crashed.
type host struct {
	*sim
	claim.Host
	// slot is its place among the cluster's hosts, which the next process takes.
	slot    int
	program *program
	// clockError is how wrong the wall clock was as it started, and clockJump how far that has been set since.
	clockError, clockJump time.Duration
	runners               map[string]*runner
	listings              rules.Listings
	stopping, gone        bool
}

func (s *sim) startCluster() {
	c := &s.cluster
	c.holders, c.newest = map[string]*runner{}, s.scenario.releases()[0]
	c.limits = sector.Limits{
		Interval: interval, CheckpointEvery: 3 * time.Second, HandoffTimeout: 2 * time.Second,
		KeepEvents:  pick(s.random, []time.Duration{2 * time.Second, time.Hour}),
		KeepResults: pick(s.random, []int{4, 1000}),
		EntityLimit: pick(s.random, []int{9, 1000}),
	}
	s.trace("the limits are %+v", c.limits)
	c.hosts = make([]*host, 1+s.random.IntN(3))
	for n := range c.hosts {
		s.startHost(n)
	}
	s.every(100*time.Millisecond, s.placeSectors)
}

func (s *sim) startHost(slot int) {
	c := &s.cluster
	c.started++
	h := &host{sim: s, slot: slot, program: c.newest, clockError: c.clockError, runners: map[string]*runner{}}
	if !s.faults.stopped && s.oneIn(4) {
		h.program = s.scenario.releases()[0] // which may be a rollback
	}
	if s.strikes(skewedClock, 2) {
		h.clockError += s.upTo(4*time.Second) - 2*time.Second
	}
	h.Host = claim.Host{ID: fmt.Sprint("host", c.started), Release: h.program.release}
	c.hosts[slot] = h
	s.trace("%s starts, with release %d and a clock that is %v off", h.ID, h.Release.Number, h.clockError)
}

// placeSectors has some host take each sector that none has.
func (s *sim) placeSectors() {
	for _, name := range s.scenario.sectors() {
		isTaking := func(h *host) bool { return h.runners[name] != nil && h.runners[name].claimed == 0 }
		if s.cluster.holder(name) == nil && !slices.ContainsFunc(s.cluster.hosts, isTaking) {
			pick(s.random, s.cluster.hosts).take(name)
		}
	}
}

// holder returns the runner that a sector's calls and mail go to, or nil.
func (c *cluster) holder(name string) *runner {
	if r := c.holders[name]; r != nil && !r.ended && !r.isOutlived() {
		return r
	}
	return nil
}

// CheckExists implements sector.Peers.
func (*checker) CheckExists(name string) error { return checkListed(sectorNames, name) }

func checkListed(sectors []string, name string) error {
	if !slices.Contains(sectors, name) {
		return fmt.Errorf("there is no sector %q", name)
	}
	return nil
}

// Locate implements sector.Peers.
func (c *checker) Locate(key, except string) (at string, unsure bool) {
	for _, name := range sectorNames {
		r := c.cluster.holder(name)
		switch {
		case r == nil || r.keys == nil:
			unsure = true
		case name == except:
		case r.keys[key] == sector.Here:
			return name, false
		case r.keys[key] == sector.InTransit:
			at = name
		}
	}
	return at, unsure && at == ""
}

// time returns the wall clock as the host has read it at its start, and has counted on since.
func (h *host) time() time.Time { return epoch.Add(h.now + h.clockError) }

func (h *host) wall() time.Time { return h.time().Add(h.clockJump) }

func (h *host) eachRunner(f func(*runner)) {
	for _, name := range slices.Sorted(maps.Keys(h.runners)) {
		f(h.runners[name])
	}
}

// stop hands the host's sectors over, and then ends it.
func (h *host) stop() {
	h.trace("%s is told to stop", h.ID)
	h.stopping = true
	h.eachRunner((*runner).handOver)
	h.exitIfDone()
}

// crash ends the host at once. What it has sent to the store or to other sectors may yet arrive.
func (h *host) crash() {
	h.trace("%s crashes", h.ID)
	h.stopping = true
	h.eachRunner(func(r *runner) { r.end(errCrashed) })
	h.exitIfDone()
}

func (h *host) exitIfDone() {
	if h.stopping && !h.gone && len(h.runners) == 0 {
		h.gone = true
		h.after(h.upTo(500*time.Millisecond), func() { h.startHost(h.slot) })
	}
}
