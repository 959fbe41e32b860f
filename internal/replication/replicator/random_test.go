package replicator_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/testkit/arena"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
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
	// unsent has its views in the frames since it was last current, in order.
	unsent []*arena.View
	// events has those that it has been sent in that time, and gap whether a message has reported one.
	events []mirror.Event
	gap    bool
}

func TestMirrorsEqualTheFilteredView(t *testing.T) {
	count := *seeds
	if testing.Short() {
		count = 6
	}
	for seed := range count {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			size := []int{8, 14, 30, 14, 8, 14, 30, 100}[seed%8]
			playAgainstPlanner(t, seed, randomGame{variant: arena.Variant(seed) % arena.Variants, size: size, mostChanges: size / 3})
		})
	}
}

// With one change to a frame, nothing else has the planner look again at what it has kept.
func TestEachChangeAloneReachesTheMirrors(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			playAgainstPlanner(t, seed, randomGame{variant: arena.NoPredicates, size: 8 + seed%8, mostChanges: 1})
		})
	}
}

// The first pass, each join and each merged frame take several frames here, while the world goes on changing.
func TestSlicedFramesEachEqualAFilteredView(t *testing.T) {
	for seed := range max(3, *seeds/2) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			playAgainstPlanner(t, seed, randomGame{variant: arena.Variant(seed) % arena.Variants, size: 20, mostChanges: 4, slice: 8 << (seed % 4)})
		})
	}
}

type randomGame struct {
	variant                  arena.Variant
	size, mostChanges, slice int
}

// scatter leaves a few free slots in each of several pages, for the entities of a game to take.
func scatter(t *testing.T, w *ecs.World, c *arena.Churn) {
	for n := range 400 {
		if id := entity.New(uint32(n+1), 0); c.IntN(20) > 0 {
			arena.Must(t, w.ReserveIDs(id))
		}
	}
}

func playAgainstPlanner(t *testing.T, seed int, g randomGame) {
	s, c, size, mostChanges := arena.NewSector(t, g.variant), arena.NewChurn(seed), g.size, g.mostChanges
	s.Slice = g.slice
	if g.slice > 0 || seed%2 == 1 {
		scatter(t, s.World, c)
	}
	c.Change(s.World, 2*size, size)
	var clients []*checkedClient
	for _, id := range append(arena.PlayerIDs[:3:3], "ada") { // the two of one player share frames
		p := &checkedClient{Client: s.Join(id)}
		if g.slice > 0 {
			p.OnMessage = func(message []byte) { p.checkMessage(t, s, message) }
		}
		clients = append(clients, p)
	}
	s.Frame()
	for _, p := range clients {
		p.unsent = append(p.unsent, s.ViewOf(p.Client))
	}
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
		arena.Must(t, s.Planner.Check())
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
	case n == 10 && p.Viewer.IsCurrent():
		p.Viewer = nil
	case n == 11 || n == 12:
		p.Viewer.Paused = true
	case n == 13 || n == 14:
		p.Player.Roles = c.Roles()
	case n == 15 && !p.Viewer.Paused && p.OnMessage == nil:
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
	view := s.ViewOf(p.Client)
	if !p.Viewer.IsCurrent() {
		if p.Bytes != nil && p.OnMessage == nil {
			return "a paused viewer has been sent a frame"
		}
		p.unsent, p.events = append(p.unsent, view), append(p.events, p.Events...)
		return ""
	}
	p.unsent = nil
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
		if !allowed[string(found)] && p.OnMessage == nil {
			return fmt.Sprintf("the hidden marker %s has been sent", found)
		}
	}
	if p.Bytes != nil && last != nil && len(p.Events) == 0 && maps.Equal(last.Picture, view.Picture) && maps.Equal(last.Detached, view.Detached) {
		return fmt.Sprintf("nothing that the player sees has changed, and it has been sent %+v", p.Frame)
	}
	return p.checkEvents(last, view)
}

// checkMessage fails the test unless a message has brought the mirror to the view of one frame, which is no earlier than
// that of the message before, and has no state that was hidden then.
func (p *checkedClient) checkMessage(t *testing.T, s *arena.Sector, message []byte) {
	views, picture := append(slices.Clip(p.unsent), s.ViewOf(p.Client)), arena.PictureOf(p.World)
	at := slices.IndexFunc(views, func(v *arena.View) bool { return maps.Equal(v.Picture, picture) })
	if at < 0 {
		t.Fatalf("the mirror of %s is like none of %d frames:%s", p.Player.ID, len(views), picture.Differences(views[len(views)-1].Picture))
	}
	p.unsent, p.gap = p.unsent[min(at, len(p.unsent)):], p.gap || p.Frame.Gap
	allowed := map[string]bool{}
	picture.AddMarkers(allowed)
	for _, e := range p.Frame.Events {
		allowed[string(arena.Marker.Find(e.Value))] = true // checkEvents looks at these
	}
	for _, found := range arena.Marker.FindAll(message, -1) {
		if !allowed[string(found)] {
			t.Fatalf("%s has been sent the hidden marker %s", p.Player.ID, found)
		}
	}
}

func (p *checkedClient) checkEvents(last, view *arena.View) (problem string) {
	due, events, gap := p.due, slices.Concat(p.events, p.Events), p.gap || p.Frame != nil && p.Frame.Gap
	p.due, p.events, p.gap = nil, nil, false
	var got []arena.Noted
	for _, e := range events {
		if n, ok := e.Value.(arena.Noted); ok {
			got = append(got, n)
		}
	}
	if gap && p.OnMessage != nil {
		// Several catch-ups may have come since it was last current, with events between their gaps.
		due = slices.DeleteFunc(due, func(want arena.Noted) bool {
			return !slices.ContainsFunc(got, func(got arena.Noted) bool { return got.Text == want.Text })
		})
	} else if gap && len(got) <= len(due) {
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
