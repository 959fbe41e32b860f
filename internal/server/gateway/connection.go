package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/limit"
	"github.com/orrery/orrery/internal/value/wire"
)

// connection is one socket of a player. Sectors only ever add to its queue, so they never wait for it.
type connection struct {
	gateway *Gateway
	config  *Config
	// A connection that another host relays, and limits, has no socket, raw, slot or allowance.
	socket    *websocket.Conn
	raw       *rawSocket
	slot      *limit.Slot
	allowance atomic.Pointer[limit.Allowance] // nil until it has authenticated
	player    atomic.Pointer[game.Player]
	login     login

	// Only the goroutine that reads uses these. They keep a message of inputs from allocating.
	received bytes.Buffer
	limited  io.LimitedReader
	inputs   protocol.InputsMessage
	reader   wire.Reader
	// uncharged counts the messages of inputs that the allowance has yet to be told of.
	uncharged int
	// unfollowed is closed to end what the last Follow has begun.
	unfollowed chan struct{}
	// loads is nil until a call has been for a dormant cell.
	loads *rate.Limiter

	wake chan struct{}
	// ending is closed once it is to be closed, with code and reason.
	ending chan struct{}
	// dropped ends once nothing more is to wait for the player.
	dropped       context.Context
	cancelDropped context.CancelFunc
	// starved means that a frame has been held back for lack of memory.
	starved atomic.Bool
	// follows means that the client has asked for outlooks.
	follows atomic.Bool
	// relaying counts the goroutines of its relays, and the one that attends to its avatar.
	relaying sync.WaitGroup

	mu      sync.Mutex
	queue   []message
	backlog int // the bytes that are queued or being written
	replies int // those of them that are not frames
	// drained, unless it is nil, is closed when there is next no backlog.
	drained chan struct{}
	watches map[string]*watch
	relays  map[string]*relay // by the id of the other host
	// controls counts the times that states have been asked for.
	controls uint64
	// controlNext is the sector whose next watch starts with states, as the last Control has asked for them, or "".
	controlNext string
	code        websocket.StatusCode
	reason      string
}

func newConnection(g *Gateway, config *Config) *connection {
	c := &connection{gateway: g, config: config, wake: make(chan struct{}, 1), ending: make(chan struct{}), watches: map[string]*watch{}}
	c.relays = map[string]*relay{}
	c.dropped, c.cancelDropped = context.WithCancel(context.Background())
	return c
}

// Player implements runner.Connection.
func (c *connection) Player() *game.Player { return c.player.Load() }

// Ending implements runner.Connection.
func (c *connection) Ending() <-chan struct{} { return c.ending }

const (
	// closeWithin is how long a connection that is ending may take to say so, and dropWithin how long one
	// that holds what others need.
	closeWithin, dropWithin = time.Second, 50 * time.Millisecond
	// drainWithin is how long closeAfterQueue waits for the queue.
	drainWithin = 5 * time.Second
	// helloWithin is how long a new socket may take to say hello, unless Config.Idle is less.
	helloWithin = 10 * time.Second
	// pingEvery is how often a player must show that it is there, unless Config.Idle is less.
	pingEvery = 10 * time.Second

	// closeTooMuch is for one that has gone past a limit, and may come back.
	closeTooMuch = websocket.StatusPolicyViolation
)

func (c *connection) close(code websocket.StatusCode, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeLocked(code, reason)
}

func (c *connection) closeLocked(code websocket.StatusCode, reason string) {
	if c.code == 0 {
		// A close frame has room for 123 bytes.
		c.code, c.reason = code, strings.ToValidUTF8(reason[:min(len(reason), 120)], "")
		close(c.ending)
	}
}

// closeAfterQueue is close, once what is queued has been written.
func (c *connection) closeAfterQueue(code websocket.StatusCode, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.code == 0 && c.backlog > 0 {
		c.drained = make(chan struct{})
	}
	c.closeLocked(code, reason)
}

// drop is close for a connection that is not waited for.
func (c *connection) drop(code websocket.StatusCode, reason string) {
	c.close(code, reason)
	c.cancelDropped()
}

// serve runs the connection, with session as its reader, until either side ends it. session calls welcomed once it has
// let the player in; until then a socket costs as little as it can.
func (c *connection) serve(session func(ctx context.Context, welcomed func())) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	clock := time.NewTicker(checkEvery)
	clock.Stop()
	defer clock.Stop()
	var group sync.WaitGroup
	group.Go(func() {
		session(ctx, func() {
			group.Go(func() { c.write(ctx, c.writeAll) })
			group.Go(func() { c.ping(ctx) })
			clock.Reset(checkEvery)
		})
		c.close(websocket.StatusNormalClosure, "")
	})
	var past progress
	for !server.IsClosed(c.ending) {
		select {
		case <-clock.C:
			c.checkProgress(&past)
		case <-c.ending:
		case <-c.gateway.group.Closing:
			c.close(websocket.StatusGoingAway, "the server is shutting down")
		}
	}
	c.unwatchAll()
	c.closeSocket()
	cancel()
	group.Wait()
	c.unwatchAll()
	c.closeRelays()
}

// closeSocket closes the socket, whatever the player does.
func (c *connection) closeSocket() {
	c.mu.Lock()
	drained := c.drained
	c.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-c.gateway.group.Closing:
		case <-c.dropped.Done():
		case <-time.After(drainWithin):
		}
	}
	cutOff := time.AfterFunc(closeWithin, func() { _ = c.raw.Close() })
	defer cutOff.Stop()
	defer context.AfterFunc(c.dropped, func() { cutOff.Reset(dropWithin) })()
	_ = c.socket.Close(c.code, c.reason) // the player may be gone
}

// ping has a player who is there send something. rawSocket notices one who does not.
func (c *connection) ping(ctx context.Context) {
	for c.pause(min(pingEvery, c.config.Idle)) {
		if c.backlogBytes() >= limit.LargeBody {
			continue // the progress of that download shows that the player is there, and the library would not wait for that
		}
		limited, cancel := context.WithTimeout(ctx, c.config.Idle)
		// The library gives up sooner on a ping that is stuck behind a long write, which has its own limit.
		for c.socket.Ping(limited) != nil && limited.Err() == nil && c.pause(dropWithin) {
			continue
		}
		cancel()
	}
}

// read returns the next message, or false if the connection is ending.
func (c *connection) read(ctx context.Context) (protocol.Call, bool) {
	data, ok := c.readMessage(ctx)
	if !ok {
		return protocol.Call{}, false
	}
	return c.readCall(data)
}

// readCall returns a call that has its own memory, or false if the connection is ending.
func (c *connection) readCall(data []byte) (protocol.Call, bool) {
	call, err := protocol.ReadCall(data)
	call.Value = bytes.Clone(call.Value)
	return call, c.isWellFormed(err)
}

// isWellFormed closes the connection if there is an error in what the player has sent.
func (c *connection) isWellFormed(err error) bool {
	if err != nil {
		c.close(protocol.CloseMalformed, err.Error())
	}
	return err == nil
}

// readMessage returns the bytes of the next message, which are valid until the next call, or false if the connection is ending.
func (c *connection) readMessage(ctx context.Context) ([]byte, bool) {
	kind, data, err := c.readBytes(ctx)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.drop(closeTooMuch, "nothing has come in time")
	}
	if err != nil {
		return nil, false
	}
	c.gateway.group.Metrics.Received.Add(float64(len(data)))
	switch {
	case len(data) > c.config.MaxMessage:
		c.close(protocol.CloseMalformed, "a message is too large")
	case kind != websocket.MessageBinary:
		c.close(protocol.CloseMalformed, "a message is not binary")
	default:
		return data, true
	}
	return nil, false
}

// keptReadBuffer is the most memory that a connection keeps from one message for the next.
const keptReadBuffer = 1 << 10

// readBytes reads one more byte of a message than it may have, if it has as many.
func (c *connection) readBytes(ctx context.Context) (kind websocket.MessageType, data []byte, err error) {
	first := c.player.Load() == nil
	if first {
		c.raw.limitWaiting(min(helloWithin, c.config.Idle))
		defer c.slot.SetGreeted(true)
	}
	defer c.raw.limitWaiting(0)
	kind, r, err := c.socket.Reader(ctx)
	if err != nil {
		return kind, nil, err
	}
	if !first {
		c.raw.limitWaiting(c.config.Idle)
	}
	c.limited = io.LimitedReader{R: r, N: int64(c.config.MaxMessage) + 1}
	c.received.Reset()
	_, err = c.received.ReadFrom(&c.limited)
	data = c.received.Bytes()
	if c.received.Cap() > keptReadBuffer {
		c.received = bytes.Buffer{}
	}
	return kind, data, err
}

// pause waits, and reports whether the connection is still open.
func (c *connection) pause(d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-c.ending:
		}
	}
	return !server.IsClosed(c.ending)
}

// pauseWhile waits for as long as something holds, and reports false if the connection ends meanwhile.
func (c *connection) pauseWhile(holds func() bool) bool {
	for holds() {
		if !c.pause(10 * time.Millisecond) {
			return false
		}
	}
	return true
}

// relaysWithin is how long a connection that is ending waits for other hosts.
const relaysWithin = 2 * time.Second

// dismiss closes a connection from the server's side, once the player has been sent what is on its way.
func (c *connection) dismiss(code websocket.StatusCode, reason string, cause game.LeftCause) {
	c.mu.Lock()
	if c.code != 0 || c.login.over.Load() {
		c.mu.Unlock()
		return
	}
	c.login.over.Store(true)
	c.login.left = game.Left{Cause: cause}
	if cause == game.LeftRemoved {
		c.login.left.Reason = reason
	}
	relays := slices.Collect(maps.Values(c.relays))
	for _, r := range relays {
		r.drained = make(chan struct{}, 1)
		r.send(nil, protocol.Call{Kind: protocol.Renew})
	}
	c.mu.Unlock()
	if len(relays) == 0 {
		c.closeAfterQueue(code, reason)
		return
	}
	// News of a removal travels on another link than the frames of the transaction that made it, and may overtake them.
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), relaysWithin)
		defer cancel()
		for _, r := range relays {
			select {
			case <-r.drained:
			case <-c.ending:
			case <-ctx.Done():
			}
		}
		c.closeAfterQueue(code, reason)
	}()
}
