// Package logged has the rows that count the bytes which a host appends to its logs.
package logged

import (
	"context"
	"log/slog"

	"github.com/orrery/orrery/bench/internal/meter"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
)

// meteredHost is a manual host on a meter.
type meteredHost struct {
	*host.Host
	game  *game.Game
	meter *meter.Store
}

func startHost(p *game.Plugin) *meteredHost {
	h := &meteredHost{game: must.Get(game.New(p)), meter: meter.New()}
	h.start()
	return h
}

func (h *meteredHost) start() {
	config := host.Config{Game: h.game, Store: h.meter, Manual: true, RandomSeed: 1, Logger: slog.New(slog.DiscardHandler)}
	h.Host = must.Get(host.Start(context.Background(), config))
}

func (h *meteredHost) close() error { return h.Close(context.Background()) }

func (h *meteredHost) step() { must.Do(h.Step(context.Background())) }

// do returns once all that has happened in the sector is in its log.
func (h *meteredHost) do(sector string, f func(*ecs.World)) {
	must.Do(h.Do(context.Background(), sector, func(w *ecs.World) error {
		f(w)
		return nil
	}))
}
