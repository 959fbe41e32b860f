// Arena serves a small action game until it is interrupted. What clients predict is in shared/, the server's rules are
// in server/, and the source of the page is in web/pages/arena.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/orrery/orrery/examples/arena/bot"
	"github.com/orrery/orrery/examples/arena/server"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store/sqlite"
	"github.com/orrery/orrery/web"
)

//go:generate go run ./internal/pagetypes ../../web/pages/arena/game.ts

// frameInterval has players sent a frame for every third tick.
const frameInterval = 3 * shared.Tick

func main() {
	folder := flag.String("data", "arena-data", "the `folder` that keeps the world")
	address := flag.String("listen", "127.0.0.1:8080", "the `address` to serve on; port 0 is any free one")
	bots := flag.Uint("bots", 3, "the `number` of bots")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process
	// The module is compiled in the background. Until it has loaded, the page plays without prediction.
	predictor := web.PredictorFrom(ctx, shared.Plugin)
	if err := run(ctx, *folder, *address, *bots, os.Stdout, predictor); err != nil {
		fmt.Fprintln(os.Stderr, "arena:", err)
		os.Exit(1)
	}
}

// run stops things in the reverse of the order that it starts them: the bots, the server, the host, the store.
func run(ctx context.Context, folder, address string, bots uint, out io.Writer, options ...web.Option) (err error) {
	g, err := server.Game(shared.Plugin(), server.SeedCell)
	if err != nil {
		return err
	}
	data, err := sqlite.Open(ctx, folder)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, data.Close()) }()
	// The bots' tokens come from a stored secret, so they get their heroes back after a restart.
	secret, err := host.StoreOnce(ctx, data, "bots", []byte(rand.Text()))
	if err != nil {
		return err
	}

	h, err := host.Start(ctx, host.Config{Game: g, Store: data, Interval: shared.Tick, FrameInterval: frameInterval})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close(context.WithoutCancel(ctx))) }()

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; give another address with -listen", err)
	}
	site := &http.Server{Handler: routes(g, h, options...), ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 32 << 10}
	defer func() { err = errors.Join(err, site.Close()) }()
	failed := make(chan error, 1)
	go func() { failed <- site.Serve(listener) }()
	fmt.Fprintf(out, "The arena is at http://%s/\n", listener.Addr())

	stopBots := startBots(ctx, bots, "ws://"+listener.Addr().String()+"/ws", string(secret))
	defer stopBots()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

// startBots returns a function that stops the bots and waits for them.
func startBots(ctx context.Context, count uint, url, secret string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var playing sync.WaitGroup
	for number := range count {
		playing.Go(func() {
			if err := bot.Play(ctx, url, fmt.Sprint(secret, number)); err != nil && ctx.Err() == nil {
				slog.Error("a bot has stopped", "error", err)
			}
		})
	}
	return func() {
		cancel()
		playing.Wait()
	}
}
