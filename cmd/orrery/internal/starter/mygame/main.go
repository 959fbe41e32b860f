// This program serves the game and its page until it is interrupted.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store/sqlite"
	"github.com/orrery/orrery/web"

	"github.com/orrery/orrery/cmd/orrery/internal/starter/mygame/walkers"
)

//go:embed page
var embedded embed.FS

func main() {
	folder := flag.String("data", "data", "the `folder` that keeps the world")
	address := flag.String("listen", "127.0.0.1:8080", "the `address` to serve on; port 0 is any free one")
	flag.Parse()
	if err := run(*folder, *address); err != nil {
		fmt.Fprintln(os.Stderr, "mygame:", err)
		os.Exit(1)
	}
}

// run stops things in the reverse of the order that it starts them: the server, the host, the store.
func run(folder, address string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process

	g, err := game.New(walkers.Plugin())
	if err != nil {
		return err
	}
	data, err := sqlite.Open(ctx, folder)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, data.Close()) }()

	h, err := host.Start(ctx, host.Config{Game: g, Store: data})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close(context.WithoutCancel(ctx))) }()

	page, err := fs.Sub(embedded, "page")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /", uncached(http.FileServerFS(page)))
	mux.Handle("GET /orrery/", web.Handler(g))
	mux.Handle("GET /ws", h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
	mux.Handle("GET /readyz", readiness(h))
	return serve(ctx, address, mux)
}

// readiness tells a load balancer or a monitor whether every sector can take players.
func readiness(h *host.Host) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, s := range h.Sectors() {
			fault := fmt.Sprintf("sector %s is %s", s.Name, s.State)
			switch s.State {
			case host.Stuck:
				http.Error(w, fault+" in "+s.StuckIn, http.StatusServiceUnavailable)
				return
			case host.Stalled, host.Reloading, host.Stopped:
				http.Error(w, fault, http.StatusServiceUnavailable)
				return
			}
		}
		fmt.Fprintln(w, "ready")
	}
}

// uncached makes a reload fetch the page that this build has.
func uncached(files http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-cache")
		files.ServeHTTP(w, r)
	})
}

// serve answers requests until ctx ends. The players' connections last until the host is closed.
func serve(ctx context.Context, address string, routes http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; give another address with --listen", err)
	}
	fmt.Printf("The game is at http://%s/\n", listener.Addr())
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 32 << 10}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Close()
	}
}
