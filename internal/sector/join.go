package sector

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file hands a tree to an instance with room, or else to a new one. Listings are only hints: it is the instance
// that keeps to its capacity, and a tree that it turns away tries again.

// Under joinPrefix and the big-endian id of a root in transit is how often that has been turned away, and the parameters.
const joinPrefix = "join/"

// After maxJoinTries a tree gets an instance of its own, and if even that has no room for it, it stays.
const maxJoinTries = 8

// joins is what a sector expects of the instances to which its trees are on their way.
type joins struct {
	// expected has those instances, and byRoot the one that each tree is bound for.
	expected map[string]*expectation
	byRoot   map[ecs.Entity]*expectation
	// filling has, by parameters, the one that was last chosen. That may be too new to be listed.
	filling map[string]*expectation
}

type expectation struct {
	name, published string
	// players is how many it will have, of which so many trees are in transit.
	players, inTransit int
}

// join serves a JoinSector. For a further try, its Timer counts the earlier ones and To is the last instance.
func (m *Machine) join(effect rules.Effect) {
	root, tries := effect.Root, effect.Timer
	if !m.world.Alive(root) {
		if tries == 0 { // otherwise a reactor of Returned has had other plans
			m.announce(game.Stayed{Root: root, Reason: "it is dead, or has left already"})
		}
		return
	}
	x := m.chooseInstance(effect)
	m.attemptDeparture(root, x.name)
	if !m.world.InTransit(root) {
		return
	}
	j := &m.joins
	if j.expected == nil {
		*j = joins{map[string]*expectation{}, map[ecs.Entity]*expectation{}, map[string]*expectation{}}
	}
	x.players++
	x.inTransit++
	j.expected[x.name], j.byRoot[root], j.filling[x.published] = x, x, x
	m.ledger.Put(entityKey(joinPrefix, root), effect.Event.Append(wire.AppendUvarint(nil, tries)))
}

func (m *Machine) chooseInstance(effect rules.Effect) *expectation {
	j, kind, published := &m.joins, effect.Event.Definition.Sectors, string(effect.Event.Append(nil))
	suits := func(l rules.Listing) bool {
		x := j.expected[l.Name]
		hasRoom := x == nil || kind.Capacity == 0 || x.players < kind.Capacity
		return hasRoom && l.Name != effect.To && effect.Timer < maxJoinTries && m.checkDestination(l.Name) == nil
	}
	if x := j.filling[published]; x != nil && suits(rules.Listing{Name: x.name}) {
		return x
	}
	if l, found := m.config.Listings.Fullest(published, suits); found {
		x := j.expected[l.Name]
		if x == nil {
			x = &expectation{name: l.Name, published: published}
		}
		x.players = max(x.players, l.Players)
		return x
	}
	m.engine.Timers++
	name := kind.InstanceName(m.engine.Timers)
	m.openSector(name, effect.Event)
	return &expectation{name: name, published: published}
}

// endJoin is told of the verdict on any tree, with the reason for a refusal. If the tree is to try another instance,
// it returns the effect for that.
func (m *Machine) endJoin(root ecs.Entity, to, reason string) (again *rules.Effect) {
	if m.engine.Game.KindOf(to) == nil {
		return nil
	}
	key := entityKey(joinPrefix, root)
	stored := m.ledger.Get(key)
	if stored == nil {
		return nil
	}
	m.ledger.Put(key, nil)
	turnedAway := reason == game.NoRoom || reason == handoff.NoSuchSector
	m.joins.conclude(root, turnedAway)
	r := wire.NewReader(stored)
	tries := r.Uvarint()
	if !turnedAway || tries >= maxJoinTries || !m.isOpen() {
		return nil
	}
	parameters, err := m.readEvent(r.Rest())
	if err != nil {
		m.warn("a tree cannot join another sector", err)
		return nil
	}
	return &rules.Effect{Kind: rules.JoinSector, Root: root, Event: parameters, To: to, Timer: tries + 1}
}

func (j *joins) conclude(root ecs.Entity, turnedAway bool) {
	x := j.byRoot[root]
	if x == nil {
		return // it left before the sector was loaded
	}
	delete(j.byRoot, root)
	x.inTransit--
	if x.inTransit == 0 {
		delete(j.expected, x.name)
	}
	if j.filling[x.published] == x && (x.inTransit == 0 || turnedAway) {
		delete(j.filling, x.published)
	}
}
