//go:build !js

package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/testkit/natstest"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/store/jetstream"
	"github.com/orrery/orrery/transform"
)

type (
	Rambler struct{ Name string }
	Hat     struct{}
	// Leap puts the avatar somewhere, or in the cave.
	Leap struct {
		X    float64
		Cave bool
		// With, if it is set, must be a hat.
		With ecs.Entity
	}
	Leapt struct {
		Who ecs.Entity
		Leap
	}
	// Label is the client's own.
	Label struct{ Text string }
)

func (Leapt) Audience() game.Audience { return game.ServerOnly() }

func meadow(t *testing.T) *game.Game {
	p := game.NewPlugin("meadow", "1.0.0")
	game.Grid(p, "land", game.Cells(8, 1, 100), game.Margin(10))
	game.Configure[transform.Local](p, game.Replicated())
	game.DefineComponent[Rambler](p, "Rambler", game.Replicated())
	game.DefineComponent[Hat](p, "Hat", game.Replicated())
	game.Restrict[Rambler](p, game.Nearby())
	game.Roam[Rambler](p)
	game.DefineCommand[Leap](p, "Leap")
	game.DefineEvent[Leapt](p, "Leapt")
	game.Avatar(p, "land-0-0", func(r *game.Reaction, player string) (ecs.Entity, error) {
		hero := r.Spawn(Rambler{player}, transform.At(90, 50, 0), game.Sight{Range: 30})
		game.Reparent(r, r.Spawn(Hat{}), hero, transform.KeepLocal)
		return hero, nil
	}, game.Writes[Rambler](), game.Writes[Hat](), game.Writes[transform.Local](), game.Writes[game.Sight](), game.Reparents(), game.ParkAfter(200*time.Millisecond))
	game.Handle(p, func(c *game.Check, leap Leap) (ecs.Entity, error) {
		hero, _ := game.AvatarOf(c, c.Player().ID)
		if leap.With != 0 && !game.Has[Hat](c, leap.With) {
			return 0, errors.New("that is no hat")
		}
		return hero, nil
	}, func(d *game.Decision, leap Leap, hero ecs.Entity) error {
		d.Emit(Leapt{hero, leap})
		return nil
	})
	game.React(p, "Land", func(r *game.Reaction, e Leapt) error {
		game.Set(r, e.Who, transform.At(e.X, 50, 0))
		if e.Cave {
			r.Handoff(e.Who, "cave")
		}
		return nil
	}, game.Writes[transform.Local]())
	g, err := game.New(p)
	must(t, err)
	return g
}

func TestAViewFollowsTheAvatar(t *testing.T) {
	t.Parallel()
	t.Run("on one host", func(t *testing.T) {
		t.Parallel()
		followTheAvatar(t, host.Config{})
	})
	t.Run("on two hosts", func(t *testing.T) {
		t.Parallel()
		url := natstest.Single(t)
		var configs []host.Config
		for _, name := range []string{"one", "two"} {
			shared, err := jetstream.Open(t.Context(), url)
			must(t, err)
			t.Cleanup(func() { must(t, shared.Close()) })
			configs = append(configs, host.Config{Store: shared, Name: name})
		}
		followTheAvatar(t, configs...)
	})
}

// followTheAvatar has Ada and Bob connect to the hosts in turn.
func followTheAvatar(t *testing.T, configs ...host.Config) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	g := meadow(t)
	var hosts []*host.Host
	var urls []string
	for _, config := range configs {
		config.Game = g
		h, err := host.Start(ctx, config)
		must(t, err)
		t.Cleanup(func() { must(t, h.Close(context.Background())) })
		server := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
		t.Cleanup(server.Close)
		hosts, urls = append(hosts, h), append(urls, server.URL)
	}
	must(t, hosts[0].Add(ctx, "cave", nil))

	var clients []*client.Client
	dial := func(token string) *client.View {
		c, err := client.Dial(ctx, client.Config{URL: urls[len(clients)%len(urls)], Game: g, Token: func(context.Context) (string, error) { return token, nil }})
		must(t, err)
		t.Cleanup(c.Close)
		clients = append(clients, c)
		return c.View()
	}
	await := func(what string, holds func() bool) {
		t.Helper()
		for !holds() {
			select {
			case <-ctx.Done():
				t.Fatalf("it never comes true that %s", what)
			case <-time.After(5 * time.Millisecond):
			}
			for _, c := range clients {
				must(t, c.Update())
			}
		}
	}
	isIn := func(v *client.View, e ecs.Entity, sector string) bool {
		m, there := v.Place(e)
		return m != nil && m.Sector() == sector && m.World().Alive(there)
	}
	leap := func(v *client.View, to Leap, sector string) {
		t.Helper()
		result, err := v.Command(ctx, to)
		must(t, errors.Join(err, result.Err()))
		await("the avatar is in "+sector, func() bool { return isIn(v, v.Avatar(), sector) })
	}
	ramblers := func(v *client.View) int { return countRamblers(v.World()) }

	ada, bob := dial("ada's token is long enough"), dial("bob's token is long enough")
	leap(ada, Leap{X: 91}, "land-0-0") // it waits for the avatar to be made
	await("both see both", func() bool { return ramblers(ada)+ramblers(bob) == 4 && ada.Avatar() != 0 && bob.Avatar() != 0 })
	hero := ada.Avatar()
	children, err := ada.World().Children(hero)
	must(t, err)
	hat := children[0]
	must(t, ecs.Of[Label](ada.World()).Set(hat, Label{"mine"}))
	seenByBob := bob.Find("land-0-0", func() ecs.Entity { _, e := ada.Place(hero); return e }())
	exits := 0
	for _, v := range []*client.View{ada, bob} {
		ecs.Of[Rambler](v.World()).OnRemove(func(ecs.Entity, *Rambler) { exits++ })
	}

	// Bob's sight has made the next cell, and shows him Ada there.
	leap(ada, Leap{X: 110}, "land-1-0")
	await("Bob sees Ada over the border", func() bool { return isIn(bob, seenByBob, "land-1-0") })
	if label, _ := ecs.Of[Label](ada.World()).Get(hat); exits > 0 || ada.Avatar() != hero || label.Text != "mine" || ramblers(ada) != 2 {
		t.Errorf("after a crossing %d have left, the avatar %v is %v, the hat's label is %q, and Ada sees %d", exits, hero, ada.Avatar(), label.Text, ramblers(ada))
	}

	// The view has yet to hear of the first leap when the last two are given. They follow the avatar, in order.
	result, err := ada.Command(ctx, Leap{X: 450})
	must(t, errors.Join(err, result.Err()))
	for result.Status != game.Moved {
		result, err = ada.Command(ctx, Leap{X: 450, With: hat})
		must(t, err)
	}
	late := []*client.Pending{ada.StartCommand(ctx, Leap{X: 460, With: hat}), ada.StartCommand(ctx, Leap{X: 650})}
	await("the avatar is in land-6-0", func() bool { return isIn(ada, hero, "land-6-0") })
	for _, pending := range late {
		result, err := pending.Wait()
		must(t, errors.Join(err, result.Err()))
	}
	await("each is alone", func() bool { return ramblers(ada)+ramblers(bob) == 2 })
	leap(ada, Leap{X: 7, Cave: true}, "cave")
	if ada.Avatar() != hero || !ada.World().Alive(hat) {
		t.Errorf("in the cave the avatar %v is %v, or the hat has another id", hero, ada.Avatar())
	}

	// She leaves until her avatar is parked, and finds it where it was.
	clients[0].Close()
	clients = clients[1:]
	await("the avatar is parked", func() (gone bool) {
		for _, h := range hosts { // one of them has the cave
			_ = h.Peek(ctx, "cave", func(w *ecs.World) error { gone = countRamblers(w) == 0; return nil })
		}
		return gone
	})
	ada = dial("ada's token is long enough")
	await("the avatar is back", func() bool { return isIn(ada, ada.Avatar(), "cave") })
	if pose, _ := ecs.Of[transform.Local](ada.World()).Get(ada.Avatar()); pose.Position != (geom.Vec3{X: 7, Y: 50}) {
		t.Errorf("it is back at %v", pose.Position)
	}
}

func TestAWatchNeitherMakesNorLoadsACell(t *testing.T) {
	t.Parallel()
	ctx, g := t.Context(), meadow(t)
	h, err := host.Start(ctx, host.Config{Game: g})
	must(t, err)
	defer func() { must(t, h.Close(context.Background())) }()
	for _, name := range []string{"land-3-0", "land-4-0"} {
		must(t, h.Do(ctx, name, func(*ecs.World) error { return nil }))
	}
	must(t, h.Unload(ctx, "land-3-0"))
	server := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
	defer server.Close()
	c, err := client.Dial(ctx, client.Config{URL: server.URL, Game: g})
	must(t, err)
	defer c.Close()

	// The gateway takes watches in order.
	c.Watch("land-2-0")
	c.Watch("land-3-0")
	for running := c.Watch("land-4-0"); !running.Live(); {
		<-c.Ready()
		must(t, c.Update())
	}
	for _, s := range h.Sectors() {
		if s.Name == "land-2-0" || s.Name == "land-3-0" && s.State != host.Unloaded {
			t.Errorf("%s is %s", s.Name, s.State)
		}
	}
}

func TestCommandsLoadOnlyAFewCells(t *testing.T) {
	t.Parallel()
	ctx, g := t.Context(), meadow(t)
	h, err := host.Start(ctx, host.Config{Game: g})
	must(t, err)
	defer func() { must(t, h.Close(context.Background())) }()
	server := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
	defer server.Close()
	c, err := client.Dial(ctx, client.Config{URL: server.URL, Game: g})
	must(t, err)
	defer c.Close()
	var names []string
	for column := range 8 {
		names = append(names, fmt.Sprintf("land-%d-0", column))
		must(t, h.Do(ctx, names[column], func(*ecs.World) error { return nil }))
	}
	for _, name := range names[1:] {
		must(t, h.Unload(ctx, name))
	}

	// The gateway takes calls in order, and the last is for the cell that is running.
	var pending []*client.Pending
	for _, name := range slices.Backward(names) {
		pending = append(pending, c.StartCommand(ctx, name, "", Leap{With: 99}))
	}
	for _, p := range slices.Concat(pending[:4], pending[7:]) {
		_, err := p.Wait()
		must(t, err)
	}
	for _, s := range h.Sectors() {
		if s.Name == "land-1-0" && s.State != host.Unloaded {
			t.Errorf("the seventh cell is %s", s.State)
		}
	}
}

func countRamblers(w *ecs.World) (count int) {
	for _, e := range (*core.World)(w).Entities() {
		if ecs.Of[Rambler](w).Has(e) {
			count++
		}
	}
	return count
}
