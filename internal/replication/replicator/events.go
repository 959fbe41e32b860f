package replicator

import (
	"slices"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
)

// A planner keeps up to this many events for players who reconnect. They take up to this many bytes,
// with the notes of who could see their entities.
const (
	keptEvents = 4096
	keptBytes  = 4 << 20
)

// Move is a step in a tree's handoff.
type Move struct {
	protocol.Move
	// SeenThere is who may be told There: those who see the tree in the other sector.
	SeenThere Observers
}

// history has the events and the steps of handoffs, which a frame carries besides the state.
type history struct {
	// events and moves are for the next frame, and frameEvents and frameMoves for this one.
	events, frameEvents []playerEvent
	moves, frameMoves   []Move
	// kept has each event that any player may hear of, and whose number is above floor.
	kept  []playerEvent
	bytes int
	floor uint64

	roster roster
	// origin is that of the first event of the transaction that is being committed.
	origin Origin
	// observed has the entities of the transaction that is being committed, and observations counts the calls of observe.
	observed     map[Entity]observed
	observations uint64
}

// BeforeCommit is given a transaction's events just before it is committed, and AfterCommit just after.
func (p *Planner) BeforeCommit(events ...rules.Emitted) { p.observe(events) }

// AfterCommit adds the events of a transaction to the next frame.
func (p *Planner) AfterCommit(events ...rules.Emitted) {
	h := &p.history
	p.observe(events)
	for _, e := range events {
		origin := h.origin
		h.origin = Origin{}
		if !isForPlayers(&e) {
			continue
		}
		n := p.newPlayerEvent(e)
		n.origin = origin
		h.events = append(h.events, n)
		if n.Number != 0 {
			h.keep(n)
		}
	}
	// Clearing a map costs as much as it has ever held.
	if len(h.observed) > 64 {
		h.observed = map[Entity]observed{}
	}
	clear(h.observed)
}

func (h *history) keep(n playerEvent) {
	h.kept = append(h.kept, n)
	h.bytes += n.size()
	for len(h.kept) > keptEvents || h.bytes > keptBytes {
		h.floor = h.kept[0].Number
		h.bytes -= h.kept[0].size()
		h.kept[0] = playerEvent{}
		h.kept = h.kept[1:]
	}
}

// Move adds a move to the next frame.
func (p *Planner) Move(m Move) { p.history.moves = append(p.history.moves, m) }

// queue adds this frame's events and moves to what a viewer is to be sent.
func (p *Planner) queue(v *Viewer) {
	h := &p.history
	if v.Resume > 0 {
		p.queueMissed(v)
	} else {
		for n := range h.frameEvents {
			if event := &h.frameEvents[n]; n >= v.precededBy || !event.origin.isOf(v) {
				p.queueEvent(v, event, func(e Entity) bool { return p.Sees(v, e) })
			}
		}
	}
	v.precededBy = 0
	for n := range h.frameMoves {
		p.queueMove(v, &h.frameMoves[n])
	}
}

// queueMissed tells a viewer who has come back of the events since the last that it knew of. Each has the
// entities that the player could see when it happened.
func (p *Planner) queueMissed(v *Viewer) {
	h, known := &p.history, v.Resume-1
	v.gap, v.Resume = known < h.floor || known > p.engine.Events, 0
	for i := range h.kept {
		n := &h.kept[i]
		if n.Number <= known {
			continue
		}
		queued := p.queueEvent(v, n, func(e Entity) bool {
			w := n.seenByOf(e)
			unknown := !w.existed() || n.Number <= v.entry.since && w.partial()
			return w.include(v.player) || unknown && p.Sees(v, e)
		})
		// No predicate was asked about this player then, so the event may have been for them.
		if !queued && n.Number <= v.entry.since && n.subject.partial() {
			v.gap = true
		}
	}
}

// queueEvent tells a viewer of an event, if it is in the audience. sees says which entities need no mask.
func (p *Planner) queueEvent(v *Viewer, n *playerEvent, sees func(Entity) bool) (queued bool) {
	a := &n.Audience
	// Those who saw a tree leave count as seeing it until they hear what has become of it.
	saw := a.WhoSees != 0 && (n.subject.include(v.player) || !n.subject.existed() && v.departed[a.WhoSees])
	if !saw && !a.Everyone && !slices.Contains(a.Players, v.player.ID) && !slices.ContainsFunc(a.Roles, v.player.Is) {
		return false
	}
	value := Mask(n.Type.Schema, n.Data, func(e Entity) bool { return saw && e == a.WhoSees || sees(e) })
	if n.Definition.ServerOnly {
		value = protocol.Envelope{Name: n.Definition.Name, Schema: n.Type.Schema.Append(nil), Value: value}.Append(nil)
	}
	if n.origin.isOf(v) {
		v.own = append(v.own, OwnEvent{n.origin.Stream, n.origin.Input, v.events.count})
	}
	data := wire.AppendCount(wire.AppendUvarint(v.events.data, n.Number), n.Definition.Position)
	v.events = list{count: v.events.count + 1, data: wire.AppendString(data, value)}
	return true
}

func (p *Planner) queueMove(v *Viewer, m *Move) {
	concludes := m.Kind == protocol.Completed || m.Kind == protocol.Returned
	if concludes && !v.departed[m.Root] || !concludes && !p.Sees(v, m.Root) {
		return
	}
	delete(v.departed, m.Root)
	if m.Kind == protocol.Departed {
		if v.departed == nil {
			v.departed = map[Entity]bool{}
		}
		v.departed[m.Root] = true
	}
	var there Entity
	if m.SeenThere.include(v.player.ID) {
		there = m.There
	}
	data := wire.AppendString(wire.AppendUvarint(append(v.moves.data, m.Kind), uint64(m.Root)), m.Sector)
	v.moves = list{count: v.moves.count + 1, data: wire.AppendUvarint(data, uint64(there))}
}
