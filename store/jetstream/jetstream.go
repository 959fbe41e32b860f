package jetstream

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/orrery/orrery/store"
)

// ErrNoGame means that [Existing] was given, and the game is missing.
var ErrNoGame = errors.New("there is no such game")

// Option changes how [Open] opens a game.
type Option struct{ apply func(*settings) }

type settings struct {
	name       string
	existing   bool
	replicas   *int
	leaseTime  *time.Duration
	connection []nats.Option
}

// Name chooses the game, so that several can share one NATS account. It is 1 to 32 lower-case
// ASCII letters, digits and hyphens, and starts with a letter or digit. The default is "orrery".
func Name(name string) Option { return Option{func(s *settings) { s.name = name }} }

// Existing has Open fail with [ErrNoGame] rather than make a game.
func Existing() Option { return Option{func(s *settings) { s.existing = true }} }

// Replicas sets how many servers, from 1 to 5, keep a new game. The default is 3, or all of them
// where there are fewer. A game keeps its number, and Open fails if it is given another.
func Replicas(n int) Option { return Option{func(s *settings) { s.replicas = &n }} }

// LeaseTime sets how long a new game's leases last, which is at least a second. The default is
// 20 seconds, which outlasts an election. A game keeps its time, and Open fails if it is given another.
func LeaseTime(d time.Duration) Option { return Option{func(s *settings) { s.leaseTime = &d }} }

// Credentials logs in with a NATS credentials file, which holds a user's JWT and seed.
func Credentials(file string) Option { return Connection(nats.UserCredentials(file)) }

// TLS requires TLS. With a nil config it trusts the system's authorities.
func TLS(config *tls.Config) Option {
	if config == nil {
		return Connection(nats.Secure())
	}
	return Connection(nats.Secure(config))
}

// Connection passes options to the NATS client, after the store's own. Whatever they say, the
// client buffers nothing while it is disconnected, and receives its own posts.
func Connection(options ...nats.Option) Option {
	return Option{func(s *settings) { s.connection = append(s.connection, options...) }}
}

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,31}$`)

func (s *settings) check() error {
	switch {
	case !validName.MatchString(s.name):
		return fmt.Errorf("%w: a game's name is 1 to 32 lower-case ASCII letters, digits and hyphens, and starts with no hyphen", store.ErrName)
	case s.replicas != nil && (*s.replicas < 1 || *s.replicas > 5):
		return fmt.Errorf("%d replicas were asked for, and NATS allows 1 to 5", *s.replicas)
	case s.leaseTime != nil && *s.leaseTime < time.Second:
		return fmt.Errorf("the lease time is %v, and the least is 1s", *s.leaseTime)
	}
	return nil
}

// cluster is the store.
type cluster struct {
	layout
	conn      *nats.Conn
	replicas  int
	leaseTime time.Duration
	part      int // the most bytes of data in one message

	connected atomic.Bool
	refusal   atomic.Pointer[refusal]
	failing   atomic.Pointer[time.Time] // since when no try has been answered
	closed    chan struct{}
	closing   sync.Once

	reads  slots    // bounds the bytes that are on their way here
	logs   sync.Map // from a name to its *logState
	index  indexCopy
	leases leaseCopy
	outbox outbox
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
		option.apply(&s)
	}
	urls, hosts, err := parseURLs(url)
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return nil, fmt.Errorf("open game %q on NATS: %w", s.name, err)
	}
	c := &cluster{layout: layout(s.name), closed: make(chan struct{}), reads: make(slots, 24)}
	c.index.turn, c.leases.turn = make(slots, 1), make(slots, 1)
	if err = c.connect(ctx, urls, s.connection); err == nil {
		c.startPosting()
		if err = c.setUp(ctx, &s); err != nil {
			_ = c.Close() // never fails
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open game %q on NATS at %s: %w", s.name, hosts, err)
	}
	return c, nil
}

// Close gives waiting posts a moment to leave.
func (c *cluster) Close() error {
	c.closing.Do(func() {
		close(c.closed)
		select {
		case <-c.outbox.done:
		case <-time.After(500 * time.Millisecond):
		}
	})
	return nil
}

// admit returns the error of a call that must not start.
func (c *cluster) admit(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := store.CheckName(name); err != nil {
			return err
		}
	}
	select {
	case <-c.closed:
		return store.ErrClosed
	default:
		return ctx.Err()
	}
}

// explain adds to an error, if there is one, what was being done.
func explain(err *error, format string, args ...any) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), *err)
	}
}
