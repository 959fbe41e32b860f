// Package harness has what the benchmark, the load run and the soak run share: a host on a temporary data
// folder, a bare WebSocket player, and a few measuring aids. What returns no error fails through package must.
package harness

import (
	"context"
	"log/slog"
	"net/http"
	"os"

	"github.com/orrery/orrery/bench/internal/datafolder"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

// WithHost is [datafolder.With] with a host on the store. It has the default settings, and logs only warnings and errors.
func WithHost(g *game.Game, use func(h *host.Host, folder string)) {
	datafolder.With(func(data store.Store, folder string) {
		warnings := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
		h := must.Get(host.Start(context.Background(), host.Config{Game: g, Store: data, Logger: warnings}))
		defer must.Close(func() error { return h.Close(context.Background()) })
		use(h, folder)
	})
}

// TrustToken is an authenticator that takes the token for the player's id.
func TrustToken(_ *http.Request, token string) (game.Player, error) {
	return game.Player{ID: token}, nil
}
