package replicator

import "github.com/orrery/orrery/internal/rules"

// This file has what a sector needs to tell a player of the entity that they control, along with their frames.

// Origin is the input whose step has emitted an event. The zero Origin is none.
type Origin struct {
	Player        string
	Stream, Input uint64
}

func (o Origin) isOf(v *Viewer) bool { return o.Input != 0 && o.Player == v.player.ID }

// OwnEvent is an event that a step of the viewer's own player has emitted, with its position in a frame's list.
type OwnEvent struct {
	Stream, Input uint64
	Position      int
}

// Wrapper is called in each frame that brings its viewer up to date, with the head of the message, which is nil if there is
// none, and the viewer's own events in that. It returns the head to send, or nil.
type Wrapper func(head []byte, own []OwnEvent) []byte

// SetOrigin gives an origin to the first event of the next call of [Planner.AfterCommit].
func (p *Planner) SetOrigin(origin Origin) { p.history.origin = origin }

// SkipOwnEvents keeps from a new viewer the events that its player's steps have emitted so far. The player's client has
// predicted those, and could not tell them from others if they came before it has asked for states.
func (p *Planner) SkipOwnEvents(v *Viewer) { v.precededBy = len(p.history.events) }

// wrap gives a message that brings a viewer up to date to its wrapper.
func (v *Viewer) wrap(m message) message {
	if v.Wrap != nil {
		m.head = v.Wrap(m.head, v.ownInHead)
	}
	v.ownInHead = nil
	return m
}

// Shows reports whether a viewer sees an entity in this frame. It is for a [Wrapper] to call.
func (p *Planner) Shows(v *Viewer, e Entity) bool {
	now := liveMoment{planner: p, view: &v.view}
	return now.sees(e)
}

// ExactValue returns a component of an entity that [Planner.Shows], as the viewer has it but not quantised, or nil if the
// viewer has none. It is valid until the next call.
func (p *Planner) ExactValue(v *Viewer, t *rules.ReplicatedType, e Entity) []byte {
	p.exact = liveMoment{planner: p, view: &v.view}
	for _, c := range p.columns {
		if c.ReplicatedType == t {
			return c.asSent(&p.exact, e.Index())
		}
	}
	return nil
}
