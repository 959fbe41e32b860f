package sector

import (
	"io"
	"log/slog"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/world/core"
)

// Config is what a machine is told of its sector and its surroundings.
type Config struct {
	Name string
	Game *rules.Game
	// Clock is how the sector's time follows from its host's. The machine only stores it.
	Clock Clock
	Limits

	Memory  *Memory
	Peers   Peers
	Monitor Monitor
	// Entropy gives the keys that players must not guess. It must not fail.
	Entropy io.Reader

	// ReadBlob, which only a home needs, returns one of its [Batch.Blobs] from the store. Sectors, which is the same,
	// returns a new slice with the name of every sector, sorted.
	ReadBlob func(name string) ([]byte, error)
	Sectors  func() []string

	// The rest is optional. Activities is told which of the game's callbacks are running.
	Activities *core.Activities
	// Plan is called for each watch in place of [Watch.Plan], so that the driver can hold a frame back and measure its cost.
	Plan func(*Watch) Frame
	// NewRecord gives the memory for a record, which comes back in [Batch.Builder].
	NewRecord func() *record.Builder
	// ShareTypes is given the table of the log's types, which any goroutine may read while the machine adds to it.
	ShareTypes func(*record.Table)
	// CheckpointAtLoad has [Load] take a checkpoint even if the log could go on without one.
	CheckpointAtLoad bool
	// ListEvents has each batch list its events.
	ListEvents bool
	// TrustViewTimes lets the view times of inputs go back, for a driver that makes those up itself.
	TrustViewTimes bool
	// Lockstep is for a driver that ends each round with [TakeMail], and starts none until the one before last is durable.
	// What waits for a record then counts rounds, so that it does not depend on the speed of the store.
	Lockstep bool
	// DriverKeys are the keys of the ledger under which the driver keeps its own books. A record that has
	// only those has no [Batch.HasChange].
	DriverKeys []string
	// Listings has the open instances of the game.
	Listings *rules.Listings
	// Invitation is the offer for which [Seed] makes an instance. For any other sector, Incarnation must be higher than
	// that of any earlier one of its name.
	Invitation  *handoff.Message
	Incarnation uint64
	// Intercept is given the handoffs and the messages that the rules ask for, and then none leaves.
	Intercept func(rules.Effect)
}

// Limits has the settings that host.Config documents under the same names.
type Limits struct {
	Interval, FrameInterval, CheckpointEvery, KeepEvents, HandoffTimeout time.Duration
	EntityLimit, KeepResults                                             int
}

// Memory is what a sector remembers from one machine to the next, for as long as its process runs. Only one
// machine at a time may use it. The zero value is ready.
type Memory struct {
	strikes     strikes
	quarantine  quarantine
	volatiles   volatiles
	ghostSerial uint64
	// published is the Aside of the last Faults.
	published map[string]int
}

// Peers is the other sectors of the game.
type Peers interface {
	// CheckExists returns an error if the game is known to have no sector of that name.
	CheckExists(sector string) error
	// Locate returns a sector other than except that has a key, or "". With none, unsure means that the key
	// may be in a sector that has not been heard from.
	Locate(key, except string) (sector string, unsure bool)
}

// Monitor is told what operators want to know. It is called during [Machine.Step], and must not wait.
type Monitor interface {
	// Warn tells of a failure that the sector has survived. Players may be able to cause it at will.
	Warn(what string, err error)
	// Log tells of something rare.
	Log(level slog.Level, message string, attributes ...any)
	CountCommand(status game.Status)
	// CountHandoff is given protocol.Departed, Arrived, Completed or Returned.
	CountHandoff(step byte)
	// CountPanic is given the [SystemLabel] of a system that has made the machine fail.
	CountPanic(system string)
	ShowFaults(Faults)
}
