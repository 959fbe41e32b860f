package predict

import (
	"bytes"
	"slices"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/rules"
)

// maxGiven is how many predicted effects are remembered, besides those of the inputs that may be replayed. They outlast
// their inputs because a sector's events can come after another sector's later state.
const maxGiven = 256

// effects sees to it that each event of the player's steps is given once.
type effects struct {
	// given has the predicted effects whose events have not come, oldest first.
	given []givenEffect
	// fresh has those that the driver has not taken.
	fresh []Effect
}

// Effect is an event that a step has emitted, with the ids of the mirror that it has read.
type Effect struct {
	record.Value
	Mirror *mirror.Mirror
}

type givenEffect struct {
	stream, input uint64
	record.Value
}

// TakeEffects returns the events that steps have emitted since the last call, but for those that an earlier run of the
// same input has emitted too.
func (p *Predictor) TakeEffects() []Effect {
	fresh := p.fresh
	p.fresh = nil
	return fresh
}

// offerEffects takes the events of one run of an input's step. The nth of a type is the same effect in every run.
func (p *Predictor) offerEffects(stream, input uint64, emitted []rules.Emitted) {
	for n, event := range emitted {
		ahead := 0 // how many more of the type have been given than this run has emitted
		for _, g := range p.given {
			if g.stream == stream && g.input == input && g.Type == event.Type {
				ahead++
			}
		}
		for _, earlier := range emitted[:n] {
			if earlier.Type == event.Type {
				ahead--
			}
		}
		if ahead <= 0 {
			p.given = append(p.given, givenEffect{stream, input, event.Value})
			p.fresh = append(p.fresh, Effect{event.Value, p.home})
		}
	}
	old := 0
	for len(p.given)-old > maxGiven && (p.given[old].stream != stream || p.given[old].input <= p.consumed) {
		old++
	}
	p.given = slices.Delete(p.given, 0, old)
}

// confirmEffects returns the positions of a frame's events that have been predicted.
func (p *Predictor) confirmEffects(m *mirror.Mirror, frame *protocol.FrameMessage, state *protocol.ControlState) (repeats []int) {
	confirm := func(position int, matches func(givenEffect) bool) {
		name := frame.Events[position].Type.Name
		if at := slices.IndexFunc(p.given, func(g givenEffect) bool { return g.Type.Name == name && matches(g) }); at >= 0 {
			p.given = slices.Delete(p.given, at, at+1)
			repeats = append(repeats, position)
		}
	}
	if state != nil {
		for _, e := range state.Emitted {
			confirm(e.Position, func(g givenEffect) bool { return g.stream == state.Stream && g.input == e.Input })
		}
	}
	if !frame.Snapshot || len(p.given) == 0 {
		return repeats
	}
	// The events that a snapshot makes up for, after a break, name no input. So they are known by their values.
	for position, e := range frame.Events {
		if !slices.Contains(repeats, position) {
			confirm(position, func(g givenEffect) bool { return bytes.Equal(g.Data, m.FromServer(e.Type.Schema, e.Value)) })
		}
	}
	return repeats
}
