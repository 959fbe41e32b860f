// Package logged has the rows that count the bytes which a host appends to its logs.
package logged

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

// meter is a store that counts the bytes of its records.
type meter struct {
	store.Store
	logged atomic.Int64
}

func (m *meter) Append(ctx context.Context, log string, sequence uint64, data []byte) error {
	m.logged.Add(int64(len(data)))
	return m.Store.Append(ctx, log, sequence, data)
}

// meteredHost is a manual host on a meter.
type meteredHost struct {
	*host.Host
	game  *game.Game
	meter *meter
}

func startHost(p *game.Plugin) *meteredHost {
	h := &meteredHost{game: must.Get(game.New(p)), meter: &meter{Store: store.NewMemory()}}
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
