package sector

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/sector/results"
)

// A timer or a parcel is still there after a reload, a client repeats its command, and a system asks for its
// handoff again. So one that makes a hook panic would keep its sector down for good.
// After maxStrikes reloads in a row the sector runs on, and lets that work rest before each
// further try: for shortestRest, and then twice as long each time.
const (
	maxStrikes   = 3
	shortestRest = 2 * time.Second
	longestRest  = 10 * time.Minute
)

var errStruckOut = errors.New("it has made the sector fail three times")

// strikes counts the failures that a timer, a parcel, a command or a handoff has caused. Each has its own type of key.
type strikes map[any]strike

// strike is how often some work has made its sector fail.
type strike struct {
	count int
	// rest is the time before which it is not tried again.
	rest time.Time
	// last is the time of the last failure.
	last time.Time

	// The rest is for a handoff. inSystems means that a tick has asked for it, undone that a reload has undone
	// the spawn of its root, and stayFails that even its Stayed has made the sector fail.
	inSystems, undone, stayFails bool
}

// attempt calls f and serves its effects, unless the work with that key is resting.
func (m *Machine) attempt(key any, f func()) (tried bool) {
	if m.memory.strikes.resting(key, m.engine.Now) {
		return false
	}
	m.supervisor.strike(key, m.engine.Now) // first, as f may not return
	f()
	m.serveEffects()
	m.endWork()
	if m.failure == nil {
		delete(m.memory.strikes, key)
	}
	return true
}

func (s strikes) resting(key any, now time.Time) bool { return now.Before(s[key].rest) }

// strike counts a failure of some work, and reports whether that is now struck out.
func (sv *supervisor) strike(key any, now time.Time) bool {
	struck := sv.strikes[key]
	struck.count++
	struck.last, struck.inSystems = now, sv.inSystems
	if struck.count >= maxStrikes {
		struck.rest = now.Add(backOff(shortestRest, struck.count-maxStrikes, longestRest))
	}
	if sv.strikes == nil {
		sv.strikes = strikes{}
	}
	sv.strikes[key] = struck
	return struck.count >= maxStrikes
}

// forgetOldCommands keeps the strikes of commands and inputs, whose keys players choose, from piling up.
func (s strikes) forgetOldCommands(now time.Time) {
	maps.DeleteFunc(s, func(key any, struck strike) bool {
		_, isCommand := key.(results.ID)
		_, isKind := key.(commandKind)
		_, isPilot := key.(pilotKey)
		return (isCommand || isKind || isPilot) && now.Sub(struck.last) > 2*longestRest
	})
}

// commandKind is the key of the strikes of all one player's commands of one type, whatever their ids.
type commandKind struct{ player, name string }

// attemptCommand is attempt for a command, which is not tried if it is struck out or its kind is resting. Its
// strike is counted afterwards, as commands are many and seldom fail.
func (m *Machine) attemptCommand(c *Command, apply func()) (tried bool) {
	kind := commandKind{c.ID.Player, c.Payload.Type.Name}
	if len(m.memory.strikes) > 0 && (m.memory.strikes[c.ID].count >= maxStrikes || m.memory.strikes.resting(kind, m.engine.Now)) {
		return false
	}
	succeeded := false
	defer func() {
		if succeeded {
			return
		}
		m.memory.strikes.forgetOldCommands(m.engine.Now)
		m.supervisor.strike(c.ID, m.engine.Now)
		if m.supervisor.strike(kind, m.engine.Now) {
			m.supervisor.setAside("command "+kind.name, fmt.Sprintf("command %s of player %q has failed", kind.name, kind.player), m.failure)
		}
	}()
	apply()
	m.serveEffects()
	m.endWork()
	succeeded = m.failure == nil
	return true
}

// departureKey is the key of the strikes of a root's handoffs.
type departureKey struct{ root ecs.Entity }

// attemptDeparture starts a handoff, unless those of its root are resting. The tree then stays.
func (m *Machine) attemptDeparture(root ecs.Entity, to string) {
	key := departureKey{root}
	if len(m.memory.strikes) > 0 && m.memory.strikes.resting(key, m.engine.Now) {
		m.refuseDeparture(key, to)
		return
	}
	m.depart(root, to)
	if m.failure == nil {
		m.supervisor.forgetDepartureStrikes(func(other departureKey, _ strike) bool { return other == key })
		return
	}
	m.supervisor.struckRoot = true
	if m.supervisor.strike(key, m.engine.Now) {
		m.supervisor.setAside(key, fmt.Sprintf("entity %v cannot be handed off", root), m.failure)
	}
}

func (m *Machine) refuseDeparture(key departureKey, to string) {
	m.warn("a handoff could not start", fmt.Errorf("entity %v: %w", key.root, errStruckOut))
	stayed := game.Stayed{Root: key.root, To: to, Reason: errStruckOut.Error()}
	struck := m.memory.strikes[key]
	if struck.stayFails {
		m.announceLater(stayed)
		return
	}
	m.announce(stayed)
	if m.failure != nil {
		struck.stayFails, m.supervisor.struckRoot = true, true
		m.memory.strikes[key] = struck
	}
}

// forgetDepartureStrikes forgets the strikes of some roots.
func (sv *supervisor) forgetDepartureStrikes(chosen func(departureKey, strike) bool) {
	for key, struck := range sv.strikes {
		departure, is := key.(departureKey)
		if is && chosen(departure, struck) {
			delete(sv.strikes, key)
			sv.dropNotices(func(other any, _ notice) bool { return other == key })
		}
	}
}

// backOff returns a pause that has doubled some times, up to a limit.
func backOff(first time.Duration, doublings int, limit time.Duration) time.Duration {
	return min(first<<min(doublings, 20), limit)
}
