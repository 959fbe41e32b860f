package sector

import (
	"bytes"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
)

// This file tells a player who has asked for it how far the sector has got with their inputs.

// stateSender is what a watch has been told of the entity that its player controls.
type stateSender struct {
	// asked is the result of Watch.Control that the last state has answered.
	asked uint64
	// last is the last state, with neither its clock nor its news, which are the events and spawns.
	last []byte
	// spawned is the number of the last spawn that it has been told of.
	spawned uint64
	// slack is the least since the last state, if hasSlack is set, and otherwise that of the last state.
	slack    int
	hasSlack bool
}

// stateScratch is memory for writing one state.
type stateScratch struct {
	state           protocol.ControlState
	values, encoded []byte
}

func (w *Watch) control() uint64 {
	if w.Control == nil {
		return 0
	}
	return w.Control()
}

// awaitsState reports whether the player has asked for states, and has yet to get the first.
func (w *Watch) awaitsState() bool {
	asked := w.control()
	return asked != 0 && (w.sender == nil || asked != w.sender.asked)
}

// prepareState comes before each frame of the watch, even if that is paused.
func (w *Watch) prepareState() {
	if w.control() == 0 {
		w.sender, w.Viewer.Wrap = nil, nil
		return
	}
	if w.sender == nil {
		w.sender, w.Viewer.Wrap = &stateSender{}, w.addState
	}
	m, s := w.machine, w.sender
	p := m.pilots.byPlayer[w.admitted.ID]
	if p != nil && p.slackFrame == m.watchers.frame && (!s.hasSlack || p.slack < s.slack) {
		s.slack, s.hasSlack = p.slack, true
	}
}

// addState is the watch's [replicator.Wrapper].
func (w *Watch) addState(head []byte, own []replicator.OwnEvent) []byte {
	m, s, asked := w.machine, w.sender, w.control()
	if asked == 0 {
		return head
	}
	scratch := &m.watchers.scratch
	p := m.pilots.byPlayer[w.admitted.ID]
	state := w.describe(p, scratch)
	scratch.encoded = state.Append(scratch.encoded[:0])
	changed := asked != s.asked || !bytes.Equal(scratch.encoded, s.last)
	if state.Status != protocol.ControlNone {
		w.addNews(state, p, own)
	}
	s.hasSlack = false
	if !changed && len(state.Spawned) == 0 && (head == nil || state.Status == protocol.ControlNone) {
		return head
	}
	s.asked, s.last = asked, append(s.last[:0], scratch.encoded...)
	clock := m.world.Clock()
	state.Tick, state.Time = clock.Tick, clock.Time
	scratch.encoded = state.Append(scratch.encoded[:0])
	message := make([]byte, 0, 8+len(m.config.Name)+len(scratch.encoded)+len(head))
	return append(protocol.AppendControlled(message, m.config.Name, scratch.encoded), head...)
}

// describe returns the state of a pilot, which may be nil, with no clock and no news.
func (w *Watch) describe(p *pilot, scratch *stateScratch) *protocol.ControlState {
	m, state := w.machine, &scratch.state
	planner := m.watchers.planner
	*state = protocol.ControlState{StepHash: m.engine.Game.StepHash(nil), Values: state.Values[:0], Emitted: state.Emitted[:0], Spawned: state.Spawned[:0]}
	switch {
	case p == nil, p.to != "" && !p.seenBy.Admits(*w.admitted):
		return state
	case p.to != "":
		state.Status, state.To = protocol.ControlLeft, p.to
	case planner.Shows(&w.Viewer, p.entity):
		state.Status, state.Entity = protocol.ControlHere, p.entity
		state.Slack, state.Stopped = int64(w.sender.slack), p.buffer.Stopped()
		values := scratch.values[:0]
		for _, t := range m.engine.Game.Predicted {
			if value := planner.ExactValue(&w.Viewer, t, p.entity); value != nil {
				values = append(values, value...)
				state.Values = append(state.Values, protocol.ExactValue{Type: t.Position, Value: values[len(values)-len(value):]})
			}
		}
		scratch.values = values
	default:
		return state
	}
	state.StepHash = m.engine.Game.StepHash(p.sent)
	state.Stream, state.Consumed = p.progress.Stream, p.progress.Number
	return state
}

// addNews adds what the steps of the state's stream have emitted and spawned since the last state.
func (w *Watch) addNews(state *protocol.ControlState, p *pilot, own []replicator.OwnEvent) {
	m := w.machine
	for _, e := range own {
		if e.Stream == state.Stream {
			state.Emitted = append(state.Emitted, protocol.Emitted{Input: e.Input, Position: e.Position})
		}
	}
	for _, spawned := range p.spawns.after(w.sender.spawned) {
		// A new watch is told only of those that the client may still be predicting.
		if p.stream != state.Stream || w.sender.asked == 0 && spawned.Input+uint64(m.pilots.limits.Window) <= state.Consumed {
			continue
		}
		if !m.watchers.planner.Shows(&w.Viewer, spawned.Entity) {
			spawned.Entity = 0
		}
		state.Spawned = append(state.Spawned, spawned)
	}
	w.sender.spawned = m.pilots.spawned
}
