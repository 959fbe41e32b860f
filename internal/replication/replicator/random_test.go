package replicator_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/testkit/arena"
	"github.com/orrery/orrery/internal/world/core"
)

var seeds = flag.Int("seeds", 12, "how many random games to play against the planner")

// checkedClient is a client with what the model expects of it.
type checkedClient struct {
	*arena.Client
	// last is its view in the last frame, or nil if it was not served then.
	last *arena.View
	// told has the number of the last event that it has been told of, or has had withheld.
	told uint64
	due  []arena.Noted
	// damaged means that local code has changed the mirror since its last frame.
	damaged bool
}

func TestMirrorsEqualTheFilteredView(t *testing.T) {
	count := *seeds
	if testing.Short() {
		count = 6
	}
	for seed := range count {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			size := []int{8, 14, 30, 14, 8, 14, 30, 100}[seed%8]
			playAgainstPlanner(t, seed, arena.Variant(seed)%arena.Variants, size, size/3)
		})
	}
}

// With one change to a frame, nothing else has the planner look again at what it has kept.
func TestEachChangeAloneReachesTheMirrors(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { playAgainstPlanner(t, seed, arena.NoPredicates, 8+seed%8, 1) })
	}
}

func playAgainstPlanner(t *testing.T, seed int, v arena.Variant, size, mostChanges int) {
	s, c := arena.NewSector(t, v), arena.NewChurn(seed)
	c.Change(s.World, 2*size, size)
	var clients []*checkedClient
	for _, id := range append(arena.PlayerIDs[:3:3], "ada") { // the two of one player share frames
		clients = append(clients, &checkedClient{Client: s.Join(id)})
	}
	s.Frame()
	notes := map[uint64]arena.Noted{}
	for range 2400 / (size + 20) {
		c.Change(s.World, c.IntN(1+mostChanges), size)
		if c.IntN(3) == 0 {
			note := c.Note()
			notes[s.Emit(note)] = note
		}
		if c.IntN(8) == 0 {
			s.Emit(arena.Wrecked{Victim: c.Any(), Other: c.Any(), Debris: s.World.Spawn(arena.Label{Text: c.Marker()})}) // only the mirrors react
		}
		for _, p := range clients {
			p.misbehave(c)
		}
		s.Frame()
		for _, p := range clients {
			if problem := p.check(s, notes); problem != "" {
				t.Fatalf("%s after %d markers: %s", p.Player.ID, c.Markers, problem)
			}
		}
	}
	for _, p := range clients {
		arena.Must(t, errors.Join(append(p.Failures, (*core.World)(p.World).Check())...))
	}
}

func (p *checkedClient) misbehave(c *arena.Churn) {
	switch n := c.IntN(40); {
	case p.Viewer == nil && n < 10:
		p.Connect()
	case p.Viewer == nil:
	case p.Viewer.Paused && n < 10:
		p.Viewer.Paused = false
	case n == 10 && !p.Viewer.Paused:
		p.Viewer = nil
	case n == 11 || n == 12:
		p.Viewer.Paused = true
	case n == 13 || n == 14:
		p.Player.Roles = c.Roles()
	case n == 15 && !p.Viewer.Paused:
		// Local code damages the mirror, which the next frame must mend.
		arena.NewChurn(c.Int()).Damage(p.World)
		p.damaged = true
	}
}

func (p *checkedClient) check(s *arena.Sector, notes map[uint64]arena.Noted) (problem string) {
	last := p.last
	if p.last = nil; p.Viewer == nil {
		return ""
	}
	// Who hears of an event is settled when it happens or, for a player who is offline, on coming back.
	for ; p.told < s.Engine.Events; p.told++ {
		if n, ok := notes[p.told+1]; ok && (n.To == "" || n.To == p.Player.ID || p.Player.Is(n.To)) {
			p.due = append(p.due, n)
		}
	}
	if p.Viewer.Paused {
		if p.Bytes != nil {
			return "a paused viewer has been sent a frame"
		}
		return ""
	}
	view := s.ViewOf(p.Client)
	p.last, p.damaged = view, p.damaged && p.Bytes == nil
	if d := arena.PictureOf(p.World).Differences(view.Picture); d != "" && !p.damaged {
		return "the mirror differs:" + d
	}
	allowed := map[string]bool{}
	view.Picture.AddMarkers(allowed)
	for _, n := range p.due {
		allowed[n.Text] = true
	}
	for _, found := range arena.Marker.FindAll(p.Bytes, -1) {
		if !allowed[string(found)] {
			return fmt.Sprintf("the hidden marker %s has been sent", found)
		}
	}
	if p.Bytes != nil && last != nil && len(p.Events) == 0 && maps.Equal(last.Picture, view.Picture) && maps.Equal(last.Detached, view.Detached) {
		return fmt.Sprintf("nothing that the player sees has changed, and it has been sent %+v", p.Frame)
	}
	return p.checkEvents(last, view)
}

func (p *checkedClient) checkEvents(last, view *arena.View) (problem string) {
	due := p.due
	p.due = nil
	var got []arena.Noted
	for _, e := range p.Events {
		if n, ok := e.Value.(arena.Noted); ok {
			got = append(got, n)
		}
	}
	if p.Frame != nil && p.Frame.Gap && len(got) <= len(due) {
		due = due[len(due)-len(got):]
	}
	if !slices.EqualFunc(got, due, func(got, want arena.Noted) bool {
		var about ecs.Entity
		if view.Seen[want.About] || last != nil && last.Seen[want.About] {
			about = want.About
		}
		// After a pause, the model does not know what the player saw when the event happened.
		return got.Text == want.Text && (got.About == about || last == nil && (got.About == 0 || got.About == want.About))
	}) {
		return fmt.Sprintf("it has heard %v, want %v", got, due)
	}
	return ""
}
