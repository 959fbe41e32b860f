package host

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server/cluster"
	"github.com/orrery/orrery/internal/server/gateway"
	"github.com/orrery/orrery/internal/server/metrics"
	"github.com/orrery/orrery/internal/server/runner"
)

// Host runs the sectors of one game. Any goroutine may call its methods, but game code must
// not: it would wait for its own sector.
type Host struct {
	game    *rules.Game
	group   *runner.Group
	cluster *cluster.Cluster
	gateway *gateway.Gateway
}

// Start recovers every sector in the store, and runs those that were not unloaded. It runs
// no command, reactor or system to do so, so it works after the rules have been edited.
//
// It fails, naming the sector, if a log has a gap or is damaged (save.ErrDamaged), or holds
// what the game's types cannot take (as save.File.Load does). A stored field that the game
// lacks is save.ErrMismatch too, unless save.RetireFields names it. That goes for unloaded sectors as
// well, and such a refusal leaves every sector as it was.
// It warns of each command and request that has no handler. ctx bounds only the start.
//
// With a store.Cluster it joins the other hosts and runs its share of the sectors. One that it
// cannot load is left to them, and [Host.Sectors] says why. A manual host waits until it has them all.
func Start(ctx context.Context, config Config) (*Host, error) {
	h, err := newHost(config, time.Now())
	if err != nil {
		return nil, err
	}
	if err := h.cluster.Start(ctx, h.gateway); err != nil {
		return nil, err
	}
	return h, nil
}

// newHost wires the parts of a host together. wall is its one reading of the wall clock.
func newHost(config Config, wall time.Time) (*Host, error) {
	c, err := config.complete()
	if err != nil {
		return nil, err
	}
	h := &Host{game: rules.Open(c.Game)}
	runners := runner.Config{
		Game: h.game, Store: c.Store, Manual: c.Manual, RandomSeed: c.RandomSeed, HistoryBytes: c.HistoryBytes, RunAhead: c.RunAhead,
		UnloadAfter: c.UnloadAfter, KeepsAdded: c.Manual && config.UnloadAfter == 0, KeepsTransient: config.UnloadAfter == 0,
		Ephemeral:   config.Store == nil,
		HangTimeout: c.HangTimeout, Logger: c.Logger, Metrics: metrics.New(), Wall: wall,
		Limits: sector.Limits{
			Interval: c.Interval, FrameInterval: c.FrameInterval, CheckpointEvery: c.CheckpointEvery, KeepEvents: c.KeepEvents,
			HandoffTimeout: c.HandoffTimeout, EntityLimit: c.EntityLimit, KeepResults: c.KeepResults,
		},
	}
	if c.OnEvent != nil {
		runners.OnEvent = func(sector string, t *record.Transaction, e record.Event) { c.OnEvent(h.event(sector, t, e)) }
	}
	h.group = runner.NewGroup(runners)
	h.cluster = cluster.New(h.group, c.Name)
	h.gateway = gateway.New(h.group, h.cluster)
	runners.Metrics.Registry.MustRegister(prometheus.CollectorFunc(h.collectGauges))
	for _, d := range h.game.Unhandled() {
		remedy := map[rules.Kind]string{rules.Command: "game.Handle", rules.Request: "game.Answer", rules.Input: "game.Control"}[d.Kind]
		c.Logger.Warn(fmt.Sprintf("orrery: a %s has no handler, so it is always rejected; give it one with %s", d.Kind, remedy), "name", d.Name)
	}
	return h, nil
}

// Add registers a sector, unless it exists. seed, which may be nil, gives a new one its first
// contents, and may write traits. They are committed as the sector's first record, so a
// crash neither repeats nor halves the seeding. If seed fails or panics, or the world reports an
// error meanwhile, there is no sector.
//
// A name is up to 128 bytes of UTF-8 with no control characters, and does not start with @.
func (h *Host) Add(ctx context.Context, name string, seed func(*ecs.World) error) error {
	return h.cluster.Add(ctx, name, seed)
}

// Unload checkpoints a sector and frees its world, also for later starts. It does not tick
// while it is unloaded. A call, an offer, a timer or a handoff of its own that is unsettled
// loads it again. If that was only for calls that it has refused, it is soon unloaded again.
//
// It fails with [ErrUnavailable] once the sector has been stuck for Config.HangTimeout. That may yet unload.
func (h *Host) Unload(ctx context.Context, sector string) error {
	s, err := h.cluster.Reach(ctx, sector)
	if err != nil {
		return err
	}
	return s.Unload(ctx)
}

// Close refuses new calls, finishes those that are waiting, and checkpoints every sector. If
// ctx ends or the store fails it gives up on that, which loses nothing acknowledged, and
// returns the reason. It also gives up on a sector that has been stuck for Config.HangTimeout.
//
// It returns within half a second of the end of ctx. No goroutine of the host outlives it, except one that
// hangs in the game's code or in the store. Should that go on, it starts no further write.
//
// On a cluster it first hands its sectors over, and its players play on until it has.
func (h *Host) Close(ctx context.Context) error { return h.cluster.Close(ctx) }
