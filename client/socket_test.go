package client_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/testkit/arena"
)

// TestRandomGameOverSockets has each player pay while the world changes, connections break, purses are
// handed off and the server restarts.
func TestRandomGameOverSockets(t *testing.T) {
	s, c, sectors := newServer(t), arena.NewChurn(5), []string{"north", "south"}
	guests, allowed := map[string]*guest{}, map[string]map[string]bool{}
	for _, id := range arena.PlayerIDs {
		guests[id], allowed[id] = s.join(id), map[string]bool{}
		for _, sector := range sectors {
			guests[id].watch(sector)
		}
	}
	view := func(w *ecs.World, id string) arena.Picture {
		p := arena.ViewOf(w, arena.Restricted, &game.Player{ID: id, Roles: s.roles[id]}).Picture
		p.AddMarkers(allowed[id])
		return p
	}
	const rounds, payments = 18, 3
	home := "north"
	for round := range rounds {
		var payers sync.WaitGroup
		for id, g := range guests {
			for range payments {
				payers.Go(func() {
					if result, err := g.CommandFor(s.ctx, "north", id, arena.Pay{}); err != nil || result.Status != game.Applied {
						t.Errorf("round %d: %s paying: %+v, %v", round, id, result, err)
					}
				})
			}
		}
		if round%3 == 1 {
			away := sectors[1-slices.Index(sectors, home)]
			s.handOff("ada", home, away)
			home = away
		}
		for _, sector := range sectors {
			s.do(sector, func(w *ecs.World) {
				c.Change(w, 15, 20)
				arena.EmptyMargins(w)
				for id := range guests {
					view(w, id)
				}
			})
		}
		switch round % 4 {
		case 1:
			s.restart()
		case 2:
			s.cut()
		}
		payers.Wait()
		s.await("the handoff", func() bool { at, _ := s.Locate("ada"); return at.Sector == home && !at.InTransit })
		for id, g := range guests {
			for _, sector := range sectors {
				var want arena.Picture
				g.until(fmt.Sprintf("%s's mirror of the %s in round %d", id, sector, round), func() bool {
					s.do(sector, func(w *ecs.World) { want = view(w, id) })
					return g.Watch(sector).Live() && maps.Equal(arena.PictureOf(g.Watch(sector).World()), want)
				})
			}
		}
		if id := c.AnyPlayer(); round%4 == 2 {
			s.setRoles(id, c.Roles()...)
			for _, sector := range sectors {
				s.do(sector, func(w *ecs.World) { view(w, id) })
			}
			// The next changes must not meet the old roles.
			guests[id].until("the roles", func() bool {
				s.SetRoles(id, s.roles[id]...) // again, in case it was just connecting
				return slices.Equal(guests[id].Player().Roles, s.roles[id])
			})
		}
	}
	for id, g := range guests {
		if coins := max(s.coins("north", id), s.coins("south", id)); coins != rounds*payments {
			t.Errorf("%s has paid %d times, want %d", id, coins, rounds*payments)
		}
		last := map[string]uint64{}
		for _, e := range g.events {
			if e.Number <= last[e.Sector] {
				t.Errorf("%s has heard event %d after %d", id, e.Number, last[e.Sector])
			}
			last[e.Sector] = e.Number
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	sent := 0
	for _, tap := range s.taps {
		for _, found := range arena.Marker.FindAll(tap.sent, -1) {
			if sent++; !allowed[tap.player][string(found)] {
				t.Errorf("%s has been sent the hidden marker %s", tap.player, found)
			}
		}
	}
	if sent == 0 {
		t.Error("the taps have seen no marker")
	}
}

func TestCommandWhoseResultIsLostAppliesOnce(t *testing.T) {
	for _, changesPlayer := range []bool{false, true} {
		s, tokens := newServer(t), []string{"ada", "bob"}
		ada := s.join("ada", func(c *client.Config) {
			c.Token = func(context.Context) (token string, _ error) {
				if token = tokens[0]; changesPlayer && len(tokens) > 1 {
					tokens = tokens[1:]
				}
				return token, nil
			}
		})
		s.deaf.Store(true)
		var result game.Result
		var err error
		var paying sync.WaitGroup
		paying.Go(func() { result, err = ada.CommandFor(s.ctx, "north", "ada", arena.Pay{}) })
		s.await("the payment", func() bool { return s.coins("north", "ada") == 1 })
		// The repeat must go to the north, which remembers it, and not after the purse.
		s.handOff("ada", "north", "south")
		s.await("the handoff", func() bool { return s.coins("south", "ada") == 1 })
		s.cut()
		paying.Wait()
		want := map[bool]game.Status{false: game.Applied, true: game.Unknown}[changesPlayer]
		if err != nil || result.Status != want || s.coins("south", "ada") != 1 || s.coins("north", "bob") != 0 {
			t.Errorf("got %+v, %v, and %d coins; want %v and 1", result, err, s.coins("south", "ada"), want)
		}
	}
}

func TestCommandOfAPlayerWhoLeavesRunsAsThatPlayer(t *testing.T) {
	s := newServer(t)
	ada := s.join("ada")
	ada.watch("north")
	s.do("north", func(*ecs.World) { // the sector is busy, so the command waits
		ctx, cancel := context.WithCancel(s.ctx)
		defer cancel()
		failed := make(chan error, 1)
		go func() { _, err := ada.Command(ctx, "north", arena.Pay{}); failed <- err }()
		// The server reads a connection's messages in order, and a locate needs no sector.
		for range 3 {
			if _, err := ada.Locate(ctx, "ada"); err != nil {
				t.Error(err)
			}
		}
		ada.Close()
		if err := <-failed; !errors.Is(err, client.ErrClosed) {
			t.Errorf("the command ends with %v", err)
		}
	})
	if own, other := s.coins("north", "ada"), s.coins("north", "bob"); own < 0 || own > 1 || other != 0 {
		t.Errorf("the purses hold %d and %d", own, other)
	}
}

func TestTreeIsFollowedThroughAHandoff(t *testing.T) {
	s := newServer(t)
	var ada *guest
	var moves []client.Handoff
	ada = s.join("ada", func(c *client.Config) {
		c.OnHandoff = func(m client.Handoff) {
			if m.Step == client.Departed && ada.Watch(m.Sector).World().Alive(m.Root) {
				ada.Watch(m.Other)
			}
			if m.Sector == "north" {
				moves = append(moves, m)
			}
		}
	})
	bob := s.join("bob")
	bob.watch("north")
	bob.watch("south")
	purse, _ := ada.watch("north").World().Lookup("ada")
	s.handOff("ada", "north", "south")
	ada.until("the moves", func() bool { return len(moves) == 2 })
	there, _ := ada.watch("south").World().Lookup("ada")
	if want := []client.Handoff{{client.Departed, "north", purse, "south", 0}, {client.Completed, "north", purse, "south", there}}; there == 0 || !slices.Equal(moves, want) {
		t.Errorf("got %v, want %v", moves, want)
	}
	result, err := ada.CommandFor(s.ctx, "north", "ada", arena.Pay{})
	must(t, errors.Join(err, ada.Update()))
	if reply, err := game.ReplyOf[arena.Paid](result); err != nil || reply.Purse != there || coinsIn(ada.Watch("south").World(), "ada") != 1 {
		t.Errorf("the reply is %v, %v, and the mirror has %d coins", reply, err, coinsIn(ada.Watch("south").World(), "ada"))
	}
	bob.until("the payment", func() bool { return len(bob.events) == 1 })
	if len(bob.moves) > 0 || bob.events[0].Payload != (arena.Paid{}) {
		t.Errorf("a player who does not see the purse has heard %v and %v", bob.moves, bob.events)
	}
}

func TestBurstOfChangesKeepsAPlayerConnected(t *testing.T) {
	s := newServer(t)
	ada := s.join("ada")
	north := ada.watch("north")
	s.do("north", func(w *ecs.World) {
		for range 2000 {
			w.Spawn(arena.Label{Text: string(make([]byte, 1000))}) // twice the server's backlog in all
		}
	})
	_, err := ada.Command(s.ctx, "north", arena.Pay{})
	must(t, errors.Join(err, ada.Update()))
	s.mu.Lock()
	defer s.mu.Unlock()
	if north.World().Len() != 2001 || coinsIn(north.World(), "ada") != 1 || len(s.taps) != 1 {
		t.Errorf("the mirror has %d entities, after %d connections", north.World().Len(), len(s.taps))
	}
}
