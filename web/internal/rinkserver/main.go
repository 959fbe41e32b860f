// Command rinkserver hosts the game of package rink on a free loopback port, prints its address, and stops when its
// standard input ends. Its argument is the file of a predictor to serve; without one it builds that.
//
// Each line of its input is some calls for a native predictor, in hex, and it prints a line with their replies.
package main

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
	"github.com/orrery/orrery/web"
	"github.com/orrery/orrery/web/internal/bridge"
	"github.com/orrery/orrery/web/internal/rink"
)

func main() {
	if err := serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context) error {
	predictor, err := predictorOption(ctx)
	if err != nil {
		return err
	}
	p := rink.Plugin()
	game.Load(p, borders())
	g, err := game.New(p)
	if err != nil {
		return err
	}
	h, err := host.Start(ctx, host.Config{Game: g, Interval: time.Second / 60, FrameInterval: time.Second / 20})
	if err != nil {
		return err
	}
	err = errors.Join(h.Add(ctx, "west", func(*ecs.World) error { return nil }), h.Add(ctx, "east", seed))
	if err == nil {
		byName := func(_ *http.Request, token string) (game.Player, error) { return game.Player{ID: token}, nil }
		mux := http.NewServeMux()
		mux.Handle("/", h.Handler(host.HandlerConfig{Authenticate: byName}))
		mux.Handle("GET /orrery/", web.Handler(g, predictor))
		server := httptest.NewServer(mux)
		defer server.Close()
		fmt.Println(server.URL)
		err = answerCalls(bridge.New(rules.Open(g)))
	}
	return errors.Join(err, h.Close(ctx))
}

func predictorOption(ctx context.Context) (web.Option, error) {
	if len(os.Args) == 1 {
		return web.PredictorFrom(ctx, rink.Plugin), nil
	}
	module, err := os.ReadFile(os.Args[1])
	if err != nil {
		return web.Option{}, err
	}
	return web.Predictor(module), nil
}

// seed puts Bob's skater in a field of posts, and Ada's near the border, far from any.
func seed(w *ecs.World) error {
	for x := range 8 {
		for y := range 8 {
			w.Spawn(rink.Post{}, spatial.Sphere{Radius: 0.4}, transform.At(float64(x)*4/3-5, float64(y)*9/7-5, 0))
		}
	}
	w.Spawn(game.Controller{Player: "bob"}, rink.Skater{}, transform.At(0, 0, 0))
	ada := w.Spawn(game.Controller{Player: "ada"}, rink.Skater{}, transform.At(border+8, 0, 0))
	hat := w.Spawn(rink.Hat{}, transform.At(0, 0, 2))
	return errors.Join(w.SetParent(hat, ada), transform.Of(w).Attach(hat, ada, transform.KeepLocal))
}

func answerCalls(native *bridge.Bridge) error {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		var replies []string
		for text := range strings.FieldsSeq(lines.Text()) {
			call, err := hex.DecodeString(text)
			if err != nil {
				return err
			}
			replies = append(replies, hex.EncodeToString(native.Call(call)))
		}
		fmt.Println(strings.Join(replies, " "))
	}
	return lines.Err()
}
