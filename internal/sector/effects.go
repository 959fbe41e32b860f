package sector

import (
	"fmt"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/timer"
)

// maxRounds is how many times over effects may lead to further effects.
const maxRounds = 1000

// serveEffects does, in order, what the rules have asked for. It ends every input, since
// an effect is durable only through what it leads to.
func (m *Machine) serveEffects() {
	m.reclaimWorld()
	m.serveTimers(0)
	for round := 0; len(m.engine.Effects) > 0 && m.failure == nil; round++ {
		if round == maxRounds {
			m.fail(fmt.Errorf("%w: hooks or reactors keep making requests of each other, %d times over", game.ErrCascade, maxRounds))
			return
		}
		effects := m.engine.Effects
		m.engine.Effects = nil
		for n := 0; n < len(effects) && m.failure == nil; n++ {
			before := len(m.engine.Effects)
			m.serve(effects[n])
			m.serveTimers(before)
		}
		if m.engine.Effects == nil {
			m.engine.Effects = emptied(effects)
		}
	}
}

// serveTimers sets and cancels timers for the effects from a position on, and takes those out. They go ahead
// of the rest, so that a tree leaves with the timers that it holds by then.
func (m *Machine) serveTimers(from int) {
	rest := m.engine.Effects[:from]
	for _, effect := range m.engine.Effects[from:] {
		switch {
		case effect.Kind == rules.EmitAt && m.firing != nil:
			m.timers.SetAfter(m.firing, timer.Of(effect), m.engine.Now)
		case effect.Kind == rules.EmitAt:
			m.timers.Set(timer.Of(effect))
		case effect.Kind == rules.Cancel:
			m.cancelTimer(effect.Timer)
		default:
			rest = append(rest, effect)
		}
	}
	clear(m.engine.Effects[len(rest):])
	m.engine.Effects = rest
}

func (m *Machine) serve(effect rules.Effect) {
	switch {
	case effect.Kind == rules.Emit:
		m.emitAt(m.engine.Now, effect.Event, 0)
	case effect.Kind == rules.RemovePlayer:
		m.next.Removals = append(m.next.Removals, Removal{effect.To, effect.Reason})
	case effect.Kind == rules.SendTo:
		m.sendTo(effect)
	case effect.Kind == rules.CloseSector:
		m.beginClosing()
	case m.config.Intercept != nil:
		m.config.Intercept(effect)
	case effect.Kind == rules.ErasePlayer:
		m.sendNotice(rules.HomeOf(effect.To), &handoff.Letter{Purpose: handoff.Erase, Player: effect.To})
	case m.serveInstances(effect):
	case effect.Kind == rules.Handoff:
		m.attemptDeparture(effect.Root, effect.To)
	default:
		m.send(effect.Event, effect.To)
	}
}

// emitAt runs an event of the sector's own as a transaction, whose reactors see a given time. timer is the
// id of the timer that it comes from, or zero.
func (m *Machine) emitAt(now time.Time, event rules.Emitted, timer uint64) {
	tx, err := m.engine.ReactAt(now, event)
	if err == nil {
		m.commit(tx)
		return
	}
	m.reportFailed(event, timer, err)
}

// reportFailed tells the operator and the game of an event whose reactors have failed.
func (m *Machine) reportFailed(event rules.Emitted, timer uint64, err error) {
	m.warn("an event has failed", err)
	if event.Definition.Durability != rules.Transient {
		m.announce(failureOf(event.Value, timer, err))
	}
}

// transact runs an event as a transaction. from is the sector that has sent it, if any.
func (m *Machine) transact(from string, event rules.Emitted, ids ...ecs.Entity) error {
	tx, err := m.engine.React(from, event, ids...)
	if err == nil {
		m.commit(tx)
	}
	return err
}
