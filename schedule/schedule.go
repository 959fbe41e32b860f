package schedule

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/supervise"
)

// ErrInTick means that an operation was asked for while systems are running.
var ErrInTick = errors.New("not allowed inside a tick")

// Tick is the time of a world as a system sees it.
type Tick struct {
	// Number counts the world's ticks, from 1.
	Number uint64
	// Time is the sum of their steps, this one included.
	Time time.Duration
	// Delta is the part of Time that has passed since the system last ran, was
	// added or was enabled, without the ticks in which [When] has held it.
	Delta time.Duration
}

// Schedule holds the systems of one world, and its time.
type Schedule struct {
	world   *core.World
	now     Tick
	running bool
	hold    bool

	phases  []phase
	systems []*System // in the order of registration
	plan    []*System // in the order that they run; replaced, never edited
	// names has every name that a system has had, with nil for a removed one.
	names map[string]*System
	// unresolved is the error for a constraint that names no system.
	unresolved error

	audiences []*audience

	modules map[string]bool
	loading []string
	events  eventQueue

	supervisor supervisor
}

// Of returns the schedule of a world.
func Of(w *ecs.World) *Schedule {
	return core.Extra((*core.World)(w), func(s *Schedule, w *core.World) {
		s.world, s.phases, s.events.rounds = w, standardPhases(), defaultRounds
		s.names, s.modules = map[string]*System{}, map[string]bool{}
		s.supervisor.schedule = s
		supervise.LinkOf(w).Schedule = &s.supervisor
	})
}

// World returns the world that the schedule belongs to.
func (s *Schedule) World() *ecs.World { return (*ecs.World)(s.world) }

// Now returns the tick that is running, or else the last one.
func (s *Schedule) Now() Tick {
	// Loading a save sets the world's clock.
	if clock := s.world.Clock(); clock.Tick != s.now.Number || clock.Time != s.now.Time {
		s.now = Tick{Number: clock.Tick, Time: clock.Time}
		for _, system := range s.systems {
			system.progress, system.asked = system.steadyProgress(), clock.Time
		}
	}
	return s.now
}

// System returns the system with a name, or nil.
func (s *Schedule) System(name string) *System { return s.names[name] }

// Systems returns the systems in the order that they run.
func (s *Schedule) Systems() []*System { return slices.Clone(s.plan) }

// HoldChanges says whether queued changes wait until every system of a tick has
// run, so that all see the same entities. It takes effect at the next tick.
func (s *Schedule) HoldChanges(hold bool) {
	s.world.MustNotBeFrozen()
	s.hold = hold
}

// DestroyLater destroys e when the tick ends, after its events; between ticks,
// that is the next one. Until then e is alive and [ecs.World.Dying]. What its remove
// hooks give to DestroyLater goes in the same tick. A sector's log keeps the mark.
// It fails with [ecs.ErrDead].
func (s *Schedule) DestroyLater(e ecs.Entity) error { return s.world.HoldDestroy("DestroyLater", e) }

// Idle reports whether ticks would call nothing until the world is changed from outside:
// no system has a Run, an Each with members or anything in its inbox, unless it is
// disabled or its [When] is false, and no event or destroy waits.
func (s *Schedule) Idle() bool {
	return len(s.events.order) == 0 && !s.world.HoldsDestroys() && !slices.ContainsFunc(s.plan, (*System).busy)
}

// Step runs one tick, of the given length. It fails, and runs nothing, with
// [ErrInTick], [ecs.ErrDeferred], [ecs.ErrValue] for a negative step, or
// [ecs.ErrUnknown] if [After] or [Before] names a system that was never added.
func (s *Schedule) Step(step time.Duration) error {
	if step < 0 {
		return &ecs.Error{Op: "Step", Err: fmt.Errorf("%w: a step of %v is negative", ecs.ErrValue, step)}
	}
	if err := s.begin("Step"); err != nil {
		return err
	}
	defer s.end()
	s.now = Tick{Number: s.now.Number + 1, Time: s.now.Time + step, Delta: step}
	s.world.SetClock(core.Clock{Tick: s.now.Number, Time: s.now.Time})
	s.runSystems(func(system *System) bool { return system.inTicks }, (*System).step)
	s.deliver()
	s.reportUndelivered()
	return nil
}

// RunPhase runs the systems of one phase, such as [Draw], between ticks. No time
// passes, and events and held destroys wait for the next tick. It fails as
// [Schedule.Step] does, and with [ecs.ErrUnknown] for a phase that was never added.
func (s *Schedule) RunPhase(p Phase) error {
	if s.position(p) < 0 {
		return &ecs.Error{Op: "RunPhase", Err: fmt.Errorf("phase %q is %w", p, ecs.ErrUnknown)}
	}
	if err := s.begin("RunPhase"); err != nil {
		return err
	}
	defer s.end()
	s.runSystems(func(system *System) bool { return system.phase == p }, (*System).step)
	return nil
}

// checkBetweenTicks returns an error if code of the world is running.
func (s *Schedule) checkBetweenTicks(op string) error {
	switch {
	case s.running:
		return &ecs.Error{Op: op, Err: ErrInTick}
	case s.world.Deferred():
		return &ecs.Error{Op: op, Err: ecs.ErrDeferred}
	}
	return nil
}

func (s *Schedule) begin(op string) error {
	if err := s.checkBetweenTicks(op); err != nil {
		return err
	}
	if s.unresolved != nil {
		return &ecs.Error{Op: op, Err: s.unresolved}
	}
	s.start()
	return nil
}

// start and end enclose whatever runs systems or event handlers.
func (s *Schedule) start() {
	s.Now()
	s.running = true
}

func (s *Schedule) end() { s.running = false }

func (s *Schedule) runSystems(chosen func(*System) bool, run func(*System)) {
	if s.hold {
		s.world.Enter()
		defer s.world.Leave()
	}
	for _, system := range s.plan {
		if chosen(system) {
			run(system)
		}
	}
}

// scoped runs f with the world deferred, and with its changes and failures attributed to a name.
func (s *Schedule) scoped(name string, f func()) {
	last := s.world.SetOrigin(name)
	defer s.world.SetOrigin(last)
	if running := s.world.Activities(); running != nil {
		defer running.Pop(running.Push("system ", name))
	}
	s.world.Defer(f)
}

// guard runs a user's callback, inside scoped, and reports its panic.
func (s *Schedule) guard(op string, e ecs.Entity, f func()) {
	if err := s.world.Guard(f); err != nil {
		s.world.Report(&ecs.Error{Op: op, Entity: e, Err: err})
	}
}
