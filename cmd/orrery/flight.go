package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/orrery/orrery/examples/fleet"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/schedule"
)

// handingOver is how long a process that leaves a cluster waits for it. Giving up loses nothing
// that was acknowledged.
const handingOver = 20 * time.Second

// flight runs a fleet and times its ticks. The end of a context stops it between two ticks, and
// is no error.
type flight struct {
	fleet  *fleet.Fleet
	status *progress
	times  tickTimes
	steps  int // by hand
}

func (f *flight) atFullSpeed(ctx context.Context, ticks int) error {
	whole := context.WithoutCancel(ctx) // a step that is cut short would tick only some sectors
	for f.steps < ticks && ctx.Err() == nil {
		start := time.Now()
		if err := f.fleet.Host().Step(whole); err != nil {
			return err
		}
		f.times.add(time.Since(start))
		f.steps++
		f.status.show("tick %d of %d", f.steps, ticks)
	}
	return nil
}

// inRealTime serves the fleet for as long as the host runs by its own clock.
func (f *flight) inRealTime(ctx context.Context, listener net.Listener, logger *slog.Logger) error {
	f.status.show("flying; Ctrl-C stops")
	return serve(ctx, listener, f.fleet.Host(), logger)
}

// stopwatch times the systems of each sector's ticks, for a host that nobody steps.
func (f *flight) stopwatch() *game.Plugin {
	p := game.NewPlugin("stopwatch", "1.0.0")
	game.Load(p, schedule.Module{Name: "stopwatch", Setup: func(s *schedule.Schedule) {
		var start time.Time
		s.Add("stopwatch.Start", schedule.In(schedule.Load)).Run(func(schedule.Tick) { start = time.Now() })
		s.Add("stopwatch.Stop", schedule.In(schedule.Store)).Run(func(schedule.Tick) { f.times.add(time.Since(start)) })
	}})
	return p
}

// leave sums up the sectors that this process holds, and hands them to the rest of its cluster.
func (f *flight) leave(ctx context.Context, failure error) (summary, error) {
	f.status.clear()
	f.status.show("handing over")
	defer f.status.clear()
	ctx, cancel := context.WithTimeout(ctx, handingOver)
	defer cancel()
	var census fleet.Census
	if failure == nil {
		counting, cancel := context.WithTimeout(ctx, handingOver/2)
		defer cancel()
		census, failure = f.fleet.Census(counting)
	}
	if err := f.fleet.Close(ctx); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n") // each sector has a line, which the log has too
		failure = fmt.Errorf("not every sector was handed over, which loses nothing acknowledged: %s", first)
	}
	return summarize(census, &f.times), failure
}

// land lets the handoffs settle and sums the fleet up, unless the flight has failed, and closes it.
func (f *flight) land(ctx context.Context, failure error) (summary, error) {
	f.status.clear()
	f.status.show("landing")
	defer f.status.clear()
	var census fleet.Census
	if failure == nil {
		failure = f.fleet.Halt(ctx)
	}
	if failure == nil {
		census, failure = f.fleet.Census(ctx)
	}
	failure = cmp.Or(failure, f.fleet.Close(ctx))
	return summarize(census, &f.times), failure
}
