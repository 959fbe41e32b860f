package sector

import (
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// This file has the inputs in which systems run.

// ErrStarting is the failure of a sector whose systems cannot take in the entities that it has loaded.
var ErrStarting = errors.New("its systems keep failing as it is loaded")

// Start is the first input in which the game's rules run. It catches the game up with the load.
type Start struct{}

func (Start) run(m *Machine) {
	m.started = true
	m.supervisor.applyQuarantine()
	m.resumeForwarding()
	m.startRoaming()
	m.findResidents()
	if m.home != nil {
		m.home.vault.Resume()
	}
	m.startGhosts()
	// The next input might remove a loaded entity, and a system must not get an Exit for one that it does not know.
	if m.systems.AwaitsLoaded() {
		m.runSystems(func() {
			m.propagatePoses()
			m.systems.EnterLoaded()
		})
		if q := &m.memory.quarantine; m.failure != nil && q.streak > maxPanics && !q.advanced {
			m.failure = fmt.Errorf("%w: %w", ErrStarting, m.failure)
		}
	}
	m.deliverDoubtful()
	m.emitLeft()
}

// Tick runs the steps of inputs and of simulated entities, and then the systems.
type Tick struct {
	Delta time.Duration
	// UnlessIdle leaves the tick out if no step or system would have anything to do. Skipped then says so.
	UnlessIdle, Skipped bool
	// WasIdle says the same of a tick that runs all the same, if that has AskIdle.
	AskIdle, WasIdle bool
}

func (t *Tick) run(m *Machine) {
	if m.home != nil || !m.isOpen() {
		t.Skipped, t.WasIdle = true, true
		m.watchers.hurry()
		return
	}
	m.reviewPilots()
	t.WasIdle = (t.UnlessIdle || t.AskIdle) && m.stepsAreIdle() && m.schedule.Idle()
	t.Skipped = t.UnlessIdle && t.WasIdle
	switch {
	case m.failure != nil: // a system's condition has panicked
		m.supervisor.blame(m.failure, nil)
	case t.Skipped:
		m.supervisor.forgetFailing()
		m.watchers.hurry()
	default:
		m.readmitRespawned()
		m.watchers.ticks++
		m.tick(t.Delta)
		m.reviewQuarantine()
	}
	if m.ghosts != nil && !t.Skipped {
		m.ghosts.Ticked()
	}
	m.roam()
	m.tendGhosts()
}

// Systems returns the schedule's systems, for their timings.
func (m *Machine) Systems() []*schedule.System { return m.schedule.Systems() }

// propagatePoses does the work of the system transform.Propagate, for callbacks that run between ticks.
func (m *Machine) propagatePoses() {
	if m.schedule.Loaded(transform.Module().Name) {
		transform.Of((*ecs.World)(m.world)).Propagate()
	}
}

// Closing says that the machine is about to end. From here on its records have all the work that waits for systems.
type Closing struct{}

func (Closing) run(m *Machine) { m.log.closing = true }

// WaitingWork reports whether [FinishWork] has anything to do, and whether some of that cannot be stored.
func (m *Machine) WaitingWork() (waiting, volatile bool) {
	return m.systems.Waiting(true), m.systems.Volatile()
}

// Work that waits for systems is finished in rounds, since it may lead to more.
const (
	// After fullRounds only Exits, events and DestroyLater go on, up to maxRounds. Enters are then
	// stored, so that one which always causes another does not run on while no time passes.
	fullRounds = 16
	// maxFollowUps is how many callbacks the first round may lead to.
	maxFollowUps = 1 << 20
)

// FinishWork has the systems of a sector that is closing do their waiting work, and what that leads to.
type FinishWork struct{}

func (FinishWork) run(m *Machine) {
	m.readmitRespawned()
	followUps := 0
	for round := 0; m.failure == nil && m.systems.Waiting(round < fullRounds); round++ {
		if round == maxRounds || followUps > maxFollowUps {
			if m.systems.Volatile() {
				m.warn("exits or schedule events are dropped", fmt.Errorf(
					"%w: they still cause each other after %d rounds, and the sector is closing", game.ErrCascade, round))
			}
			return
		}
		m.runSystems(func() {
			m.propagatePoses()
			work := m.systems.Finish(round < fullRounds)
			if round > 0 {
				followUps += work
			}
		})
	}
}

// runSystems calls f, which runs systems, and serves their effects. If the machine fails of
// that, it finds out whom to blame.
func (m *Machine) runSystems(f func()) {
	if m.failure != nil {
		return
	}
	earlier := len(m.systems.Heard())
	m.supervisor.marked = m.world.AppendHeld(m.supervisor.marked[:0])
	m.lendWorld(func() {
		m.supervisor.inSystems = true
		f()
	})
	m.supervisor.inSystems = false
	m.endWork()
	if m.failure != nil {
		heard := m.systems.Heard()
		m.supervisor.blame(m.failure, heard[min(earlier, len(heard)):])
	}
}
