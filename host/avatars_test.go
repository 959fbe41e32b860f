package host_test

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/home"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/store"
)

type (
	Pilgrim struct{ Alms int }
	// Donate has Alms sent to a player's avatar.
	Donate struct{ To string }
	Alms   Donate
	Almsed Donate
)

func (Alms) Audience() game.Audience   { return game.ServerOnly() }
func (Almsed) Audience() game.Audience { return game.ServerOnly() }

const (
	shrine      = "shrine"
	pilgrimStay = 400 * time.Millisecond
)

func pilgrimage(t testing.TB, extras ...func(*game.Plugin)) *game.Game {
	p := game.NewPlugin("pilgrimage", "1.0.0")
	game.DefineTrait[Pilgrim](p, "Pilgrim")
	game.DefineCommand[Donate](p, "Donate")
	game.DefineEvent[Alms](p, "Alms")
	game.DefineEvent[Almsed](p, "Almsed")
	game.Avatar(p, town, func(r *game.Reaction, _ string) (ecs.Entity, error) { return r.Spawn(Pilgrim{}), nil },
		game.ParkAfter(pilgrimStay), game.KeyPrefix("pilgrim/"), game.Writes[Pilgrim]())
	game.Handle(p, unchecked[Donate], func(d *game.Decision, c Donate, _ struct{}) error {
		d.Emit(Almsed(c))
		return nil
	})
	game.React(p, "send", func(r *game.Reaction, e Almsed) error {
		r.SendTo("pilgrim/"+e.To, Alms(e))
		return nil
	})
	game.React(p, "take", func(r *game.Reaction, _ Alms) error {
		pilgrim, _ := game.Get[Pilgrim](r, r.Addressee())
		game.Set(r, r.Addressee(), Pilgrim{pilgrim.Alms + 1})
		return nil
	}, game.Writes[Pilgrim]())
	for _, extra := range extras {
		extra(p)
	}
	return gameOf(t, p)
}

func (s *site) attend(player string) (leave func()) {
	s.t.Helper()
	leave, err := s.Attend(player)
	succeed(s.t, err)
	return leave
}

func (s *site) pilgrimAt(player string) string {
	at, _ := s.Locate("pilgrim/" + player)
	return at.Sector
}

func (s *site) almsOf(player string) (alms int) {
	s.t.Helper()
	s.do(s.pilgrimAt(player), func(w *ecs.World) error {
		e, _ := w.Lookup("pilgrim/" + player)
		pilgrim, _ := ecs.Of[Pilgrim](w).Get(e)
		alms = pilgrim.Alms
		return nil
	})
	return alms
}

func (s *site) walkToShrine(player string) {
	s.t.Helper()
	succeed(s.t, s.Add(s.t.Context(), shrine, nil))
	s.look(func(w *ecs.World) {
		e, _ := w.Lookup("pilgrim/" + player)
		game.SectorOf(w).Handoff(e, shrine)
	})
}

func parkedPlayers(t testing.TB, from store.Reader) (players []string) {
	t.Helper()
	succeed(t, history.EachParked(t.Context(), from, func(a history.ParkedAvatar) { players = append(players, a.Player) }))
	return players
}

// parkedAda returns a live host on which Ada's avatar has been parked from the shrine, and has one message waiting.
func parkedAda(t *testing.T, config host.Config) *site {
	config.Game = pilgrimage(t)
	s := openTown(t, config)
	leave := s.attend("ada")
	pass(time.Second)
	s.walkToShrine("ada")
	pass(time.Second)
	leave()
	pass(2 * time.Second)
	s.give("bob", 1, Donate{"ada"}, game.Applied)
	pass(time.Second)
	same(t, "where the parked avatar is", s.pilgrimAt("ada"), "")
	same(t, "who is parked", parkedPlayers(t, s.config.Store), []string{"ada"})
	return s
}

func (s *site) expectAdaBack() {
	s.t.Helper()
	s.attend("ada")
	pass(time.Second)
	same(s.t, "where she returns", s.pilgrimAt("ada"), shrine)
	same(s.t, "her alms", s.almsOf("ada"), 1)
	same(s.t, "how many are parked", len(parkedPlayers(s.t, s.config.Store)), 0)
}

func TestAvatars(t *testing.T) {
	t.Parallel()
	bubble(t, "one stays through a short break, and for either of two tabs", func(t *testing.T) {
		var heard diary[game.Event]
		s := openTown(t, host.Config{Game: pilgrimage(t), OnEvent: func(e host.Event) { heard.add(e.Payload) }})
		first, second := s.attend("ada"), s.attend("ada")
		pass(time.Second)
		first()
		first()
		pass(10 * time.Second)
		second()
		pass(pilgrimStay - time.Millisecond)
		s.attend("ada")
		pass(10 * time.Second)
		same(t, "the events, of which one has made her", len(heard.take()), 1)
		same(t, "her sector", s.pilgrimAt("ada"), town)
	})
	bubble(t, "a parked one returns where it was with its mail, also after a crash", func(t *testing.T) {
		s := parkedAda(t, host.Config{}).crashed()
		s.expectAdaBack()
		_, err := host.Replay(t.Context(), s.config.Game, s.config.Store, shrine)
		succeed(t, err)
	})
	bubble(t, "a copy of the game has it", func(t *testing.T) {
		s, to := parkedAda(t, host.Config{}), store.NewMemory()
		succeed(t, s.Close(t.Context()), host.Copy(t.Context(), s.config.Store, to))
		startHost(t, host.Config{Game: s.config.Game, Store: to}).expectAdaBack()
	})
	bubble(t, "it outlives its home's history", func(t *testing.T) {
		s := parkedAda(t, host.Config{KeepEvents: time.Minute})
		pass(time.Hour)
		s.restarted().expectAdaBack()
	})
	bubble(t, "one in an unloaded sector is parked after a restart", func(t *testing.T) {
		s := openTown(t, host.Config{Game: pilgrimage(t)})
		s.attend("ada")
		pass(time.Second)
		succeed(t, s.Unload(t.Context(), town))
		s = s.restarted()
		pass(3 * time.Second)
		same(t, "who is parked", parkedPlayers(t, s.config.Store), []string{"ada"})
	})
	bubble(t, "one is parked although the store refuses blobs for a time", func(t *testing.T) {
		data := newFaulty()
		s := openTown(t, host.Config{Game: pilgrimage(t), Store: data})
		leave := s.attend("ada")
		pass(time.Second)
		data.refuse("PutCheckpoint")
		leave()
		pass(5 * time.Second)
		data.mend()
		pass(time.Minute)
		ids, err := data.Checkpoints(t.Context(), rules.HomeOf("ada"))
		succeed(t, err)
		same(t, "a blob is stored", slices.ContainsFunc(ids, home.IsBlob), true)
		same(t, "who is parked", parkedPlayers(t, data), []string{"ada"})
	})
	bubble(t, "a missing blob is reported, and makes no second avatar", func(t *testing.T) {
		s := parkedAda(t, host.Config{})
		ids, err := s.config.Store.Checkpoints(t.Context(), rules.HomeOf("ada"))
		succeed(t, err, s.config.Store.DeleteCheckpoint(t.Context(), rules.HomeOf("ada"), ids[len(ids)-1]))
		failsWith(t, history.EachParked(t.Context(), s.config.Store, func(history.ParkedAvatar) {}), store.ErrNotFound, ids[len(ids)-1])
		s.attend("ada")
		pass(time.Minute)
		same(t, "where she is", s.pilgrimAt("ada"), "")
	})
}

// remodelled is the pilgrimage, with another type for its avatars.
func remodelled[T any](t testing.TB, options ...save.TypeOption) *game.Game {
	p := game.NewPlugin("pilgrimage", "1.1.0")
	game.DefineTrait[T](p, "Pilgrim", game.Stored(options...))
	game.DefineEvent[Alms](p, "Alms")
	game.Avatar(p, town, func(r *game.Reaction, _ string) (ecs.Entity, error) { return r.Spawn(), nil }, game.KeyPrefix("pilgrim/"))
	return gameOf(t, p)
}

func TestAParkedAvatarMigratesAndAStartThatWouldLoseItIsRefused(t *testing.T) {
	t.Parallel()
	type Sandalled struct{ Alms, Sandals int64 }
	type Poor struct{ Sandals int }
	bubble(t, "live", func(t *testing.T) {
		s := openTown(t, host.Config{Game: pilgrimage(t)})
		leave := s.attend("ada")
		pass(time.Second)
		s.give("bob", 1, Donate{"ada"}, game.Applied)
		leave()
		pass(5 * time.Minute)
		succeed(t, s.Close(t.Context()))
		_, err := host.Start(t.Context(), host.Config{Game: remodelled[Poor](t), Store: s.config.Store, Logger: silent})
		failsWith(t, err, save.ErrMismatch, "a parked avatar", "Alms")

		s = startHost(t, host.Config{Game: remodelled[Sandalled](t), Store: s.config.Store})
		s.attend("ada")
		pass(time.Second)
		same(t, "what has returned", valueOf[Sandalled](s, "pilgrim/ada"), Sandalled{Alms: 1})
	})
}

// mentions returns the logs and checkpoints of a store whose bytes, as they are stored, have some text.
func mentions(t testing.TB, from store.Reader, text string) (where []string) {
	logs, err := from.Logs(t.Context())
	succeed(t, err)
	for _, log := range logs {
		for r, err := range from.Read(t.Context(), log, 0) {
			succeed(t, err)
			if bytes.Contains(r.Data, []byte(text)) {
				where = append(where, log)
			}
		}
		ids, err := from.Checkpoints(t.Context(), log)
		succeed(t, err)
		for _, id := range ids {
			data, err := from.Checkpoint(t.Context(), log, id)
			succeed(t, err)
			if bytes.Contains(data, []byte(text)) {
				where = append(where, log+"/"+id)
			}
		}
	}
	return where
}

func TestErasingAPlayerRemovesTheirAvatarAndResults(t *testing.T) {
	t.Parallel()
	const player = "Zebedee-Quux"
	for name, parked := range map[string]bool{"present": false, "parked": true} {
		bubble(t, name, func(t *testing.T) {
			s := openTown(t, host.Config{Game: pilgrimage(t), KeepEvents: time.Minute})
			leave := s.attend(player)
			pass(time.Second)
			s.walkToShrine(player)
			s.give(player, 1, Donate{player}, game.Applied)
			if parked {
				leave()
			}
			pass(3 * time.Second)
			same(t, "the store names them", len(mentions(t, s.config.Store, player)) > 0, true)
			succeed(t, s.ErasePlayer(t.Context(), player))
			if parked {
				s = s.crashed()
			}
			pass(time.Hour)
			same(t, "where their avatar is", s.pilgrimAt(player), "")
			same(t, "how many are parked", len(parkedPlayers(t, s.config.Store)), 0)
			same(t, "what names them", mentions(t, s.config.Store, player), nil)

			s.give(player, 1, Donate{player}, game.Unknown)
			s.attend(player)
			pass(time.Second)
			same(t, "where they start afresh", s.pilgrimAt(player), town)
			same(t, "their alms", s.almsOf(player), 0)
		})
	}
}

func TestAManualHostMakesAndParksAvatars(t *testing.T) {
	t.Parallel()
	s := openTown(t, host.Config{Game: pilgrimage(t), Manual: true, Interval: pilgrimStay})
	leave := s.attend("ada")
	succeed(t, s.Settle(t.Context()))
	same(t, "her sector", s.pilgrimAt("ada"), town)
	leave()
	for range 3 {
		succeed(t, s.Step(t.Context()), s.Settle(t.Context()))
	}
	same(t, "her sector after a break", s.pilgrimAt("ada"), "")

	_, err := s.Attend("")
	failsWith(t, err, host.ErrInvalid, "a player's id")
	failsWith(t, s.ErasePlayer(context.Background(), "\x00"), host.ErrInvalid, "a player's id")
}
