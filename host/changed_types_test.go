package host_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/schedule"
)

// The second edition of the till has changed every type.
type (
	Account2 struct {
		Payments uint64 `orrery:"was=Count"`
		Rung     uint64
		Level    int
	}
	Drift2 struct{ Metres float64 }
	Paid2  struct {
		Who   string `orrery:"was=Player"`
		Cents uint64 `orrery:"was=N"`
	}
	Rang2 struct{ Who, Label string }
)

func (a *Account2) SetDefaults()      { a.Level = 1 }
func (Paid2) Audience() game.Audience { return game.Everyone() }
func (Rang2) Audience() game.Audience { return game.Everyone() }

// secondEdition counts in migrated the calls of the migration of Drift. without names a part to
// leave out.
func secondEdition(t *testing.T, migrated *int, without string) *game.Game {
	p := game.NewPlugin("till", "2.0.0")
	game.DefineTrait[Account2](p, "Ledger", game.Stored(save.Was("till.Account"), save.RetireFields("Digest")))
	if without == "migration" {
		game.DefineComponent[struct{ X string }](p, "Drift")
	} else {
		game.DefineComponent[Drift2](p, "Drift", game.Stored(save.Migrate(1, func(old Drift) (Drift2, error) {
			*migrated++
			return Drift2{float64(old.X) / 2}, nil
		})))
	}
	if without != "retirement" {
		module("retire", func(_ *schedule.Schedule, w *ecs.World) { save.Retire(w, "till.Note") })(p)
	}
	game.DefineCommand[Pay](p, "Pay")
	game.DefineEvent[Paid2](p, "Paid")
	game.Handle(p, unchecked, func(d *game.Decision, pay Pay, _ struct{}) error { d.Emit(Paid2{d.Player().ID, pay.N}); return nil })
	edit := func(r *game.Reaction, who string, payments, rung uint64) error {
		e, ok := r.Lookup(who)
		if !ok {
			e = r.Spawn(Account2{Level: 1})
			r.SetKey(e, who)
		}
		a, _ := game.Get[Account2](r, e)
		game.Set(r, e, Account2{a.Payments + payments, a.Rung + rung, a.Level})
		return nil
	}
	game.React(p, "Credit", func(r *game.Reaction, e Paid2) error { return edit(r, e.Who, 1, 0) }, game.Writes[Account2](), game.Spawns())
	if without != "timer" {
		game.DefineEvent[Rang2](p, "Tolled", game.Stored(save.Was("till.Rang"),
			save.Migrate(1, func(old Rang) (Rang2, error) { return Rang2{old.Player, "old " + old.Tag}, nil })))
		game.React(p, "Ring", func(r *game.Reaction, e Rang2) error { return edit(r, e.Who, 0, 1) }, game.Writes[Account2](), game.Spawns())
	}
	return gameOf(t, p)
}

func TestRestartWithChangedTypes(t *testing.T) {
	// firstEdition crashes with old types both in a checkpoint and in the records after it.
	firstEdition := func(t *testing.T) host.Config {
		s := openTown(t, host.Config{})
		s.pay("ada", 1, 2)
		s.give("clock", 1, Alarm{After: time.Hour, Tag: "bell"}, game.Applied)
		pass(time.Minute)
		s.look(func(w *ecs.World) { succeed(t, w.SetKey(w.Spawn(Drift{7}, Note{"gone"}), "raft")) })
		s.pay("ada", 3, 3)
		config := host.Config{Store: copyOf(t, s.config.Store), Logger: silent}
		succeed(t, s.Close(t.Context()))
		return config
	}
	bubble(t, "components, events and timers are migrated, once", func(t *testing.T) {
		var migrated int
		config := firstEdition(t)
		config.Game = secondEdition(t, &migrated, "")
		s := startHost(t, config)
		s.pay("ada", 1, 3) // the first edition's replies
		s.give("ada", 4, Pay{N: 4}, game.Applied)
		other := s.crashed()
		succeed(t, s.Close(t.Context()))
		s = other
		pass(time.Hour)
		same(t, "the account", valueOf[Account2](s, "ada"), Account2{4, 0, 1})
		same(t, "the drift", valueOf[Drift2](s, "raft"), Drift2{3.5})
		same(t, "the migrations", migrated, 2)

		var events []game.Event
		failsWith(t, s.Follow(t.Context(), town, "feed", func(e host.Event) error {
			if events = append(events, e.Payload); e.Number == 5 {
				return errBroken
			}
			return nil
		}), errBroken)
		same(t, "the events", events, []game.Event{Paid2{"ada", 1}, Paid2{"ada", 2}, Paid2{"ada", 3}, Paid2{"ada", 4}, Rang2{"clock", "old bell"}})
		succeed(t, s.Close(t.Context()))
		verified(t, s.config.Store)
		n, err := host.Replay(t.Context(), config.Game, s.config.Store, town)
		succeed(t, err)
		same(t, "the replayed events", n, 5)

		_, err = host.Start(t.Context(), host.Config{Game: till(t), Store: s.config.Store})
		failsWith(t, err, nil, town)
	})
	for without, c := range map[string]struct {
		cause error
		name  string
	}{"migration": {save.ErrMismatch, "till.Drift"}, "retirement": {ecs.ErrUnknown, "till.Note"}, "timer": {game.ErrUndeclared, "till.Rang"}} {
		bubble(t, "with no "+without+" the start fails, and changes nothing", func(t *testing.T) {
			config := firstEdition(t)
			config.Game = secondEdition(t, new(int), without)
			before, checkpoints := verified(t, config.Store).Hash, checkpointsIn(t, config.Store)
			_, err := host.Start(t.Context(), config)
			failsWith(t, err, c.cause, town, c.name)
			same(t, "the log", verified(t, config.Store).Hash, before)
			same(t, "the checkpoints", checkpointsIn(t, config.Store), checkpoints)
			config.Game = nil
			startHost(t, config).pay("ada", 1, 4)
		})
	}
	bubble(t, "a type that has become transient is dropped", func(t *testing.T) {
		define := func(options ...game.Option) *game.Game {
			return till(t, func(p *game.Plugin) { game.DefineComponent[Glow](p, "Glow", options...) })
		}
		s := openTown(t, host.Config{Game: define()})
		s.look(func(w *ecs.World) { succeed(t, w.SetKey(w.Spawn(Glow{1}, Note{"kept"}), "lamp")) })
		s.config.Game = define(game.Transient())
		s = s.crashed()
		same(t, "the lamp", []any{valueOf[Glow](s, "lamp"), valueOf[Note](s, "lamp")}, []any{Glow{}, Note{"kept"}})
	})
}
