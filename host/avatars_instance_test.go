//go:build !js

package host_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
)

type (
	// Crypt is a kind of sector, which stays open until it is closed.
	Crypt struct{}
	// Vigil is a timer of a pilgrim's, which gives them 100 alms.
	Vigil struct{ Pilgrim ecs.Entity }
	// Descent opens a crypt for a pilgrim, and Collapse closes it.
	Descent  Vigil
	Collapse struct{}
)

func (Vigil) Audience() game.Audience    { return game.ServerOnly() }
func (Descent) Audience() game.Audience  { return game.ServerOnly() }
func (Collapse) Audience() game.Audience { return game.ServerOnly() }

func withCrypts(p *game.Plugin) {
	game.DefineSectorKind[Crypt](p, "crypt", nil)
	game.DefineEvent[Vigil](p, "Vigil")
	game.DefineEvent[Descent](p, "Descent")
	game.DefineEvent[Collapse](p, "Collapse")
	game.React(p, "descend", func(r *game.Reaction, e Descent) error {
		r.Handoff(e.Pilgrim, game.OpenSector(r, Crypt{}))
		return nil
	})
	game.React(p, "collapse", func(r *game.Reaction, _ Collapse) error {
		game.CloseSector(r)
		return nil
	})
	game.React(p, "watch", func(r *game.Reaction, e Vigil) error {
		pilgrim, _ := game.Get[Pilgrim](r, e.Pilgrim)
		game.Set(r, e.Pilgrim, Pilgrim{pilgrim.Alms + 100})
		return nil
	}, game.Writes[Pilgrim]())
}

// enterCrypt has a player come, walk to the shrine, and go from there into a new crypt with a timer.
func (s *site) enterCrypt(player string, vigil time.Duration) (crypt string, leave func()) {
	s.t.Helper()
	leave = s.attend(player)
	pass(time.Second)
	s.walkToShrine(player)
	pass(time.Second)
	s.do(shrine, func(w *ecs.World) error {
		here := game.SectorOf(w)
		e, _ := w.Lookup("pilgrim/" + player)
		here.EmitAt(here.Now().Add(vigil), Vigil{e})
		here.Emit(Descent{e})
		return nil
	})
	pass(time.Second)
	crypt = s.pilgrimAt(player)
	same(s.t, "the avatar is in a crypt", strings.Contains(crypt, "crypt~"), true)
	return crypt, leave
}

func TestAvatarsInInstances(t *testing.T) {
	t.Parallel()
	bubble(t, "one that was parked from an instance which has closed comes out of that", func(t *testing.T) {
		var heard diary[game.Event]
		s := openTown(t, host.Config{Game: pilgrimage(t, withCrypts), OnEvent: func(e host.Event) { heard.add(e.Payload) }})
		crypt, leave := s.enterCrypt("ada", time.Hour)
		leave()
		pass(3 * time.Second)
		s.give("bob", 1, Donate{"ada"}, game.Applied)
		succeed(t, s.Remove(t.Context(), crypt, ""))
		pass(time.Second)
		heard.take()
		s.expectAdaBack()
		same(t, "where she is from", eventsOfType[game.Arrived](heard.take())[0].From, crypt)
	})
	bubble(t, "one whose sector is removed starts again with all that it has", func(t *testing.T) {
		s := openTown(t, host.Config{Game: pilgrimage(t, withCrypts)})
		crypt, _ := s.enterCrypt("ada", time.Minute)
		succeed(t, s.Remove(t.Context(), crypt, ""), s.Remove(t.Context(), shrine, ""))
		s.give("bob", 1, Donate{"ada"}, game.Applied)
		pass(2 * time.Minute)
		same(t, "where she is", s.pilgrimAt("ada"), town)
		same(t, "her alms", s.almsOf("ada"), 101)
	})
	for name, parked := range map[string]bool{"present": false, "parked": true} {
		bubble(t, "nothing names an erased player who was "+name+" in one, with a timer", func(t *testing.T) {
			const player = "Zebedee-Quux"
			s := openTown(t, host.Config{Game: pilgrimage(t, withCrypts), KeepEvents: time.Minute})
			_, leave := s.enterCrypt(player, 24*time.Hour)
			if parked {
				leave()
			}
			pass(3 * time.Second)
			succeed(t, s.ErasePlayer(t.Context(), player))
			pass(time.Hour)
			same(t, "what names them", mentions(t, s.config.Store, player), nil)
		})
	}
	for seed := range uint64(*caveSeeds) {
		bubble(t, fmt.Sprint("mail and parking race a closing, seed ", seed), func(t *testing.T) { raceAClosing(t, seed) })
	}
}

func raceAClosing(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 21))
	s := openTown(t, host.Config{Game: pilgrimage(t, withCrypts)})
	crypt, leave := s.enterCrypt("ada", 2*time.Second)
	const gifts = 12
	leaves, closes, crashes := random.IntN(gifts), random.IntN(gifts), random.IntN(gifts)
	for n := range gifts {
		s.give("bob", uint64(n+1), Donate{"ada"}, game.Applied)
		if n == leaves {
			leave()
		}
		if n == closes {
			s.do(crypt, func(w *ecs.World) error { game.SectorOf(w).Emit(Collapse{}); return nil })
		}
		if n == crashes {
			s = s.crashed()
		}
		pass(time.Duration(random.IntN(3)) * pilgrimStay / 2)
	}
	s.attend("ada")
	pass(30 * time.Second)
	same(t, "her alms", s.almsOf("ada"), 100+gifts)
	same(t, "the crypt is left", slices.ContainsFunc(s.Sectors(), func(s host.SectorStatus) bool { return s.Name == crypt }), false)
	same(t, "how many are parked", len(parkedPlayers(t, s.config.Store)), 0)
}
