package sector

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
)

// This file closes a sector for good. It refuses all that comes, settles what it has sent, sends its players' trees
// back, and takes leave of the other sectors as package handoff has it. Each step follows from the ledger and the
// world, so a reload goes on where the log ends.

// returnKey has the sector to which the host has asked for the trees to be sent.
const returnKey = "return"

// When every way back has failed the sector waits, twice as long each time, before it tries them again.
const firstReturnPause, longestReturnPause = time.Second, time.Minute

// closing is what a machine knows of its closing, beyond what the ledger has.
type closing struct {
	// round counts the times that trees have been sent back, each by the next of its ways. pauses counts the waits
	// between those, and resume is the end of the present one, or zero.
	round, pauses int
	resume        time.Time
	// reason, unless it is empty, is given for a refusal in place of the usual one.
	reason string
	// seedFailure is set while an instance's seed runs, and gets the first error that the world reports.
	seedFailure *error
}

// ErrNoWayBack is why a sector cannot be removed.
var ErrNoWayBack = errors.New("it has players' trees, and no sector to send them to")

// Remove has the sector close for good, unless Err says why not. Once [Machine.IsClosed] is true, and all is durable,
// the driver removes its log.
type Remove struct {
	// To, unless it is empty, is the first sector to which trees are sent.
	To  string
	Err error
}

func (r *Remove) run(m *Machine) {
	if r.To != "" {
		m.ledger.Put(returnKey, []byte(r.To))
	}
	for root, player := range m.treesToReturn() {
		if len(m.waysBack(root, player)) == 0 {
			r.Err = ErrNoWayBack
			return
		}
	}
	m.closing.round, m.closing.pauses, m.closing.resume = 0, 0, time.Time{}
	m.beginClosing()
}

// IsClosed reports whether the sector has nothing left to settle, and no other knows of it.
func (m *Machine) IsClosed() bool { return m.handoffs.IsClosed() }

// IsClosing reports whether the sector has begun to close.
func (m *Machine) IsClosing() bool { return m.handoffs.Phase >= handoff.Closing }

func (m *Machine) beginClosing() {
	if m.IsClosing() {
		return
	}
	wasOpen := m.isOpen()
	m.handoffs.Close(m.engine.Now)
	if wasOpen && m.engine.Game.Defined(rules.Builtin+"."+rules.ClosingName) != nil {
		m.announce(game.Closing{})
	}
}

// lifeDue returns when maintainLife has work, or zero.
func (m *Machine) lifeDue() time.Time { return Earliest(m.instance.closes, m.closing.resume) }

func (m *Machine) maintainLife() {
	isDue := func(at time.Time) bool { return !at.IsZero() && !m.engine.Now.Before(at) }
	if isDue(m.closing.resume) {
		m.closing.resume = time.Time{}
	}
	if isDue(m.instance.closes) {
		m.beginClosing()
	}
}

// advanceLife ends each input. It does nothing unless that input has changed something.
func (m *Machine) advanceLife() {
	if m.instance.kind != nil {
		m.watchEmptiness()
	}
	// Trees wait for all else, so that a message which bounces still finds the one to refund.
	for m.handoffs.Phase == handoff.Closing && !m.hasParcels() && m.closing.resume.IsZero() && m.failure == nil {
		if !m.isUnseeded() {
			FinishWork{}.run(m)
			m.reportDestroyed()
		}
		if m.hasParcels() || m.failure != nil {
			return
		}
		trees := m.treesToReturn()
		if len(trees) == 0 {
			m.handoffs.Finish(m.engine.Now)
			return
		}
		m.sendBack(trees)
	}
}

func (m *Machine) hasParcels() bool { return m.handoffs.Waiting()+m.unsettledLetters() > 0 }

// sendBack sends each tree by the next of its ways, or pauses if all of those have been tried.
func (m *Machine) sendBack(trees map[ecs.Entity]string) {
	c, tried := &m.closing, false
	for _, root := range slices.Sorted(maps.Keys(trees)) {
		ways := m.waysBack(root, trees[root])
		if c.round >= len(ways) {
			continue
		}
		tried = true
		if m.world.Alive(root) && m.failure == nil {
			m.serve(rules.Effect{Kind: rules.Handoff, Root: root, To: ways[c.round]})
			m.serveEffects()
		}
	}
	c.round++
	if tried {
		return
	}
	c.round, c.resume = 0, m.engine.Now.Add(backOff(firstReturnPause, c.pauses, longestReturnPause))
	c.pauses++
	if m.config.Intercept == nil { // with which no tree ever leaves
		m.warn("a sector cannot finish closing, and will try again", fmt.Errorf("no sector takes %d of its trees back; Host.Remove can name one", len(trees)))
	}
}

// waysBack returns the sectors that a tree may be sent to, in the order in which they are tried.
func (m *Machine) waysBack(root ecs.Entity, player string) (ways []string) {
	all := slices.Concat([]string{string(m.ledger.Get(returnKey)), m.instance.guests.origins[root].sector}, m.instance.wayBack)
	if avatars := m.engine.Game.Avatars; avatars != nil && m.world.Key(root) == avatars.Key(player) {
		all = append(all, rules.HomeOf(player))
	}
	for _, way := range all {
		if way != "" && !slices.Contains(ways, way) {
			ways = append(ways, way)
		}
	}
	return ways
}

// treesToReturn returns the roots of the trees that must not go with the sector, each with its player or "".
func (m *Machine) treesToReturn() map[ecs.Entity]string {
	if m.isUnseeded() {
		return nil
	}
	kept := m.owned()
	for root := range m.instance.guests.origins {
		if _, owned := kept[root]; !owned && m.world.Alive(root) {
			kept[root] = ""
		}
	}
	if avatars := m.engine.Game.Avatars; avatars != nil {
		for _, keyed := range m.world.CopyKeys() {
			if player, is := avatars.Player(keyed.Key); is {
				kept[keyed.Entity] = player
			}
		}
	}
	roots := maps.Clone(kept)
	maps.DeleteFunc(roots, func(e ecs.Entity, _ string) bool { return m.hasAncestorIn(e, kept) })
	return roots
}

// hasAncestorIn is false for an entity on a cycle, which then stays and is reported.
func (m *Machine) hasAncestorIn(e ecs.Entity, some map[ecs.Entity]string) (has bool) {
	at := e
	for range m.world.Len() {
		parent := m.world.ChildOf().Target(at.Index())
		if parent == 0 || parent == e.Index() {
			return has && parent == 0
		}
		at = m.world.EntityAt(parent)
		_, found := some[at]
		has = has || found
	}
	return has
}

// checkParcel returns an error if the sector takes no such parcel any more, or else whether it is too early for it.
// Timers are always taken, since their tree may have gone on, and so are the engine's own orders and notices.
func (m *Machine) checkParcel(contents handoff.Contents) (early bool, err error) {
	isTimers := contents.Original == nil && (contents.Cancel != 0 || len(contents.Timers) > 0)
	l := contents.Letter
	isEngines := l != nil && l.Purpose != handoff.Deliver && l.Purpose != handoff.Make
	if m.IsClosing() && !isTimers && !isEngines {
		return false, errors.New(cmp.Or(m.closing.reason, handoff.NoSuchSector))
	}
	return m.isUnseeded() && contents.WayBack == nil && !m.IsClosing(), nil
}

// checkOpen returns the result of a call that the sector does not take at this point in its life, or from this player.
func (m *Machine) checkOpen(c *Call, isCommand bool) (result game.Result, refused bool) {
	reject := func(reason string) (game.Result, bool) {
		return game.Result{Status: game.Rejected, Reason: reason}, true
	}
	switch {
	case m.IsClosing() && isCommand && c.Subject != "" && m.treesToReturn()[m.world.Lookup(c.Subject)] != "":
		return game.Result{Status: game.Moved, Reason: m.config.Name}, true
	case m.IsClosing() && (isCommand || m.isUnseeded()):
		return reject(Closed)
	case m.isUnseeded():
		return reject("the sector is not open yet")
	case c.Caller == nil || m.watchers.present[c.Player.ID] > 0:
	case m.checkGuest(c.Player.ID) != nil:
		return reject(errNotAdmitted.Error())
	}
	return result, false
}

// Closed is what the callers and watchers of a sector are told once it closes.
const Closed = "the sector has closed"

// serveInstances serves an effect, if that concerns instances.
func (m *Machine) serveInstances(effect rules.Effect) (served bool) {
	switch effect.Kind {
	case rules.OpenSector:
		m.openSector(effect.To, effect.Event)
	case rules.JoinSector:
		m.join(effect)
	case rules.Publish:
		m.instance.published = string(effect.Event.Append(nil))
	default:
		return false
	}
	return true
}
