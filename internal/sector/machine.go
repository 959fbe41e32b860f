package sector

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/backlog"
	"github.com/orrery/orrery/internal/sector/ghost"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/results"
	"github.com/orrery/orrery/internal/sector/timer"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/supervise"
	"github.com/orrery/orrery/schedule"
)

// Machine is a loaded sector. One goroutine at a time may use it.
type Machine struct {
	config *Config
	memory *Memory
	// wall is the wall clock as of the last Step. The game's time is the engine's.
	wall time.Time
	// started is set by Start. No rule runs before that, except in a seeding.
	started, seeding bool
	// failure is the first error after which the world cannot be trusted.
	failure error

	world    *core.World
	engine   *rules.Engine
	schedule *schedule.Schedule
	systems  supervise.Schedule
	// ledger has all that is durable and is not in the world: results, timers, outboxes and the backlog.
	ledger *record.Ledger
	// types caches the stored types that have been read.
	types  change.TypeCache
	events eventReader

	log log
	// next has what waits for the record that is being filled, and sealed the batches that the driver has yet to take.
	next   Batch
	sealed []Batch

	results    *results.Book
	backlog    *backlog.Backlog
	watchers   watchers
	supervisor supervisor
	handoffs   *handoff.Machine
	transfers  transfers
	letters    letters
	residents  residents
	// home is nil unless the sector is one.
	home      *homeState
	pilots    pilots
	sights    sights
	followers followers
	instance  instance
	joins     joins
	closing   closing
	ownership ownership
	// stepper is nil in a game with neither inputs nor steps.
	stepper *rules.Stepper
	// roaming is nil unless the sector is a cell of the grid.
	roaming *roaming
	// ghosts is nil unless it also has a margin.
	ghosts *ghost.Exchange
	// motion has the motion mail that the driver has yet to take.
	motion []Motion

	timers  *timer.Book
	carried carriedTimers
	// firing is the timer whose event is being emitted, or nil. midRound means that FireTimers has stopped short.
	firing   *timer.Entry
	midRound bool
	// retries has the event of each topic whose reactors are to be tried again.
	retries map[topic]*timer.Entry
}

// Time is the time of an input.
type Time struct {
	// Game is the sector's time. One that is earlier than the last counts as the last.
	Game time.Time
	// Wall is the wall clock. It is used only to judge the command ids that clients take from theirs.
	Wall time.Time
}

// Input is something that happens to a sector. Those that have an outcome are given by pointer, and get it in a field.
type Input interface{ run(m *Machine) }

// Step runs an input, and then all that the rules have asked for. When it returns the world is at rest, and every
// write has been noted for the next record.
//
// After an error, which includes a panic of the game's code, the machine takes no further input.
func (m *Machine) Step(now Time, input Input) error {
	if m.failure != nil {
		return m.failure
	}
	m.setTime(now)
	m.fail(persist.Protect(func() error {
		input.run(m)
		if m.started {
			m.serveEffects()
			m.reportDestroyed()
			m.advanceLife()
		}
		return nil
	}))
	return m.failure
}

func (m *Machine) setTime(now Time) {
	m.wall = now.Wall
	if now.Game.After(m.engine.Now) {
		m.engine.Now = now.Game
	}
}

// fail ends the machine, if there is an error.
func (m *Machine) fail(err error) { m.failure = cmp.Or(m.failure, err) }

func (m *Machine) warn(what string, err error) { m.config.Monitor.Warn(what, err) }

// report is the world's error handler. A panic may have left the world half changed, and any
// failure a seeding half done.
func (m *Machine) report(err error) {
	fatal := m.supervisor.noteFault(err)
	if first := m.closing.seedFailure; first != nil {
		*first = cmp.Or(*first, err)
	}
	if fatal || m.seeding {
		m.fail(err)
	}
	if _, panicked := errors.AsType[*core.PanicError](err); !panicked && !m.seeding {
		m.warn("a change has failed", err)
	}
}

// Engine returns the rules and the world, to look at. To change them, give an [Edit].
func (m *Machine) Engine() *rules.Engine { return m.engine }

// Ledger returns the ledger, in which the driver may keep books of its own. They go into the next record.
func (m *Machine) Ledger() *record.Ledger { return m.ledger }

// HasTransientValues reports whether the world has a value of a type that the game defines as transient.
func (m *Machine) HasTransientValues() bool {
	return slices.ContainsFunc(m.engine.Game.Definitions, func(d *rules.Definition) bool {
		if d.Durability != rules.Transient {
			return false
		}
		kind := m.world.FindKind(d.Go)
		isSet := func(r *core.Resource) bool { return r.Type().Go == d.Go && !r.Get().IsNil() }
		return kind != nil && kind.InUse() || slices.ContainsFunc(m.world.Resources(), isSet)
	})
}

// NextTimer returns the time from which [FireTimers] has work, or zero.
func (m *Machine) NextTimer() time.Time {
	if !m.isOpen() {
		return time.Time{}
	}
	return m.timers.Next()
}

// NextDue returns the time from which [FireTimers] or [Maintain] has work, or zero.
func (m *Machine) NextDue() time.Time {
	return Earliest(m.NextTimer(), m.handoffs.Due(), m.letters.due, m.homeDue(), m.followersDue(), m.timeStampDue(), m.lifeDue())
}

// Unsettled returns how many parcels wait for their verdicts, or for a sector to be offered to. Waiting for signals
// counts as one more.
func (m *Machine) Unsettled() int {
	parcels := m.handoffs.Waiting() + m.unsettledLetters()
	if m.handoffs.AwaitsSignals() {
		return parcels + 1
	}
	return parcels
}

// Maintain repeats the offers that have gone unanswered, and has a sector that has long been quiet record the time.
type Maintain struct{}

func (Maintain) run(m *Machine) {
	m.handoffs.Repeat(m.engine.Now)
	m.retryLetters()
	m.reviewHome()
	if due := m.followersDue(); !due.IsZero() && !m.engine.Now.Before(due) {
		m.reviewSights()
	}
	m.maintainLife()
	if due := m.timeStampDue(); !due.IsZero() && !m.engine.Now.Before(due) {
		m.ledger.Put(clockKey, m.config.Clock.encode())
	}
}

// Earliest returns the first of some times that is not zero, or zero.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if first.IsZero() || !t.IsZero() && t.Before(first) {
			first = t
		}
	}
	return first
}
