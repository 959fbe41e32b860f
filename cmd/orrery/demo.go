package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/schedule"
)

const (
	// liveDuration is how long the demo runs without --ticks.
	liveDuration = 3 * time.Second
	// maxTicks is over half a year of the fleet's time.
	maxTicks = 1_000_000_000
)

type demoCommand struct {
	Ships   int     `default:"1000" placeholder:"N" help:"Ships in all (default: ${default})."`
	Sectors int     `default:"4" placeholder:"N" help:"Sectors, each its own world (default: ${default})."`
	Model   *string `placeholder:"FILE" help:"Build each ship from this scene file, or .gltf or .glb file."`
	Seed    uint64  `default:"1" placeholder:"N" help:"Decides the ships' places and courses (default: ${default})."`
	Ticks   *int    `placeholder:"N" help:"Step this many ticks at full speed, in place of three seconds in real time."`
	JSON    bool    `help:"Print the summary as JSON."`
	loadFlags
}

// Run flies the fleet and prints its summary, even if an interrupt cuts the flight
// short.
func (d *demoCommand) Run(c *console) error {
	config, folder, err := d.config(c)
	if err != nil {
		return err
	}
	ctx, stop := c.catchInterrupt()
	defer stop()
	status := newProgress(c)
	defer status.clear()

	config.Progress = func(launched int) { status.show("launching ship %d of %d", launched+1, d.Ships) }
	status.show("launching %d ships", d.Ships)
	f, err := fleet.New(ctx, config)
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("%w before the first tick", errInterrupted)
	}
	if err != nil {
		return folder.blame(err)
	}
	status.clear()

	flight := &flight{fleet: f, status: status}
	if d.Ticks != nil {
		err = flight.atFullSpeed(ctx, *d.Ticks)
	} else {
		err = flight.inRealTime(ctx)
	}
	if err != nil {
		return err
	}
	status.clear()

	status.show("hashing") // it visits every entity
	result := summarize(f, &flight.times)
	status.clear()
	if err := result.write(c.stdout, d.JSON); err != nil {
		return err
	}
	if d.Ticks != nil && result.Ticks < *d.Ticks {
		return fmt.Errorf("%w after %d of %d ticks", errInterrupted, result.Ticks, *d.Ticks)
	}
	return nil
}

func (d *demoCommand) config(c *console) (config fleet.Config, folder sceneFolder, err error) {
	if d.Ticks != nil && (*d.Ticks < 0 || *d.Ticks > maxTicks) {
		return config, folder, fmt.Errorf("the number of ticks must be from 0 to %d, not %d", maxTicks, *d.Ticks)
	}
	config = fleet.Config{Ships: d.Ships, Sectors: d.Sectors, Seed: d.Seed}
	if d.Model == nil {
		return config, folder, nil
	}
	if config.Model, folder, err = d.load(*d.Model, scene.WithoutKeys()); err != nil {
		return config, folder, err
	}
	sector, omitted := ecs.NewWorld(), omissions{}
	schedule.Of(sector).Load(fleet.Module())
	omitted.Components, omitted.Relations = config.Model.Unknown(sector)
	omitted.write(c.stderr, "orrery: leaving out ")
	return config, folder, nil
}

// flight steps a fleet and times its ticks. The end of a context stops it between
// two ticks, and is no error.
type flight struct {
	fleet  *fleet.Fleet
	status *progress
	times  tickTimes
}

func (f *flight) atFullSpeed(ctx context.Context, ticks int) error {
	for tick := 1; tick <= ticks && ctx.Err() == nil; tick++ {
		if err := f.step(); err != nil {
			return err
		}
		f.status.show("tick %d of %d", tick, ticks)
	}
	return nil
}

func (f *flight) inRealTime(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, liveDuration)
	defer cancel()
	clock := time.NewTicker(time.Second / fleet.TickRate)
	defer clock.Stop()
	for tick := 1; ; tick++ {
		select {
		case <-ctx.Done():
		case <-clock.C:
		}
		if ctx.Err() != nil {
			return nil
		}
		if err := f.step(); err != nil {
			return err
		}
		f.status.show("tick %d", tick)
	}
}

func (f *flight) step() error {
	start := time.Now()
	err := f.fleet.Step()
	f.times.add(time.Since(start))
	return err
}
