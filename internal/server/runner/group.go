package runner

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/server/limit"
	"github.com/orrery/orrery/internal/server/metrics"
	"github.com/orrery/orrery/store"
)

// Config has the settings of host.Config that concern runners, with their defaults filled in.
type Config struct {
	Game  *rules.Game
	Store store.Store
	sector.Limits
	Manual       bool
	RandomSeed   uint64
	HistoryBytes int64
	RunAhead     int
	HangTimeout  time.Duration
	UnloadAfter  time.Duration
	// KeepsAdded means that UnloadAfter applies only to the sectors of a family.
	KeepsAdded bool
	// KeepsTransient means that it does not apply to any other while that has a value of a transient type.
	KeepsTransient bool
	// Ephemeral means that nothing outlives the host, so history need not be made to expire.
	Ephemeral bool
	// OnEvent may be nil.
	OnEvent func(sector string, t *record.Transaction, e record.Event)
	Logger  *slog.Logger
	Metrics *metrics.Metrics
	// Wall is the one reading of the wall clock from which a host that is not manual counts its time.
	Wall time.Time
}

// Router is the rest of the game, as runners see it. Only the methods that take a context may wait.
type Router interface {
	sector.Peers
	// Send takes a message to its sector, or loses it.
	Send(handoff.Message)
	// SendMotion does the same for motion mail.
	SendMotion(sector.Motion)
	// Make makes a sector if the game declares it and it is missing. woken means that the reason is a
	// sector.WakeSector.
	Make(ctx context.Context, name string, woken bool) error
	// Names returns the name of every sector, sorted.
	Names() []string
	// Open makes the instance that an offer is for, unless it exists.
	Open(ctx context.Context, offer handoff.Message) error
	// IsAbsent reports whether a message is to be answered as handoff.Message.IfAbsent has it. It asks the store.
	IsAbsent(context.Context, handoff.Message) bool
	// RemovePlayer closes a player's connections, on every host.
	RemovePlayer(player, reason string)
}

// Lifetime is that of a group's runners or, on a cluster, of one.
type Lifetime struct {
	// Context ends when they give up waiting for the store.
	Context context.Context
	// Closing is closed when they are to finish.
	Closing chan struct{}
}

// Group is the runners of one process. Any goroutine may call its methods.
type Group struct {
	Config
	Lifetime
	// Cancel ends its Context.
	Cancel context.CancelFunc
	// Router must be set before there is a runner.
	Router Router
	// Listed has the names that players are given: those of the sectors, on any host, that are of no family.
	Listed server.Roster
	// Listings has the open instances, on any host.
	Listings rules.Listings

	timing  timing
	archive archive
	alarms  alarms
	// noting counts the goroutine of KeepUptimes.
	noting sync.WaitGroup
	tables history.Tables
	// builders has the record.Builders of records that are in the store, for any sector's next.
	builders   sync.Pool
	loads      playerLoads
	attendance attendance
	// invitations has, by name, the *handoff.Message for which each instance is being made.
	invitations sync.Map
	// limitedLog logs what players can cause at will.
	limitedLog limit.Log
	// noLocators logs that players name keys in a game that lets them locate none.
	noLocators sync.Once

	mu      sync.RWMutex
	runners map[string]*Runner
}

// NewGroup returns a group with no runners.
func NewGroup(config Config) *Group {
	g := &Group{Config: config, runners: map[string]*Runner{}}
	g.archive = archive{pruning: semaphore.NewWeighted(1), reserving: semaphore.NewWeighted(1), sectors: map[*Runner]struct{}{}}
	g.alarms.awake = map[*Runner]struct{}{}
	g.loads.byPlayer = map[string]int{}
	g.builders.New = func() any { return &record.Builder{} }
	g.Closing = make(chan struct{})
	g.Context, g.Cancel = context.WithCancel(context.Background())
	g.timing = &realTime{wall: config.Wall.Round(0).UTC(), started: time.Now()}
	if config.Manual {
		g.timing = &Stepper{group: g}
	}
	return g
}

// LogRateLimited logs a message, which must be one of a fixed few, unless it has come too often.
func (g *Group) LogRateLimited(level slog.Level, message string, attributes ...any) {
	g.limitedLog.Write(g.Logger, level, message, attributes...)
}

// Log returns a reader of a sector's log.
func (g *Group) Log(name string) *history.Log {
	return &history.Log{Store: g.Store, Sector: name, Shared: &g.tables}
}

// Find returns the runner of a sector whose first record is durable, or nil.
func (g *Group) Find(name string) *Runner {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if r := g.runners[name]; r != nil && r.exists.Load() {
		return r
	}
	return nil
}

// All returns the runners that Find does, by name.
func (g *Group) All() []*Runner {
	return slices.DeleteFunc(g.sorted(), func(r *Runner) bool { return !r.exists.Load() })
}

// Len returns how many runners there are.
func (g *Group) Len() int {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return len(g.runners)
}

func (g *Group) sorted() []*Runner {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return slices.SortedFunc(maps.Values(g.runners), func(a, b *Runner) int { return cmp.Compare(a.Name, b.Name) })
}

// Insert adds a runner, unless there is one of that name. It returns the one that the group then has.
func (g *Group) Insert(r *Runner) *Runner {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.runners[r.Name] == nil {
		g.runners[r.Name] = r
	}
	return g.runners[r.Name]
}

// List notes that a sector exists, on this host or another.
func (g *Group) List(name string) {
	if g.Game.Family(name) == nil {
		g.Listed.Add(name)
	}
}

// Remove undoes Insert.
func (g *Group) Remove(r *Runner) {
	r.setAwake(false)
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.runners, r.Name)
}

// Close has every runner finish, and waits for them until limit ends. It returns their failures, and whether
// this was the first call.
func (g *Group) Close(limit context.Context) (first bool, err error) {
	g.mu.Lock()
	first = !server.IsClosed(g.Closing)
	if first {
		close(g.Closing)
	}
	g.mu.Unlock()
	runners := g.sorted()
	for _, r := range runners {
		r.Close()
	}
	for _, r := range runners {
		r.AwaitEnd(limit)
		if r.exists.Load() || r.Abandoned() { // the failure of a seed is for the caller of Add
			err = errors.Join(err, r.Status().Err)
		}
	}
	if first {
		g.closeUptimes(limit)
	}
	return first, err
}

var errNoLocators = errors.New("no key can be located or addressed, as the game has no game.Locatable")

// MayLocate returns an error unless a player may learn where a key is. It does not depend on where that is.
func (g *Group) MayLocate(player game.Player, key string) error {
	switch {
	case g.Game.MayLocate(player, key):
		return nil
	case g.Game.HasLocators():
		return sector.ErrNotFound
	}
	g.noLocators.Do(func() { g.Logger.Warn("orrery: a player has named a key", "error", errNoLocators) })
	return errNoLocators
}
