package fleet

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

// keepEvents is short, so that a store levels off within minutes.
const keepEvents = time.Minute

// Options say how a fleet is run. The zero value runs it in real time and keeps nothing.
type Options struct {
	// Store makes the fleet durable. The config must be the one that [Config.Fix] has returned for
	// it. The caller closes it, after the fleet. On a store.Cluster any number of processes may run
	// the fleet in real time, and a manual one waits in [Start] until it holds every sector.
	Store store.Store
	// Manual has the fleet tick only in host.Host.Step, and at [TickRate] in place of [LiveTickRate].
	Manual bool
	// Plugins join the fleet's own, whose name is "fleet".
	Plugins []*game.Plugin
	// Progress is called by [Start] before it spawns each ship, with how many it has spawned so far.
	Progress func(launched int)
	// Logger gets the host's failures. Nil means slog's default.
	Logger *slog.Logger
}

// Fleet is a grid of sectors on a host. Its methods may be called from many goroutines, but for
// [Fleet.Halt].
type Fleet struct {
	grid       shared.Grid
	hostConfig host.Config
	host       *host.Host
}

// Start resumes the sectors that the store has and seeds the rest, in time linear in their
// entities. It fails as [Config.Check] and host.Start do. ctx bounds only the start.
func Start(ctx context.Context, config Config, options Options) (*Fleet, error) {
	d, err := config.design()
	if err != nil {
		return nil, err
	}
	rate := LiveTickRate
	if options.Manual {
		rate = TickRate
	}
	f := &Fleet{grid: shared.NewGrid(config.Sectors)}
	seed := config.seeder(ctx, d, options.Progress)
	rules, err := game.New(append([]*game.Plugin{plugin(d, rate, f.grid, seed)}, options.Plugins...)...)
	if err != nil {
		return nil, err
	}
	f.hostConfig = host.Config{
		Game: rules, Store: options.Store, Logger: options.Logger,
		Interval: time.Second / time.Duration(rate), EntityLimit: maxEntities, KeepEvents: keepEvents,
	}
	if options.Store == nil {
		f.hostConfig.Store, f.hostConfig.KeepEvents = store.NewMemory(), time.Nanosecond
	}
	if options.Manual {
		f.hostConfig.RandomSeed = cmp.Or(config.Seed, 1)
	}
	seeded, err := f.hostConfig.Store.Logs(ctx)
	if err != nil {
		return nil, err
	}
	// The clock stands still until the last sector exists. Not so on a cluster, where a manual host would wait
	// for the others to leave.
	_, lastSeeded := slices.BinarySearch(seeded, f.grid.Place(config.Sectors-1).Name())
	if err := f.restart(ctx, options.Manual || !lastSeeded && !f.clustered()); err != nil {
		return nil, err
	}
	// Left alone, the grid would make a cell only when a ship reached it.
	for index := 0; index < config.Sectors && err == nil; index++ {
		err = f.host.Add(ctx, f.grid.Place(index).Name(), nil)
		err = cmp.Or(ctx.Err(), err)
	}
	if err == nil {
		err = f.restart(ctx, options.Manual)
	}
	if err != nil {
		return nil, cmp.Or(err, f.Close(context.WithoutCancel(ctx)))
	}
	return f, nil
}

func (f *Fleet) clustered() bool {
	_, ok := f.hostConfig.Store.(store.Cluster)
	return ok
}

// seeder returns what seeds a sector. Several may be seeded at once, and all have been when [Start] returns.
func (c Config) seeder(ctx context.Context, d design, progress func(int)) func(*ecs.World, shared.Place) error {
	var reporting sync.Mutex
	launched := 0
	return func(w *ecs.World, here shared.Place) error {
		return c.seed(ctx, w, here.Index(), d, func() {
			reporting.Lock()
			defer reporting.Unlock()
			if progress != nil {
				progress(launched)
			}
			launched++
		})
	}
}

// restart gives the fleet a host with that kind of clock, unless it has one.
func (f *Fleet) restart(ctx context.Context, manual bool) error {
	if f.host != nil {
		if f.hostConfig.Manual == manual {
			return nil
		}
		if err := f.host.Close(ctx); err != nil {
			return err
		}
	}
	f.hostConfig.Manual = manual
	next, err := host.Start(ctx, f.hostConfig)
	if err == nil {
		f.host = next
	}
	return err
}

// Host returns the host that runs the fleet.
func (f *Fleet) Host() *host.Host { return f.host }

// Grid returns the layout of the sectors.
func (f *Fleet) Grid() shared.Grid { return f.grid }

// Halt stops the clock and lets every handoff settle, so that each ship is in a world. A fleet in
// real time has its host closed, and goes on with a manual one, which on a cluster waits until
// every other process has stopped.
func (f *Fleet) Halt(ctx context.Context) error {
	if err := f.restart(ctx, true); err != nil {
		return err
	}
	return f.host.Settle(ctx)
}

// Close is host.Host.Close.
func (f *Fleet) Close(ctx context.Context) error { return f.host.Close(ctx) }
