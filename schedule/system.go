package schedule

import (
	"fmt"
	"slices"
	"time"
)

// System is a named piece of a game's rules. Give it work with [System.Run] and
// [Match].
type System struct {
	schedule     *Schedule
	name, module string
	serial       int // ascends in the order of registration

	phase       Phase
	inTicks     bool
	constraints []constraint
	clock       *Clock
	when        func() bool
	progress
	// asked is the world's time when its condition was last asked, or its clock was started.
	asked time.Duration
	// followed means that another system has been put on its clock.
	followed bool

	disabled, removed bool
	run               func(Tick)
	members           membership // nil without Match
	timing            Timing
}

type constraint struct {
	name   string
	before bool
}

// Timing is how long a system has taken by the wall clock, applying its queued
// changes included.
type Timing struct {
	Runs             uint64
	Last, Max, Total time.Duration
}

// Option says when a system runs. The zero Option sets nothing.
type Option struct{ apply func(*System) }

// In puts a system in a phase other than [Update].
func In(p Phase) Option { return Option{func(s *System) { s.phase = p }} }

// After runs a system after the one with the given name, which may be added later.
func After(name string) Option { return constrain(constraint{name: name}) }

// Before runs a system before the one with the given name, which may be added later.
func Before(name string) Option { return constrain(constraint{name: name, before: true}) }

func constrain(c constraint) Option {
	return Option{func(s *System) { s.constraints = append(s.constraints, c) }}
}

// On runs a system only when a clock has fired. Its inbox fills in between.
func On(clock Clock) Option { return Option{func(s *System) { s.clock = &clock }} }

// When runs a system only in the ticks in which a condition holds. The condition is asked
// in every tick, and must change nothing. The ticks in which it is false do not count in
// the system's Delta. A world whose systems all wait is [Schedule.Idle].
func When(condition func() bool) Option { return Option{func(s *System) { s.when = condition }} }

// Add adds a system. Within a phase, systems run in the order that they were added,
// except that one is moved up to just before whatever must follow it. A system
// added during a tick first runs in the next.
//
// It panics if the name is taken, the phase is unknown, or the constraints form a
// cycle or contradict the phases.
func (s *Schedule) Add(name string, options ...Option) *System {
	s.world.MustNotBeFrozen()
	if name == "" || s.names[name] != nil {
		panic(fmt.Sprintf("schedule: the system name %q is empty or taken; choose another", name))
	}
	s.Now() // so that a load which came before is not taken for one that the system has been through
	system := &System{schedule: s, name: name, phase: Update}
	for _, option := range options {
		if option.apply != nil {
			option.apply(system)
		}
	}
	if c := system.clock; c != nil && c.system != nil && c.system.schedule != s {
		panic(fmt.Sprintf("schedule: system %q follows %q, which is in another world; follow one of its own", name, c.system.name))
	}
	system.inTicks = s.mustHave(system.phase) < s.position(Draw)
	if n := len(s.systems); n > 0 {
		system.serial = s.systems[n-1].serial + 1
	}
	if n := len(s.loading); n > 0 {
		system.module = s.loading[n-1]
	}
	s.setSystems(append(slices.Clip(s.systems), system))
	if c := system.clock; c != nil && c.system != nil {
		c.system.followed = true
	}
	system.startClock()
	return system
}

// Name returns the system's name.
func (s *System) Name() string { return s.name }

// Phase returns the phase that the system runs in.
func (s *System) Phase() Phase { return s.phase }

// Module returns the name of the module that added the system, or "".
func (s *System) Module() string { return s.module }

// Timing returns how often and how long the system has run.
func (s *System) Timing() Timing { return s.timing }

// Run sets the function that is called each time the system runs. It panics if
// there is one.
func (s *System) Run(run func(Tick)) *System {
	s.mustLack("Run", s.run != nil)
	s.run = run
	return s
}

func (s *System) mustLack(what string, has bool) {
	s.schedule.world.MustNotBeFrozen()
	if s.removed {
		panic(fmt.Sprintf("schedule: system %q is given %s after it was removed; add a new system", s.name, what))
	}
	if has {
		panic(fmt.Sprintf("schedule: system %q is given %s twice; do both things in one, or add a second system", s.name, what))
	}
}

// Disable stops the system at once, even from inside one of its callbacks. It
// keeps track of its members, but entries, exits and updates that happen before
// [System.Enable] are discarded. Those that happened earlier wait.
func (s *System) Disable() {
	s.schedule.world.MustNotBeFrozen()
	s.setDisabled(true)
}

func (s *System) setDisabled(disabled bool) {
	if s.members != nil {
		s.members.getInbox() // what has happened so far is taken or discarded as the system was then
	}
	s.disabled = disabled
}

// Enable undoes Disable. The time in between does not count in the next Delta.
func (s *System) Enable() {
	s.schedule.world.MustNotBeFrozen()
	if s.disabled && !s.removed {
		s.schedule.Now()
		s.setDisabled(false)
		s.startClock()
	}
}

// Enabled reports whether the system is neither disabled nor removed.
func (s *System) Enabled() bool { return !s.disabled }

// Remove stops the system for good, with no Exit for its members, and frees its
// name. Constraints that name it lapse.
func (s *System) Remove() {
	s.schedule.world.MustNotBeFrozen()
	if s.removed {
		return
	}
	s.disabled, s.removed = true, true
	if s.members != nil {
		s.members.getInbox().close()
	}
	s.schedule.names[s.name] = nil
	s.schedule.setSystems(slices.DeleteFunc(slices.Clone(s.schedule.systems), func(other *System) bool { return other == s }))
}

func (s *System) startClock() {
	now := s.schedule.now
	s.since, s.asked = now.Time, now.Time
	if s.clock != nil {
		s.fired = s.clock.count(now)
	}
}

// step runs the system if it is due.
func (s *System) step() {
	tick := s.schedule.now
	if s.disabled {
		return
	}
	passed := tick.Time - s.asked
	s.asked = tick.Time
	if !s.conditionHolds() {
		s.since += passed
		return
	}
	if s.clock != nil && s.clock.count(tick) <= s.fired {
		return
	}
	tick.Delta = tick.Time - s.since
	s.startClock()
	s.runs++
	s.timing.Runs++
	start := time.Now()
	s.schedule.scoped(s.name, func() {
		if s.members != nil {
			s.members.getInbox().drain()
		}
		if s.run != nil && !s.disabled {
			s.schedule.guard("Run", 0, func() { s.run(tick) })
		}
		if s.members != nil && !s.disabled {
			s.members.visit(tick)
		}
	})
	took := time.Since(start)
	s.timing.Last, s.timing.Max, s.timing.Total = took, max(s.timing.Max, took), s.timing.Total+took
}

// conditionHolds reports whether the system's condition holds. One that panics does not.
func (s *System) conditionHolds() (holds bool) {
	if s.when == nil {
		return true
	}
	s.schedule.scoped(s.name, func() { s.schedule.guard("When", 0, func() { holds = s.when() }) })
	return holds
}

// busy reports whether ticks would come to call any of the system's callbacks.
func (s *System) busy() bool {
	return s.inTicks && !s.disabled && (s.run != nil || s.members != nil && s.members.busy()) && s.conditionHolds()
}
