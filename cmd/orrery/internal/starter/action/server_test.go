//go:build !js

package action_test

import (
	"context"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store/sqlite"
	"github.com/orrery/orrery/transform"
	"github.com/orrery/orrery/web"

	"github.com/orrery/orrery/cmd/orrery/internal/starter/action"
	"github.com/orrery/orrery/cmd/orrery/internal/starter/mygame/walkers"
)

const east = "field-1-0"

// A test in package starter runs this route, in the game's main.go.
func ExamplePlugins() {
	ctx, mux := context.Background(), http.NewServeMux()
	g, err := game.New(action.Plugins()...)
	if err != nil {
		log.Fatal(err)
	}
	mux.Handle("GET /orrery/", web.Handler(g, web.PredictorFrom(ctx, action.Plugins)))
}

// build has the lines that docs/realtime.md adds to main.go.
func build(ctx context.Context, h *host.Host) error {
	if err := h.Add(ctx, walkers.Start, action.Build); err != nil {
		return err
	}
	return h.Add(ctx, east, nil)
}

func TestABotCrossesTheBorderAndTheLogReplays(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	g, err := game.New(action.Plugins()...)
	must(t, err)
	data, err := sqlite.Open(ctx, t.TempDir())
	must(t, err)
	defer func() { must(t, data.Close()) }()
	h, err := host.Start(ctx, host.Config{Game: g, Store: data, Interval: time.Second / 60, FrameInterval: time.Second / 20})
	must(t, err)
	must(t, build(ctx, h))
	server := httptest.NewServer(h.Handler(host.HandlerConfig{
		Authenticate: func(*http.Request, string) (game.Player, error) { return ada, nil },
	}))
	defer server.Close()
	c, err := client.Dial(ctx, client.Config{URL: server.URL, Game: g})
	must(t, err)

	c.View()
	me, err := client.Control(c, func() action.Keys { return action.Keys{X: 1, Throw: true} })
	must(t, err)
	shots := 0
	client.OnEffect(me, func(client.Effect[action.Fired]) { shots++ })
	for m, _ := me.Entity(); m == nil || m.Sector() != east; m, _ = me.Entity() {
		select {
		case <-c.Ready():
			must(t, c.Update())
		case <-ctx.Done():
			t.Fatal("the walker has not reached the east")
		}
	}
	pose, _ := client.Predicted[transform.Local](me)
	if pose.Position.X < 10 || shots < 2 {
		t.Errorf("the walker is at %v, after %d shots", pose.Position, shots)
	}
	c.Close()
	must(t, h.Close(ctx))
	for _, sector := range []string{walkers.Start, east} {
		events, err := host.Replay(ctx, g, data, sector)
		if err != nil || events == 0 {
			t.Errorf("the replay of %s has gone through %d events: %v", sector, events, err)
		}
	}
}
