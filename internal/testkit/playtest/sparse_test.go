//go:build !js

package playtest_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

type (
	Unit struct{ Name string }
	// The tags are all sparse.
	Stunned struct{} // a trait
	Marked  struct{}
	Cloaked struct{} // hides its entity
	Warm    struct{} // checkpointed

	Order   struct{ Verb, Key string }
	Ordered Order
)

func (Ordered) Audience() game.Audience { return game.ServerOnly() }

func units(t *testing.T) *game.Game {
	p, sparse := game.NewPlugin("units", "1.0.0"), game.Registered(ecs.Sparse())
	game.DefineComponent[Unit](p, "Unit", game.Replicated())
	game.DefineTrait[Stunned](p, "Stunned", sparse, game.Replicated())
	game.DefineComponent[Marked](p, "Marked", sparse, game.Replicated())
	game.DefineComponent[Cloaked](p, "Cloaked", sparse)
	game.DefineComponent[Warm](p, "Warm", sparse, game.Checkpointed())
	game.Restrict[Cloaked](p, game.WithRole("spy"))
	game.DefineCommand[Order](p, "Order")
	game.DefineEvent[Ordered](p, "Ordered")
	game.Handle(p, func(*game.Check, Order) (none struct{}, err error) { return none, nil },
		func(d *game.Decision, o Order, _ struct{}) error {
			d.Emit(Ordered(o))
			return nil
		})
	game.React(p, "Obey", func(r *game.Reaction, o Ordered) error {
		e, _ := r.Lookup(o.Key)
		switch {
		case o.Verb == "leave":
			r.Handoff(e, "yard")
		case game.Has[Stunned](r, e):
			game.Remove[Stunned](r, e)
		default:
			game.Set(r, e, Stunned{})
		}
		return nil
	}, game.Writes[Stunned]())
	return must(game.New(p))(t)
}

// roster lists the units by name, each with the first letters of its tags.
func roster(w *ecs.World) string {
	var lines []string
	for e := range ecs.NewQuery(w, ecs.With[Unit]()).All() {
		unit, _ := ecs.Of[Unit](w).Get(e)
		lines = append(lines, unit.Name+letter[Stunned](w, e, "S")+letter[Marked](w, e, "M")+letter[Cloaked](w, e, "C")+letter[Warm](w, e, "W"))
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

func letter[T any](w *ecs.World, e ecs.Entity, text string) string {
	if ecs.Of[T](w).Has(e) {
		return text
	}
	return ""
}

func TestSparseTagsAndBatchesAreLoggedHandedOffAndReplicated(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	start := func(data store.Store) *host.Host {
		return must(host.Start(ctx, host.Config{Game: units(t), Store: data, Manual: true, Logger: slog.New(slog.DiscardHandler)}))(t)
	}
	expect := func(h *host.Host, what, want string) {
		t.Helper()
		var got []string
		for _, sector := range []string{"hall", "yard"} {
			ok(t, h.Peek(ctx, sector, func(w *ecs.World) error {
				got = append(got, roster(w))
				return nil
			}))
		}
		if fmt.Sprint(got[0], " | ", got[1]) != want {
			t.Fatalf("%s has %q, want %q", what, got, want)
		}
	}
	data := must(sqlite.Open(ctx, t.TempDir()))(t)
	defer func() { ok(t, data.Close()) }()
	h := start(data)
	ok(t, errors.Join(h.Add(ctx, "hall", nil), h.Add(ctx, "yard", nil)))
	web := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
	defer web.Close()
	c := must(client.Dial(ctx, client.Config{URL: web.URL, Game: units(t)}))(t)
	defer c.Close()
	hall, yard := c.Watch("hall"), c.Watch("yard")

	// settled checks the host, the mirrors, and a second host that has only the log so far.
	settled := func(state, seen string) {
		t.Helper()
		ok(t, errors.Join(h.Step(ctx), h.Settle(ctx)))
		expect(h, "the host", state)
		mirrored := func() string { return roster(hall.World()) + " | " + roster(yard.World()) }
		for !hall.Live() || !yard.Live() || mirrored() != seen {
			select {
			case <-c.Ready():
				ok(t, c.Update())
			case <-ctx.Done():
				t.Fatalf("the mirrors have %q, want %q", mirrored(), seen)
			}
		}
		// This comes last, as a watch that starts writes a record, and a store that changes cannot be copied.
		crashed := store.NewMemory()
		ok(t, host.Copy(ctx, data, crashed))
		recovered := start(crashed)
		expect(recovered, "the recovered host", state)
		ok(t, recovered.Close(ctx))
	}
	change := func(f func(w *ecs.World) error) { ok(t, h.Do(ctx, "hall", f)) }
	order := func(verb, key string) { ok(t, must(c.Command(ctx, "hall", Order{verb, key}))(t).Err()) }
	settled(" | ", " | ")

	e := make([]ecs.Entity, 5)
	change(func(w *ecs.World) error {
		return errors.Join(w.SpawnBatch(e[:3], []Unit{{"a"}, {"b"}, {"c"}}, []Marked{}), w.SpawnBatch(e[3:], []Unit{{"d"}, {"e"}}, []Cloaked{}),
			w.SetKey(e[0], "a"), w.SetKey(e[1], "b"), w.SetParent(e[2], e[0]), w.SetParent(e[3], e[0]))
	})
	settled("aM bM cM dC eC | ", "aM bM cM | ")

	order("stun", "a")
	order("stun", "b")
	settled("aSM bSM cM dC eC | ", "aSM bSM cM | ")

	order("stun", "b")
	change(func(w *ecs.World) error {
		cloaked := ecs.NewQuery(w, ecs.With[Cloaked]())
		return errors.Join(ecs.RemoveAll[Marked](ecs.NewQuery(w, ecs.Without[Stunned]())), ecs.SetAll(cloaked, Marked{}), ecs.RemoveAll[Cloaked](cloaked))
	})
	settled("aSM b c dM eM | ", "aSM b c dM eM | ")

	change(func(w *ecs.World) error {
		return ecs.SetAll(ecs.NewQuery(w, ecs.With[Unit](), ecs.Without[Marked]()), Cloaked{})
	})
	settled("aSM bC cC dM eM | ", "aSM dM eM | ")

	order("leave", "a")
	settled("bC eM | aSM cC dM", "eM | aSM dM")

	change(func(w *ecs.World) error {
		return errors.Join(ecs.DestroyAll(ecs.NewQuery(w, ecs.With[Marked]())), w.SpawnBatch(e[:2], []Unit{{"x"}}))
	})
	settled("bC x x | aSM cC dM", "x x | aSM dM")

	change(func(w *ecs.World) error {
		return ecs.SetAll(ecs.NewQuery(w, ecs.With[Unit](), ecs.Without[Cloaked]()), Unit{"y"})
	})
	settled("bC y y | aSM cC dM", "y y | aSM dM")

	change(func(w *ecs.World) error { return ecs.SetAll(ecs.NewQuery(w, ecs.With[Cloaked]()), Warm{}) })
	c.Close()
	ok(t, h.Close(ctx))
	h = start(data)
	expect(h, "the host that starts from its checkpoints", "bCW y y | aSM cC dM")
	ok(t, h.Close(ctx))
}
