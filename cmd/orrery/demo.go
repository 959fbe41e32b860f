package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"

	"github.com/orrery/orrery/examples/fleet"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

// maxTicks is over half a year of the fleet's time.
const maxTicks = 1_000_000_000

// demoCommand has pointers where it matters whether a flag was given.
type demoCommand struct {
	Ships   *int    `placeholder:"N" help:"Ships in all (default: 1000)."`
	Sectors *int    `placeholder:"N" help:"Sectors, each its own world (default: 4)."`
	Model   *string `placeholder:"FILE" help:"Build each ship from this scene file, or .gltf or .glb file."`
	Seed    *uint64 `placeholder:"N" help:"Decides the ships' places and courses (default: 1)."`
	Data    *string `placeholder:"DIR" xor:"store" help:"Keep the fleet in this folder, and resume the one that is there."`
	URL     *string `name:"nats" placeholder:"URL" xor:"store" help:"Keep the fleet on these NATS servers, and share its sectors with each process that does."`
	Listen  *string `placeholder:"ADDR" help:"Serve on this host and port (default: 127.0.0.1:8080, or another port if that is taken)."`
	Ticks   *int    `placeholder:"N" help:"Step this many more ticks at full speed, in place of serving until interrupted."`
	JSON    bool    `help:"Print the summary as JSON."`
	loadFlags
	NATS natsFlags `embed:""`
}

// Run flies the fleet and prints its summary, even if an interrupt cuts the flight short.
func (d *demoCommand) Run(c *console) (err error) {
	config, err := d.config(c)
	if err != nil {
		return err
	}
	var listener net.Listener
	if d.Ticks == nil {
		listener, err = listen(d.Listen, defaultAddress, c.listen)
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }() // serving closes it too
	} else if d.Listen != nil {
		c.note("ignoring --listen, as --ticks starts no server")
	}
	ctx, stop := c.catchInterrupt()
	defer stop()
	demo := &demoRun{status: &progress{console: c}}
	defer demo.status.clear()

	options := fleet.Options{Manual: d.Ticks != nil, Logger: slog.New(slog.NewTextHandler(c.stderr, nil))}
	if d.Ticks == nil {
		options.Plugins = []*game.Plugin{demo.stopwatch()}
	}
	if d.Data != nil || d.URL != nil {
		options.Store, config, err = d.openData(ctx, c, config)
		if err != nil {
			return launchError(ctx, err)
		}
		defer func() { err = cmp.Or(err, options.Store.Close()) }()
	}
	options.Progress = func(launched int) { demo.status.show("launching ship %d of %d", launched+1, config.Ships) }
	demo.status.show("launching %d ships", config.Ships)
	demo.fleet, err = fleet.Start(ctx, config, options)
	if err != nil {
		return launchError(ctx, withPrefix(d.location(), err))
	}
	demo.status.clear()

	if d.Ticks != nil {
		err = demo.atFullSpeed(ctx, *d.Ticks)
	} else {
		d.announce(c, listener.Addr())
		demo.status.show("flying; Ctrl-C stops")
		err = serve(ctx, listener, demo.fleet.Host(), options.Logger)
	}
	end := demo.halt
	if d.URL != nil && d.Ticks == nil {
		end = demo.handOver
	}
	result, err := end(context.WithoutCancel(ctx), err)
	if err != nil {
		return withPrefix(d.location(), err)
	}
	if err := result.write(c.stdout, d.JSON); err != nil {
		return err
	}
	if d.Ticks != nil && demo.steps < *d.Ticks {
		return fmt.Errorf("%w after %d of %d ticks", errInterrupted, demo.steps, *d.Ticks)
	}
	return nil
}

// launchError returns the error of a launch, or that it was interrupted if that is the cause.
func launchError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%w before the first tick", errInterrupted)
	}
	return err
}

// announce prints the page's address, where it does not spoil the JSON.
func (d *demoCommand) announce(c *console, listening net.Addr) {
	out := c.stdout
	if d.JSON {
		out = c.stderr
	}
	fmt.Fprintf(out, "The fleet is at %s\n", pageAddress(listening))
}

// config returns what the flags ask for, checked before any folder is made.
func (d *demoCommand) config(c *console) (config fleet.Config, err error) {
	if d.Ticks != nil && (*d.Ticks < 0 || *d.Ticks > maxTicks) {
		return config, fmt.Errorf("the number of ticks must be from 0 to %d, not %d", maxTicks, *d.Ticks)
	}
	if d.URL != nil {
		err = checkServers(*d.URL)
	}
	if err := cmp.Or(err, d.NATS.check(flagOr(d.URL, ""))); err != nil {
		return config, err
	}
	config = fleet.Config{Ships: flagOr(d.Ships, 1000), Sectors: flagOr(d.Sectors, 4), Seed: flagOr(d.Seed, 1)}
	if d.Model == nil {
		return config, config.Check()
	}
	var folder sceneFolder
	config.Model, folder, err = d.load(*d.Model, scene.WithoutKeys())
	if err != nil {
		return config, err
	}
	if err := config.Check(); err != nil {
		return config, folder.withPath(err)
	}
	var omitted omissions
	omitted.Components, omitted.Relations = config.Model.Unknown(fleet.NewWorld())
	omitted.write(c.stderr, "orrery: leaving out ")
	return config, nil
}

// openData opens the data folder or the cluster, and returns the config that its first run has fixed.
func (d *demoCommand) openData(ctx context.Context, c *console, given fleet.Config) (store.Store, fleet.Config, error) {
	data, err := d.openStore(ctx)
	if err != nil {
		return nil, given, err
	}
	// Fix stores a setting, which would spoil an unfinished copy that has yet to bring its own.
	if err := history.CheckWhole(ctx, data); err != nil {
		return nil, given, cmp.Or(withPrefix(d.location(), err), data.Close())
	}
	fixed, sameModel, err := given.Fix(ctx, data)
	if err != nil {
		return nil, given, cmp.Or(withPrefix(d.location(), err), data.Close())
	}
	var ignored []string
	ignore := func(differs bool, format string, args ...any) {
		if differs {
			ignored = append(ignored, fmt.Sprintf(format, args...))
		}
	}
	ignore(d.Ships != nil && given.Ships != fixed.Ships, "--ships %d (it has %d)", given.Ships, fixed.Ships)
	ignore(d.Sectors != nil && given.Sectors != fixed.Sectors, "--sectors %d (it has %d)", given.Sectors, fixed.Sectors)
	ignore(d.Seed != nil && given.Seed != fixed.Seed, "--seed %d (it has %d)", given.Seed, fixed.Seed)
	ignore(d.Model != nil && !sameModel, "--model %s (it has another)", flagOr(d.Model, ""))
	if len(ignored) > 0 {
		c.note("resuming the fleet in %s as its first run fixed it, and ignoring %s", d.location(), strings.Join(ignored, ", "))
	}
	return data, fixed, nil
}

func (d *demoCommand) openStore(ctx context.Context) (store.Store, error) {
	if d.URL != nil {
		return d.NATS.open(ctx, *d.URL)
	}
	if err := checkFolderName(*d.Data); err != nil {
		return nil, err
	}
	return sqlite.Open(ctx, *d.Data)
}

// location is the folder or URL where the fleet is kept, or empty.
func (d *demoCommand) location() string { return flagOr(cmp.Or(d.Data, d.URL), "") }
