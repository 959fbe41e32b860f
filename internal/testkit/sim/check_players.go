package sim

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
)

// hearing is what a watch has been told of events since its last marker, and what it should have been.
type hearing struct {
	// resume is what the watch has asked for. through is the last event that has been judged for it, once started is set.
	resume, through uint64
	started         bool

	heard         []mirror.Event
	gap, snapshot bool
	// It must have heard of each in due, unless there was a gap, and may have heard of those in allowed.
	due, allowed []uint64
}

// received is shown each frame that a client has applied.
func (c *checker) received(w *watch, frame *protocol.FrameMessage, events []mirror.Event) {
	h, player := &w.hearing, w.connection.client.name
	h.heard, h.gap, h.snapshot = append(h.heard, events...), frame.Gap, frame.Snapshot
	if len(events) != len(frame.Events) {
		c.fail(Audiences, "%s is sent an event that is for the server only", player)
	}
	if frame.LastEvent+1 < h.resume {
		c.fail(DurableFirst, "%s has known of event %d of %s, which is back at %d", player, h.resume-1, frame.Sector, frame.LastEvent)
	}
	for _, move := range frame.Moves {
		if move.There != 0 && move.Sector == club && player == guest {
			c.fail(Admission, "%s is told of the id %v in %s", player, move.There, club)
		}
		if move.There != 0 {
			c.reach("a player who is told a tree's id in another sector")
		}
	}
}

// checkClient compares a mirror, and the events that have come with it, with what the player may know.
func (c *checker) checkClient(m marker) {
	connection := m.watch.connection
	l := c.logs[connection.runner.name]
	if l.name == club && !m.player.Is(admin) {
		c.fail(Admission, "%s watches %s", m.player.ID, club)
	}
	m.watch.hearing.expect(l, m)
	if m.paused {
		c.reach("a frame that is held back")
		return
	}
	c.checkHeard(l, m)
	shown := connection.client.mirrors[l.name]
	view := viewOf(m.dump, m.player)
	if shown.own != 0 {
		view.entities = append(view.entities, entity{ID: shown.own, Glow: glow{true}})
	}
	if differs := dumpOf(shown.world(), shown.program).difference(view); differs != "" {
		c.fail(MirrorView, "the mirror of %s that %+v has is wrong: %s", l.name, *m.player, differs)
	}
}

// expect judges the events up to a marker, by the roles that the player had then.
func (h *hearing) expect(l *sectorLog, m marker) {
	// The first frame of a watch that resumes nothing may have events from just before it.
	optional := !h.started && h.resume == 0
	if !h.started {
		h.started, h.through = true, max(h.resume, 1)-1
	}
	for ; h.through < m.lastEvent; h.through++ {
		if !isFor(l.events[h.through].value, m.player) {
			continue
		}
		h.allowed = append(h.allowed, h.through+1)
		if !optional {
			h.due = append(h.due, h.through+1)
		}
	}
}

func (c *checker) checkHeard(l *sectorLog, m marker) {
	h, player := &m.watch.hearing, m.player.ID
	var numbers []uint64
	for _, e := range h.heard {
		if !slices.Contains(h.allowed, e.Number) || len(numbers) > 0 && e.Number <= numbers[len(numbers)-1] {
			c.fail(Audiences, "%s hears of event %d of %s, %+v, after %v, and may hear of %v", player, e.Number, l.name, e.Value, numbers, h.allowed)
		}
		if logged := l.events[e.Number-1].value; e.Value != logged {
			c.fail(Audiences, "%s hears of event %d of %s as %+v, and the log has %+v", player, e.Number, l.name, e.Value, logged)
		}
		numbers = append(numbers, e.Number)
	}
	for _, number := range h.due {
		if !h.gap && !slices.Contains(numbers, number) {
			c.fail(Audiences, "%s hears neither of a gap nor of event %d of %s", player, number, l.name)
		}
	}
	if h.gap {
		c.reach("a gap in a player's events")
	} else if h.resume > 0 && len(numbers) > 0 && h.snapshot {
		c.reach("missed events that come")
	}
	h.heard, h.due, h.allowed, h.gap, h.snapshot = nil, nil, nil, false, false
}

// isFor reports whether a player is in an event's audience.
func isFor(value any, player *game.Player) bool {
	switch e := value.(type) {
	case ordered:
		return e.Player == player.ID
	case hailed:
		return !e.Cloaked || e.Owner == player.ID || player.Is(admin)
	case paid:
		return player.Is(admin)
	case launched, fired:
		return true
	}
	return false
}

// viewOf returns what a player may see of a world.
func viewOf(d *dump, player *game.Player) *dump {
	rootOf := func(e *entity) *entity {
		for e.Parent != 0 {
			e = d.find(e.Parent)
		}
		return e
	}
	sees := func(id ecs.Entity) bool {
		e := d.find(id)
		return e != nil && (!rootOf(e).Cloaked || rootOf(e).Owner == player.ID || player.Is(admin))
	}
	view := &dump{resources: resources{Purse: d.Purse}}
	for _, e := range d.entities {
		if !sees(e.ID) {
			continue
		}
		if e.Owner != player.ID {
			e.Secret = secret{}
		}
		if !sees(e.Hull.Leader) {
			e.Hull.Leader = 0
		}
		e.Owner, e.Logbook, e.Cloaked = "", logbook{}, false
		view.entities = append(view.entities, e)
	}
	for _, e := range d.edges {
		if sees(e.From) && sees(e.To) {
			view.edges = append(view.edges, e)
		}
	}
	return view
}

func (c *checker) followPresence(e event) {
	turn := func(player string, present bool) {
		if e.log.present[player] == present {
			c.fail(Presence, "%s has %T twice in a row for %s", e.log.name, e.value, player)
		}
		e.log.present[player] = present
	}
	switch v := e.value.(type) {
	case game.Joined:
		turn(v.Player, true)
	case game.Left:
		turn(v.Player, false)
	}
}
