package sim

import (
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/sector"
)

// fault is a kind of thing that can go wrong.
type fault string

// These happen now and then in the midst of something else, which asks [sim.strikes].
const (
	lostMail, repeatedMail, lateMail fault = "lost mail", "repeated mail", "late mail"
	// An append may fail and do nothing, fail and be committed all the same, or fail and be committed much later.
	failedAppend, unknownAppend, lateAppend fault = "a failed append", "an unknown append", "a late append"
	failedCheckpoint, failedPruning         fault = "a failed checkpoint", "failed pruning"
	// failedRemoval, which only the quest has, may have been done all the same.
	failedRemoval fault = "a failed removal"
	// crashAtCommit kills a host between the commit of a record and the news of that.
	crashAtCommit fault = "a crash at a commit"
	// refusedCall is a command that finds its sector's queue full.
	refusedCall fault = "a refused call"
	// lostInputs is a message of them that finds its inbox or its relay full.
	lostInputs fault = "lost inputs"
	// skewedClock starts a host whose clock is some seconds off.
	skewedClock fault = "a skewed clock"
	// cursedCommand is a command that makes its sector fail each time, or sets a timer or spawns an entity that does.
	cursedCommand fault = "a cursed command"
)

var ambientFaults = []fault{
	lostMail, repeatedMail, lateMail, failedAppend, unknownAppend, lateAppend, failedCheckpoint, failedPruning,
	crashAtCommit, refusedCall, lostInputs, skewedClock, cursedCommand,
}

// incident is a fault that comes by itself.
type incident struct {
	fault
	// weight says how often, compared with the others.
	weight int
	inject func(*sim)
}

const wrongClock fault = "a blackout with a wrong clock"

var incidents = []incident{
	{"a crash", 2, onRunner(func(r *runner) { r.host.crash() })},
	{"a clean restart", 1, onRunner(func(r *runner) { r.host.stop() })},
	{"a handover", 2, onRunner((*runner).handOver)},
	{"an unload", 2, onRunner((*runner).unload)},
	{"a takeover", 3, onRunner(takeOver)},
	{"a slow store", 2, onRunner(func(r *runner) { r.frozenUntil = r.now + r.upTo(longestPause) })},
	{"a full store", 1, func(s *sim) { s.store.fullUntil = s.now + s.upTo(2*time.Second) }},
	{"an upgrade", 1, onRunner(upgrade)},
	{wrongClock, 1, blackOut},
	{"a clock jump", 1, onRunner(func(r *runner) { r.host.clockJump = pick(r.random, clockErrors) })},
}

// seaIncidents need that game's systems or clients.
var seaIncidents = []incident{
	{"a trap", 5, onRunner(setTrap)},
	{"a poisoned drone", 1, onRunner(poison)},
	{"a panic in Do", 1, onRunner(panicInDo)},
	{"a broken connection", 4, onConnection(breakConnection)},
	{"a hidden tab", 2, hideTab},
	{"a slow player", 3, onConnection(func(c *connection) { c.slowUntil = c.now + c.upTo(longestPause) })},
	{"a change of roles", 3, func(s *sim) { pick(s.random, s.clients).toggleRole() }},
}

// longestPause is the longest that a store, a player or a tab stays slow after the fault.
const longestPause = 2 * time.Second

const year = 365 * 24 * time.Hour

// clockErrors are all far beyond sector.LongestStop. A smaller error cannot be told from a stop.
var clockErrors = []time.Duration{0, -10 * year, year}

// faults is what goes wrong in one run.
type faults struct {
	enabled map[fault]bool
	// stopped is set once the storm is over.
	stopped bool
}

func (s *sim) startFaults() {
	s.faults.enabled = map[fault]bool{}
	enable := func(f fault) bool {
		s.faults.enabled[f] = s.random.IntN(5) < 2
		if s.faults.enabled[f] {
			s.trace("this run may have %s", f)
		}
		return s.faults.enabled[f]
	}
	for _, f := range ambientFaults {
		enable(f)
	}
	var deck []incident
	possible := incidents
	if s.checker != nil {
		possible = slices.Concat(incidents, seaIncidents)
	} else {
		enable(failedRemoval)
	}
	for _, i := range possible {
		if enable(i.fault) {
			for range i.weight {
				deck = append(deck, i)
			}
		}
	}
	s.every(300*time.Millisecond, func() {
		if len(deck) > 0 && !s.faults.stopped {
			i := pick(s.random, deck)
			s.noteFault(i.fault)
			i.inject(s)
		}
	})
	s.every(150*time.Millisecond, func() {
		if !s.faults.stopped {
			onRunner(s.scenario.stir)(s)
		}
	})
}

func (s *sim) stopFaults() {
	s.trace("the faults stop")
	s.faults.stopped, s.store.fullUntil = true, 0
	for _, h := range s.cluster.hosts {
		if h.program != s.cluster.newest {
			h.stop()
		}
	}
}

// strikes reports whether a fault happens now, which it does one time in n if it is enabled.
func (s *sim) strikes(f fault, n int) bool {
	strikes := s.faults.enabled[f] && !s.faults.stopped && s.oneIn(n)
	if strikes {
		s.noteFault(f)
	}
	return strikes
}

func (s *sim) noteFault(f fault) {
	s.trace("FAULT: %s", f)
	s.reach(string(f))
}

// clocksAgree reports whether every sector's time is sure to be the true one.
func (f *faults) clocksAgree() bool { return !f.enabled[skewedClock] && !f.enabled[wrongClock] }

// onRunner returns a function that picks the runner of some sector, if that has one.
func onRunner(inject func(*runner)) func(*sim) {
	return func(s *sim) {
		if r := s.cluster.holder(pick(s.random, s.scenario.sectors())); r != nil {
			inject(r)
		}
	}
}

func onConnection(inject func(*connection)) func(*sim) {
	return func(s *sim) {
		if c := pick(s.random, s.clients).connections[pick(s.random, sectorNames)]; c != nil {
			inject(c)
		}
	}
}

func breakConnection(c *connection) {
	c.close()
	if st := c.client.steering; st != nil && c.oneIn(2) {
		st.reconnect()
	}
}

// takeOver has another host claim a sector whose lease has lapsed, while its own host runs on.
func takeOver(r *runner) {
	if r.oneIn(2) {
		r.frozenUntil = r.now + r.upTo(longestPause)
	}
	for range 1 + r.random.IntN(2) {
		pick(r.random, r.cluster.hosts).take(r.name)
	}
}

func upgrade(r *runner) {
	r.cluster.newest = r.scenario.releases()[1]
	r.host.stop()
}

// blackOut kills every host. They come back with one wrong clock, as docs/cluster.md asks that theirs be in step.
func blackOut(s *sim) {
	s.cluster.clockError = pick(s.random, clockErrors)
	s.cluster.blackouts++
	for _, h := range s.cluster.hosts {
		h.crash()
	}
}

func setTrap(r *runner) {
	in := pick(r.random, trapKinds)
	r.edit("a trap in "+in, func(w *ecs.World) { ecs.ResourceOf[trap](w).Set(trap{in}) })
}

// poison launches a poisoned drone just before a tick, so that a reload may undo its spawn.
func poison(r *runner) {
	a := action{Verb: launchPoisoned, Amount: r.random.IntN(len(poisons))}
	r.edit("a poisoned drone", func(w *ecs.World) { game.SectorOf(w).Emit(acted{pick(r.random, entitiesWith[logbook](w)), a}) })
	if r.driver != nil {
		r.post(&sector.Tick{Delta: interval})
	}
}

// panicInDo leaves a world half changed. The coins must never be seen.
func panicInDo(r *runner) {
	spoil := func(w *ecs.World) error {
		ecs.ResourceOf[purse](w).Mut().Coins++
		game.SectorOf(w).Emit(undone{"a call"})
		panic(errInjected)
	}
	if r.oneIn(2) {
		r.post(&sector.Edit{Func: spoil})
	} else {
		r.post(&sector.Peek{Func: spoil})
	}
}

// stir is no fault. It keeps the game going from the server's side, between ticks or in the next.
func (*checker) stir(r *runner) {
	if r.oneIn(2) {
		r.edit("meddling", func(w *ecs.World) { meddle(w, r.random) })
	} else {
		r.edit("a whim", func(w *ecs.World) { ecs.ResourceOf[whim](w).Set(whim{}) })
	}
}
