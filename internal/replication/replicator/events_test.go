package replicator_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/testkit/arena"
	"github.com/orrery/orrery/transform"
)

// Each player has two clients: one is always there, and the other falls behind and goes away at random.
func TestWhoSeesIsTheFilteredViewAroundTheTransaction(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			const size = 14
			s, c := arena.NewSector(t, arena.Variant(seed)%arena.Variants), arena.NewChurn(seed)
			c.Change(s.World, 2*size, size)
			for n, id := range arena.PlayerIDs {
				roles := []string{"gm"}[:n/2%2]
				s.Join(id, roles...)
				s.Join(id, roles...)
			}
			s.Frame()
			due, heard := map[*arena.Client][]any{}, map[*arena.Client][]any{}
			frame := func() {
				s.Frame()
				for _, p := range s.Clients {
					heard[p] = append(heard[p], p.Heard()...)
				}
			}
			for round := range 120 {
				event, sees := arena.Stirred{About: c.Any(), Round: round}, map[*arena.Client]bool{}
				survey := func() {
					for n, p := range s.Clients {
						sees[p] = sees[p] || s.ViewOf(s.Clients[n&^1]).Seen[event.About]
					}
				}
				survey()
				s.Transact(event, func() { c.Change(s.World, c.IntN(4), size) })
				survey()
				for n, p := range s.Clients {
					if sees[p] {
						due[p] = append(due[p], event)
					}
					if n%2 == 1 && c.IntN(4) == 0 {
						wander(p, c.IntN(2) == 0)
					}
				}
				frame()
			}
			for _, p := range s.Clients {
				if p.Viewer == nil || p.Viewer.Paused {
					wander(p, false)
				}
			}
			frame()
			for _, p := range s.Clients {
				if len(due[p]) == 0 || !slices.Equal(heard[p], due[p]) {
					t.Errorf("%s has heard %v, want %v", p.Player.ID, heard[p], due[p])
				}
			}
		})
	}
}

// wander has a player come back or catch up, or else leave or fall behind.
func wander(p *arena.Client, leave bool) {
	switch {
	case p.Viewer == nil:
		p.Connect()
	case p.Viewer.Paused:
		p.Viewer.Paused = false
	case leave:
		p.Viewer = nil
	default:
		p.Viewer.Paused, p.Viewer.Backlog = true, 1<<20
	}
}

func TestEachTransactionOfAFrameHasItsOwnWitnesses(t *testing.T) {
	s := arena.NewSector(t, arena.Restricted)
	ada, secrets := s.Join("ada"), ecs.Of[arena.Secret](s.World)
	spy := s.World.Spawn(arena.Label{})
	s.Frame()
	s.Transact(arena.Stirred{About: spy, Round: 1}, func() { arena.Must(t, secrets.Set(spy, arena.Secret{})) })
	s.Transact(arena.Stirred{About: spy, Round: 2}, func() {})
	s.Transact(arena.Stirred{About: spy, Round: 3}, func() { arena.Must(t, secrets.Remove(spy)) })
	spark := s.World.Spawn(arena.Label{})
	s.Transact(arena.Stirred{About: spark, Round: 4}, func() { arena.Must(t, s.World.Destroy(spark)) })
	s.Transact(arena.Stirred{About: 0, Round: 5}, func() {})
	s.Frame()
	ada.Expect(t, arena.Stirred{About: spy, Round: 1}, arena.Stirred{About: spy, Round: 3}, arena.Stirred{About: spark, Round: 4})
}

func TestAnEntityThatHasJustGoneHasItsLastWitnesses(t *testing.T) {
	for name, rule := range map[string]any{"owner": arena.Private{}, "role": arena.Secret{}, "distance": arena.Fog{}, "predicate": arena.Riddle{Not: "bob"}} {
		t.Run(name, func(t *testing.T) {
			s := arena.NewSector(t, arena.Restricted)
			there, away, bob, bobAway := s.Join("ada", "gm"), s.Join("ada", "gm"), s.Join("bob"), s.Join("bob")
			s.World.Spawn(game.Owner{Player: "ada"}, game.Sight{Range: 5}, transform.At(0, 0, 0))
			holder, part := s.World.Spawn(rule, transform.At(1, 0, 0)), s.World.Spawn(arena.Label{})
			arena.Must(t, s.World.SetParent(part, holder))
			if name == "owner" {
				arena.Must(t, ecs.Of[game.Owner](s.World).Set(holder, game.Owner{Player: "ada"}))
			}
			s.Frame()
			away.Viewer, bobAway.Viewer = nil, nil
			arena.Must(t, s.World.Destroy(holder))
			s.Emit(arena.Stirred{About: part})
			s.Emit(arena.Noted{About: part})
			s.Frame()
			there.Expect(t, arena.Stirred{About: part}, arena.Noted{About: part})
			bob.Expect(t, arena.Noted{})
			s.Frame()
			away.Connect()
			bobAway.Connect()
			s.Frame()
			away.Expect(t, arena.Stirred{About: part}, arena.Noted{About: part})
			bobAway.Expect(t, arena.Noted{})
		})
	}
}

func TestMissedEventsHaveTheEntitiesThatCouldBeSeenThen(t *testing.T) {
	s := arena.NewSector(t, arena.Restricted)
	ada, secrets := s.Join("ada"), ecs.Of[arena.Secret](s.World)
	victim, spy, mole := s.World.Spawn(arena.Label{}), s.World.Spawn(arena.Label{}), s.World.Spawn(arena.Label{}, arena.Secret{})
	s.Frame()
	ada.Viewer = nil
	s.Transact(arena.Noted{About: victim, Text: "dies"}, func() { arena.Must(t, s.World.Destroy(victim)) })
	s.Transact(arena.Noted{About: spy, Text: "hides"}, func() { arena.Must(t, secrets.Set(spy, arena.Secret{})) })
	s.Frame()
	s.Emit(arena.Noted{About: spy, Text: "sneaks"})
	s.Emit(arena.Noted{About: mole, Text: "digs"})
	s.Frame()
	arena.Must(t, secrets.Remove(mole))
	s.World.Spawn(arena.Label{}) // in the victim's slot
	s.Frame()
	ada.Connect()
	s.Frame()
	ada.Expect(t, arena.Noted{About: victim, Text: "dies"}, arena.Noted{About: spy, Text: "hides"}, arena.Noted{Text: "sneaks"}, arena.Noted{Text: "digs"})
}

func TestAForgottenPlayerIsToldOfAGap(t *testing.T) {
	s := arena.NewSector(t, arena.Restricted)
	ada, riddle := s.Join("ada"), s.World.Spawn(arena.Label{}, arena.Riddle{})
	s.Frame()
	ada.Viewer = nil
	for n := range 1100 {
		var visitor replicator.Viewer
		visitor.SetPlayer(game.Player{ID: fmt.Sprint("guest", n)})
		s.Planner.Register(&visitor)
		s.Frame()
	}
	s.Emit(arena.Stirred{About: riddle})
	s.Frame()
	ada.Connect()
	s.Frame()
	if ada.Expect(t); !ada.Frame.Gap {
		t.Error("an event that may have been for the player is missed with no gap")
	}
}

func TestFallingBehindShowsNoChangeThatIsMasked(t *testing.T) {
	catchUp := func(meddle bool) []byte {
		s := arena.NewSector(t, arena.Restricted)
		ada, refs, likes := s.Join("ada"), ecs.Of[arena.Refs](s.World), ecs.RelationOf[arena.Likes](s.World)
		first, second := s.World.Spawn(arena.Label{}, arena.Secret{}), s.World.Spawn(arena.Label{}, arena.Secret{})
		a, b := s.World.Spawn(arena.Refs{One: first}), s.World.Spawn(arena.Refs{})
		arena.Must(t, likes.Set(b, first, arena.Likes{}))
		s.Frame()
		ada.Viewer.Paused = true
		s.Frame()
		if meddle {
			refs.Mut(a).One = second
			arena.Must(t, errors.Join(likes.Set(a, first, arena.Likes{}), likes.Remove(b, first)))
		}
		refs.Mut(b).Round++
		s.Frame()
		ada.Viewer.Paused = false
		s.Agree()
		return ada.Bytes
	}
	if calm, busy := catchUp(false), catchUp(true); calm == nil || !bytes.Equal(calm, busy) {
		t.Errorf("the frame is %x, and %x if hidden entities have been busy", calm, busy)
	}
}

func TestARestrictedEntityThatTheFirstPassHasNotReachedIsNotToldOf(t *testing.T) {
	s := arena.NewSector(t, arena.NoPredicates)
	s.Slice = 64
	for range 500 {
		s.World.Spawn(arena.Label{})
	}
	ada := s.Join("ada")
	ada.Viewer.Backlog = 1 << 10
	s.Frame()
	spy := s.World.Spawn(arena.Label{}, arena.Secret{})
	s.Frame()
	arena.Must(t, s.World.Destroy(spy))
	s.Emit(arena.Stirred{About: spy})
	for !ada.Viewer.IsCurrent() {
		s.Frame()
		ada.Expect(t)
	}
}
