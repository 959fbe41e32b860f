//go:build !js

package client_test

import (
	"context"
	"errors"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
)

type (
	Burrow    struct{}
	Squeak    struct{}
	Burrowing struct{ Who ecs.Entity }
)

func (Burrowing) Audience() game.Audience { return game.ServerOnly() }

func TestAWatchMayComeTooEarlyForAnInstanceAndACommandTooLate(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	p := game.NewPlugin("burrows", "1.0.0")
	game.DefineSectorKind[Burrow](p, "burrow", nil)
	game.DefineComponent[Hat](p, "Hat", game.Replicated())
	game.DefineEvent[Burrowing](p, "Burrowing")
	game.React(p, "Dig", func(r *game.Reaction, e Burrowing) error {
		r.Handoff(e.Who, game.OpenSector(r, Burrow{}))
		return nil
	})
	game.DefineCommand[Squeak](p, "Squeak")
	game.Handle(p, func(*game.Check, Squeak) (int, error) { return 0, nil }, func(*game.Decision, Squeak, int) error { return nil })
	game.Locatable(p, func(game.Player, string) bool { return true })
	g, err := game.New(p)
	must(t, err)
	h, err := host.Start(ctx, host.Config{Game: g, Manual: true})
	must(t, err)
	defer func() { must(t, h.Close(context.Background())) }()
	must(t, h.Add(ctx, "field", nil))
	server := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
	defer server.Close()

	var c *client.Client
	var burrow *client.Mirror
	c, err = client.Dial(ctx, client.Config{URL: server.URL, Game: g, OnHandoff: func(move client.Handoff) {
		if move.Step == client.Departed {
			burrow = c.Watch(move.Other)
		}
	}})
	must(t, err)
	defer c.Close()
	await := func(what string, holds func() bool) {
		t.Helper()
		for !holds() {
			select {
			case <-ctx.Done():
				t.Fatalf("it never comes true that %s", what)
			case <-c.Ready():
				must(t, c.Update())
			}
		}
	}
	var mole ecs.Entity
	must(t, h.Do(ctx, "field", func(w *ecs.World) error {
		mole = w.Spawn(Hat{}, game.Owner{Player: c.Player().ID})
		return w.SetKey(mole, "mole")
	}))
	await("the field is there", c.Watch("field").Live)
	must(t, h.Do(ctx, "field", func(w *ecs.World) error {
		game.SectorOf(w).Emit(Burrowing{mole})
		return nil
	}))
	await("the burrow is refused", func() bool { return burrow != nil && burrow.Err() != nil })
	must(t, h.Settle(ctx))
	await("the burrow is there", burrow.Live)

	must(t, h.Remove(ctx, burrow.Sector(), ""))
	result, err := c.Command(ctx, burrow.Sector(), Squeak{})
	must(t, err)
	if result.Status != game.Rejected {
		t.Errorf("a command to a burrow that has closed gives %v", result)
	}
	result, err = c.CommandFor(ctx, burrow.Sector(), "mole", Squeak{})
	must(t, errors.Join(err, result.Err()))
}
