package sector

import (
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/inputs"
)

// This file runs the steps of a tick: one for each entity that a player controls, and those of simulated entities.

// BadInput is the warning for an input that has counted as the zero input.
const BadInput = "an input is refused"

// stepsAreIdle reports whether the steps of a tick would change nothing.
func (m *Machine) stepsAreIdle() bool {
	ps := &m.pilots
	if m.stepper == nil || len(ps.active) == 0 && !m.stepper.HasSimulated() {
		return true
	}
	return !ps.restless && !slices.ContainsFunc(ps.active, func(p *pilot) bool { return !p.buffer.Idle() })
}

func (m *Machine) tick(delta time.Duration) {
	m.runSystems(func() {
		// A step that has changed nothing will do so again, unless a system changes what it reads.
		restless := m.stepper != nil && (m.runSteps(delta) || !m.schedule.Idle())
		if m.failure == nil {
			m.beginDirectChange()
			m.fail(m.schedule.Step(delta))
		}
		m.pilots.restless = restless
	})
}

// runSteps reports whether any has changed anything.
func (m *Machine) runSteps(delta time.Duration) (changed bool) {
	m.stepper.BeginTick(delta)
	m.pilots.rewinds = m.engine.SpaceHistory() > 0
	for _, p := range m.pilots.active {
		// An earlier step's reactors may have taken the entity away.
		if m.pilots.controllerOf(p.entity) != p.player || m.isResting(p) {
			continue
		}
		changed = m.stepPilot(p) || changed
		if m.failure != nil {
			m.strikePilot(p)
			return changed
		}
	}
	m.stepper.SimulateAll(func(e ecs.Entity, outcome *rules.Outcome, err error) bool {
		changed = changed || outcome.Changed
		m.finishStep(e, replicator.Origin{}, outcome, err)
		return m.failure == nil
	})
	return changed
}

// stepPilot gives a controlled entity its one step of the tick, unless it is to wait, and reports whether that has
// changed anything.
func (m *Machine) stepPilot(p *pilot) (changed bool) {
	action, in := p.buffer.Tick()
	p.noteSlack(m.watchers.frame)
	m.storeProgress(p)
	subject := rules.Subject{Entity: p.entity, Player: p.player, Seen: rules.Present}
	switch action {
	case inputs.Wait:
		m.pilots.counts.Waits++
		return false
	case inputs.Apply:
		m.pilots.counts.Applied++
		if p.input == nil || p.input.Position != in.Type {
			p.input = m.engine.Game.DefinitionAt(in.Type)
		}
		p.sent = p.input
		if in.Stream != p.stream {
			p.stream, p.spawns = in.Stream, spawnLog{}
		}
		if m.config.TrustViewTimes {
			p.viewTime = 0
		}
		subject.Seen = p.advanceView(in.ViewTime, m.world.Clock().Time)
	case inputs.Coast:
		if p.input == nil {
			p.input = m.stepper.LikeliestInput(p.entity)
		}
	}
	if p.input == nil {
		return false
	}
	if m.pilots.rewinds {
		m.engine.SetViewTime(p.player, subject.Seen)
	}
	outcome, err := m.stepper.Control(subject, p.input, in.Value)
	for n := 0; n < len(outcome.Spawned) && action == inputs.Apply; n++ {
		m.pilots.spawned++
		p.spawns.add(m.pilots.spawned, protocol.Spawned{Input: in.Number, Entity: outcome.Spawned[n]})
	}
	m.finishStep(p.entity, replicator.Origin{Player: p.player, Stream: in.Stream, Input: in.Number}, outcome, err)
	return outcome.Changed
}

// advanceView returns the time that a player counts as drawing, given what their client has said. That never goes back,
// even with a new stream, nor past the present, so that a client cannot pick the best moment for each shot.
func (p *pilot) advanceView(sent uint64, now time.Duration) time.Duration {
	if sent == 0 || sent > protocol.ViewTime(now) {
		p.viewTime = now
		return rules.Present
	}
	p.viewTime = max(p.viewTime, time.Duration(sent-1)*time.Microsecond)
	return p.viewTime
}

// finishStep makes facts of what the step of an entity has emitted and spawned.
func (m *Machine) finishStep(e ecs.Entity, origin replicator.Origin, outcome *rules.Outcome, err error) {
	if outcome.BadInput != nil {
		m.warn(BadInput, fmt.Errorf("of player %q: %w", origin.Player, shortError{outcome.BadInput}))
	}
	if err != nil {
		m.warn("a step has failed", shortError{err})
	}
	if len(outcome.Emitted)+len(outcome.Spawned) == 0 {
		return
	}
	// What has led to a fact goes into its record. A crash would otherwise rewind the entity, with its progress through
	// the inputs, and the same step would make that fact again.
	isLogged := func(event rules.Emitted) bool { return event.Definition.Durability != rules.Transient }
	if len(outcome.Spawned) > 0 || slices.ContainsFunc(outcome.Emitted, isLogged) {
		m.log.journal.Touch(e)
	}
	for n := 0; n < len(outcome.Emitted) && m.failure == nil; n++ {
		event := outcome.Emitted[n]
		tx, err := m.engine.ReactFor(origin.Player, event)
		if err != nil {
			m.reportFailed(event, 0, err)
			continue
		}
		if planner := m.watchers.planner; planner != nil {
			planner.SetOrigin(origin)
		}
		m.commit(tx)
	}
	m.beginDirectChange() // for the next step
}

// pilotKey is the key of the strikes of a player's steps. A hook that panics at their writes would do so after each reload.
type pilotKey struct{ player string }

func (m *Machine) isResting(p *pilot) bool {
	return len(m.memory.strikes) > 0 && m.memory.strikes.resting(pilotKey{p.player}, m.engine.Now)
}

func (m *Machine) strikePilot(p *pilot) {
	key := pilotKey{p.player}
	m.memory.strikes.forgetOldCommands(m.engine.Now)
	if m.supervisor.strike(key, m.engine.Now) {
		m.supervisor.setAside(key, fmt.Sprintf("the inputs of player %q have failed", p.player), m.failure)
	}
}
