package replicator

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
)

// This file notes, as an event happens, who can see the entities that it is about. By the time of the next
// frame, or of a player's return, those may be gone, hidden or revealed.

// seenBy is who could see an entity around one transaction: those whom any of its access lists admits.
type seenBy struct {
	entity Entity
	anyone bool
	// lists is empty if anyone could, or if the entity did not exist for players.
	lists []accessList
}

func (w *seenBy) add(c accessList) {
	switch {
	case c.admitsAnyone():
		w.anyone, w.lists = true, nil
	case c.shown && !w.anyone:
		w.lists = append(w.lists, c)
	}
}

// existed reports whether the entity existed for players, seen or not.
func (w *seenBy) existed() bool { return w.anyone || len(w.lists) > 0 }

func (w *seenBy) include(player game.Player) bool {
	return w.anyone || slices.ContainsFunc(w.lists, func(c accessList) bool { return c.admits(player) })
}

// partial reports whether they may lack a player who was not on the roster.
func (w *seenBy) partial() bool {
	return slices.ContainsFunc(w.lists, func(c accessList) bool {
		return slices.ContainsFunc(c.conditions, func(c condition) bool { return c.partial })
	})
}

// size returns about how many bytes they take. The text of ids and roles is shared.
func (w *seenBy) size() int {
	const ownSize, conditionSize, stringSize = 40, 96, 16
	size := ownSize
	for _, list := range w.lists {
		for _, c := range list.conditions {
			size += conditionSize + stringSize*cap(c.players)
		}
	}
	return size
}

// playerEvent is an event that some player may hear of.
type playerEvent struct {
	rules.Emitted
	// subject is for the entity in the audience's WhoSees.
	subject seenBy
	// named is for the entities in its fields, in the order of their ids. A transient event has none.
	named  []seenBy
	origin Origin
}

func (n *playerEvent) size() int {
	size := len(n.Data) + n.subject.size()
	for _, id := range n.Audience.Players {
		size += len(id)
	}
	for i := range n.named {
		size += n.named[i].size()
	}
	return size
}

// seenByOf returns who saw an entity in the fields of an event that is not transient.
func (n *playerEvent) seenByOf(e Entity) *seenBy {
	at, _ := slices.BinarySearchFunc(n.named, e, func(w seenBy, e Entity) int { return cmp.Compare(w.entity, e) })
	return &n.named[at]
}

func isForPlayers(e *rules.Emitted) bool {
	a := &e.Audience
	return a.Everyone || a.WhoSees != 0 || len(a.Players)+len(a.Roles) > 0
}

// namedIn returns the entities in the fields of an event that will be kept, each once and in order.
func namedIn(e *rules.Emitted) (entities []Entity) {
	if e.Definition.Durability == rules.Transient || !e.Type.Schema.HasEntities() {
		return nil
	}
	entities = rules.EntitiesIn(e.Value)
	slices.Sort(entities)
	return slices.Compact(entities)
}

// observe notes who sees, at this moment, each entity that some events are about.
func (p *Planner) observe(events []rules.Emitted) {
	h := &p.history
	p.visibility.begin()
	h.observations++
	for n := range events {
		e := &events[n]
		if !isForPlayers(e) {
			continue
		}
		for _, id := range namedIn(e) {
			p.observeEntity(id)
		}
		if e.Audience.WhoSees != 0 {
			p.observeEntity(e.Audience.WhoSees)
		}
	}
}

// observed is an entity of the transaction that is being committed.
type observed struct {
	seenBy
	observation uint64 // the number of the last call of observe that has looked at it
}

func (p *Planner) observeEntity(e Entity) {
	h := &p.history
	s := h.observed[e]
	if s.observation == h.observations || s.anyone {
		return
	}
	s.entity, s.observation = e, h.observations
	s.add(p.visibility.accessList(e, p.knownPlayers))
	h.observed[e] = s
}

// newPlayerEvent puts an event together with what observe has noted before and after its transaction.
func (p *Planner) newPlayerEvent(e rules.Emitted) playerEvent {
	n, observed := playerEvent{Emitted: e}, p.history.observed
	if about := e.Audience.WhoSees; about != 0 {
		n.subject = observed[about].seenBy
		// A system may destroy an entity and then tell of it, and Departed comes once the tree has gone.
		if !n.subject.existed() {
			n.subject.add(p.lastAccessList(about))
		}
	}
	for _, id := range namedIn(&e) {
		w := observed[id].seenBy
		// A connected player gets the entities of the last frame unmasked, so one who reconnects does too.
		if !w.anyone {
			w.lists = slices.Clip(w.lists)
			w.add(p.lastAccessList(id))
		}
		n.named = append(n.named, w)
	}
	return n
}
