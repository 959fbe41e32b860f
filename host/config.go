package host

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/store"
)

// Config is the settings of a host. Only Game must be set.
type Config struct {
	Game *game.Game
	// Store is where sectors are kept. The caller closes it, after the host. With none,
	// nothing outlives the host. With a store.Cluster, the host shares them with the others there.
	Store store.Store
	// Name is what the other hosts of a cluster call this one, in [SectorStatus] and in their logs.
	// Empty means the machine's name and the process's number.
	Name string

	// Interval is the length of a tick. Zero means a twentieth of a second.
	Interval time.Duration
	// FrameInterval is the least time between the frames that ticks cause, rounded up to whole ticks. So a sector can
	// tick 60 times a second and send 20 frames. A frame has all that has happened since the last. Answers, new watches
	// and handoffs do not wait for it. Zero means a frame for every commit.
	FrameInterval time.Duration
	// Manual stops the clock: sectors tick, and time passes, only in [Host.Step].
	Manual bool
	// RandomSeed, unless it is zero, decides the random numbers of each new sector. That makes a
	// run repeatable, and predictable by anyone who knows it.
	RandomSeed uint64
	// EntityLimit is that of each sector's world. Zero means the default of package ecs.
	EntityLimit int
	// UnloadAfter is how long a sector stays loaded while nobody watches or calls it and its systems are idle. It then
	// unloads, which drops its transient values, and is loaded again when it is needed. Negative means never. Zero means
	// a minute, except that a sector which [Host.Add] has made then stays while it has a value of a game.Transient
	// type, and in a manual host for good.
	UnloadAfter time.Duration

	// CheckpointEvery is the longest that a sector which has changed goes without a
	// checkpoint, and so how far a crash may rewind checkpointed values. Zero means 10s.
	CheckpointEvery time.Duration
	// KeepEvents is the least time that events stay in the log, while there is room. Only time in
	// which a host runs counts. Zero means 24 hours, or with no Store, hardly any.
	KeepEvents time.Duration
	// HistoryBytes is the budget for the records and checkpoints of all this host's sectors. Past it,
	// or when the store is full, the oldest are pruned whatever KeepEvents says, but never what
	// recovery or a cursor needs. See [SectorStatus.EventsCut]. Zero means 1 GiB.
	HistoryBytes int64
	// KeepResults is how many commands' results a sector remembers, of which up to 1,024
	// may be one player's. Large ones are forgotten sooner: past 1 MiB for a player, and 8 MiB in all.
	// It is also for how many players the forgotten ids are kept apart. Zero means 65,536.
	KeepResults int
	// RunAhead is how many ticks a sector may run while one commit is unfinished, before it
	// waits. Zero means 100.
	RunAhead int
	// HandoffTimeout is how long an offer goes unanswered before the source asks for it to
	// be refused. Zero means 30s.
	HandoffTimeout time.Duration
	// HangTimeout is how long one tick, call, load or commit may take before the host stops waiting for it.
	// Until it goes on, Unload, players' calls and every new call then fail with [ErrUnavailable], and Close or
	// a handover leaves the sector behind, as a crash would. Zero means 20s.
	HangTimeout time.Duration

	// OnEvent is called with each event, transient ones too, once it is durable. One
	// sector's calls come in order, and hold up its commits, so it must be quick and must
	// not wait for the host. [Host.Follow] is the way to miss none.
	OnEvent func(Event)
	// Logger gets the failures that have no caller. Nil means slog's default.
	Logger *slog.Logger
}

func (c Config) complete() (Config, error) {
	switch {
	case c.Game == nil:
		return c, fmt.Errorf("%w: the config has no Game", ErrInvalid)
	case min(c.Interval, c.FrameInterval, c.CheckpointEvery, c.KeepEvents, c.HandoffTimeout, c.HangTimeout) < 0 || min(c.EntityLimit, c.KeepResults, c.RunAhead) < 0 || c.HistoryBytes < 0:
		return c, fmt.Errorf("%w: a number in the config is negative", ErrInvalid)
	case c.EntityLimit > entity.MaxLimit:
		return c, fmt.Errorf("%w: the EntityLimit is over %d", ErrInvalid, entity.MaxLimit)
	case c.Store == nil:
		c.Store, c.KeepEvents = store.NewMemory(), cmp.Or(c.KeepEvents, time.Nanosecond)
	}
	c.Interval = cmp.Or(c.Interval, time.Second/20)
	c.CheckpointEvery = cmp.Or(c.CheckpointEvery, 10*time.Second)
	c.KeepEvents = cmp.Or(c.KeepEvents, 24*time.Hour)
	c.HistoryBytes = cmp.Or(c.HistoryBytes, 1<<30)
	c.KeepResults = cmp.Or(c.KeepResults, 1<<16)
	c.RunAhead = cmp.Or(c.RunAhead, 100)
	c.HandoffTimeout = cmp.Or(c.HandoffTimeout, 30*time.Second)
	c.HangTimeout = cmp.Or(c.HangTimeout, 20*time.Second)
	c.UnloadAfter = cmp.Or(c.UnloadAfter, time.Minute)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c, nil
}
