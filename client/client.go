package client

import (
	"container/list"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
)

// The reasons why a client stops for good, for errors.Is.
var (
	// ErrOutdated means that the server speaks another protocol, or that it lacks one of the game's types
	// or has it in another form.
	ErrOutdated = errors.New("the client is outdated")
	// ErrUnauthorized means that the server has not accepted the token.
	ErrUnauthorized = errors.New("not authenticated")
	// ErrRemoved means that the game has removed the player, or that a newer login has replaced this one.
	ErrRemoved = errors.New("removed from the game")
	// ErrProtocol means that either side has sent what the other cannot read.
	ErrProtocol = errors.New("the protocol is broken")
	// ErrClosed means that [Client.Close] was called.
	ErrClosed = errors.New("the client is closed")
)

// ErrRefused is the cause of an error that has the server's reason for refusing a watch, a request or a locate.
var ErrRefused = errors.New("refused")

// Client is one player's connection to a host, through any number of breaks. One goroutine owns the
// mirrors, and calls Watch, Unwatch and Update. Any may call the other methods.
type Client struct {
	config Config
	game   *rules.Game
	// ctx ends, with the reason, when the client stops for good. done is closed once its goroutines have.
	ctx   context.Context
	stop  context.CancelCauseFunc
	done  chan struct{}
	ready chan struct{}
	// secret is random, and makes a guest with no token the same player on each connection. since is when the
	// server says that the client first logged in. Only the goroutine that connects uses them.
	secret string
	since  uint64
	// epoch is the zero of the times that pacing and drawing go by.
	epoch time.Time

	// These belong to the goroutine that owns the mirrors. now is the time of the last Update.
	now    time.Duration
	motion *Motion

	mu sync.Mutex // guards the rest
	// conn is nil between connections. welcome is the server's first message on the last one.
	conn    *connection
	welcome *protocol.WelcomeMessage
	mirrors map[string]*Mirror
	frames  []queuedFrame
	ids     idSource
	// controller is nil unless the client controls. Only the goroutine that owns the mirrors writes it.
	controller *Controller
	// view is nil until it is asked for. The same goroutine writes it.
	view *View
	// avatarSector and avatarKey are as the last Avatar message has them.
	avatarSector, avatarKey string
	// commands and requests have each *pendingCall, oldest first. Locates count as requests.
	commands, requests list.List
	// inFlight has those of them that have been sent on this connection and not answered, by their ids.
	inFlight  map[uint64]*pendingCall
	sequencer sequencer
}

// Dial connects, and returns the error if that first attempt fails. ctx bounds only the attempt.
func Dial(ctx context.Context, config Config) (*Client, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	c := &Client{
		config: config, game: rules.Open(config.Game), secret: rand.Text(), epoch: time.Now(),
		done: make(chan struct{}), ready: make(chan struct{}, 1),
		mirrors: map[string]*Mirror{}, inFlight: map[uint64]*pendingCall{},
		ids:       idSource{session: 1 + mathrand.Uint64N(protocol.MaxNumber)},
		sequencer: sequencer{keySectors: map[string]string{}, window: maxInFlight, lastSent: map[string]*pendingCall{}},
	}
	c.ctx, c.stop = context.WithCancelCause(context.Background())
	first, err := c.connect(ctx)
	if err != nil {
		c.stop(err)
		return nil, fmt.Errorf("client: connecting: %w", err)
	}
	go c.run(first)
	return c, nil
}

// Close disconnects, and fails the calls that are waiting. The mirrors stay as they are. No goroutine
// of the client outlives it.
func (c *Client) Close() {
	c.stop(ErrClosed)
	<-c.done
}

// Connected reports whether there is a connection at this moment.
func (c *Client) Connected() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.conn != nil
}

// Player returns who the server takes the player to be.
func (c *Client) Player() game.Player {
	c.mu.Lock()
	defer c.mu.Unlock()
	return game.Player{ID: c.welcome.Player, Roles: slices.Clone(c.welcome.Roles)}
}

// Sectors returns the names of the sectors that the server had when the client last connected: the first 256 of
// those that it has added, and none that the game makes on demand.
func (c *Client) Sectors() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.welcome.Sectors)
}

// Ready gives a value when [Client.Update] may have something to do or to report, such as an input that is due, or
// the connection has come or gone.
func (c *Client) Ready() <-chan struct{} { return c.ready }

// signal puts a value in a channel with room for one, unless it has one.
func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
