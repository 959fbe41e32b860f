package replica

import (
	"slices"

	"github.com/orrery/orrery/internal/protocol"
	"github.com/orrery/orrery/internal/rules"
)

// A planner keeps up to this many events, of up to this many bytes, for players who reconnect.
const (
	keptEvents = 4096
	keptBytes  = 4 << 20
)

// Move is a step in a tree's handoff.
type Move = protocol.Move

// history is what has happened besides changes of state.
type history struct {
	// events and moves are for the next frame, and news and steps for this one.
	events, news []rules.Emitted
	moves, steps []Move
	// kept has every event after the number floor that any player may hear of.
	kept  []rules.Emitted
	bytes int
	floor uint64
}

// Emit adds an event to the next frame.
func (p *Planner) Emit(e rules.Emitted) {
	h, a := &p.history, e.Audience
	if !a.Everyone && len(a.Players)+len(a.Roles) == 0 {
		return
	}
	if h.events = append(h.events, e); e.Number == 0 {
		return
	}
	for h.kept, h.bytes = append(h.kept, e), h.bytes+len(e.Data); len(h.kept) > keptEvents || h.bytes > keptBytes; {
		h.floor, h.bytes = h.kept[0].Number, h.bytes-len(h.kept[0].Data)
		h.kept[0], h.kept = rules.Emitted{}, h.kept[1:]
	}
}

// Move adds a move to the next frame.
func (p *Planner) Move(m Move) { p.history.moves = append(p.history.moves, m) }

func hears(player rules.Player, e *rules.Emitted) bool {
	a := &e.Audience
	return a.Everyone || slices.Contains(a.Players, player.ID) || slices.ContainsFunc(a.Roles, player.Is)
}
