package jetstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/internal/backend"
)

// ErrNoGame means that [Existing] was given, and the game is missing.
var ErrNoGame = errors.New("there is no such game")

// cluster implements [store.Cluster]. doc.go says which file has what.
type cluster struct {
	// Open sets these, and they do not change.
	layout
	conn        *nats.Conn
	replicas    int
	leaseTime   time.Duration
	maxData     int // the most bytes of data in one message
	logger      *slog.Logger
	account     js.AccountInfo
	logBytes    int64 // from [LogBytes], or 0
	objectBytes int64 // the max_bytes of the object stream, if positive

	lifetime context.Context // ends when the store is closed
	cancel   context.CancelFunc

	// The state of the connection is kept here because the client's own getters wait for a lock, which a
	// stalled write holds.
	connected    atomic.Bool
	reconnects   atomic.Uint64
	refusal      atomic.Pointer[refusal]
	failingSince atomic.Pointer[time.Time] // nil unless every try has failed since then

	// reads and polls bound the requests in flight whose answers may be large.
	reads, polls *semaphore.Weighted

	audits sync.Map // from a stream's name to its *audit
	logs   sync.Map // from a log's name to its *logCache
	// generations has the one that has been chosen for each log that is being made, so that a retry makes no second stream.
	generations sync.Map
	index       streamCache
	leases      streamCache
	outbox      outbox
	reserve     reserveState
}

// Open connects to NATS and opens a game there, which it makes if it is missing. Any number of
// processes may do so at once. The url is one or more, with commas between, such as
// "nats://user:password@a:4222" or "tls://token@a". No error shows a password or token.
//
// It fails at once if no server can be reached or the login is refused, and waits up to 30
// seconds for a cluster that has no leader. It fails with [store.ErrNewer] without changing anything.
// The context covers only the opening.
func Open(ctx context.Context, url string, options ...Option) (store.Cluster, error) {
	s := settings{name: "orrery"}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&s)
		}
	}
	urls, hosts, err := parseURLs(url)
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return nil, fmt.Errorf("open game %q on NATS: %w", s.name, err)
	}
	c := &cluster{
		layout: layout(s.name), logBytes: s.logBytes, logger: cmp.Or(s.logger, slog.Default()),
		reads: semaphore.NewWeighted(24), polls: semaphore.NewWeighted(4),
		outbox:  outbox{queue: make(chan *nats.Msg, outboxPosts), done: make(chan struct{})},
		reserve: reserveState{filling: semaphore.NewWeighted(1)},
	}
	c.index = streamCache{stream: c.indexStream(), filter: c.indexFilter(), purged: true, lock: semaphore.NewWeighted(1)}
	c.leases = streamCache{stream: c.leaseStream(), filter: c.leaseSubject(">"), lock: semaphore.NewWeighted(1)}
	c.lifetime, c.cancel = context.WithCancel(context.Background())
	err = c.connect(ctx, urls, s.connection)
	if err == nil {
		err = c.setUp(ctx, &s)
	}
	if err != nil {
		c.cancel()
		return nil, fmt.Errorf("open game %q on NATS at %s: %w", s.name, hosts, err)
	}
	return c, nil
}

// Close ends the calls in flight, and gives queued posts a moment to be sent.
func (c *cluster) Close() error {
	c.cancel()
	select {
	case <-c.outbox.done:
	case <-time.After(500 * time.Millisecond):
	}
	return nil
}

func (c *cluster) checkCall(ctx context.Context, names ...string) error {
	return backend.CheckCall(ctx, c.lifetime.Err() != nil, names...)
}
