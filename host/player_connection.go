package host

import (
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/protocol"
)

// connection is one socket of a player. Sectors only ever add to its queue, so they never wait for it.
type connection struct {
	host   *Host
	config *HandlerConfig
	socket *websocket.Conn // nil for a visitor
	player atomic.Pointer[game.Player]
	wake   chan struct{}
	// ending is closed once it is to be closed, with code and reason.
	ending   chan struct{}
	relaying sync.WaitGroup
	buffer   []byte // where its writer joins the parts of a message

	mu      sync.Mutex
	queue   []message
	backlog int // the bytes that are queued or being written
	replies int // those of them that are not frames
	watches map[string]*watch
	relays  map[string]*relay // by the id of the other host
	code    websocket.StatusCode
	reason  string
}

// message is sent as its two parts together. Either may be shared with other connections.
type message struct{ head, body []byte }

func (m message) replyBytes() int {
	if m.head[0] == protocol.Frame {
		return 0
	}
	return len(m.head) + len(m.body)
}

func newConnection(h *Host, config *HandlerConfig) *connection {
	return &connection{host: h, config: config, wake: make(chan struct{}, 1), ending: make(chan struct{}), watches: map[string]*watch{}}
}

func (c *connection) send(head, body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sendLocked(head, body)
}

func (c *connection) sendLocked(head, body []byte) {
	if c.code != 0 {
		return
	}
	c.queue, c.backlog = append(c.queue, message{head, body}), c.backlog+len(head)+len(body)
	c.replies += message{head, body}.replyBytes()
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// behind reports whether the player has more waiting than it may.
func (c *connection) behind() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.backlog > c.config.Backlog
}

// nudge has each sector that it watches plan a frame.
func (c *connection) nudge() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.watches {
		if w.sector != nil {
			w.sector.signal()
		}
	}
}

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

// closeWithin is how long a connection that is ending may take to say so.
const closeWithin = time.Second

// serve runs the connection, with talk as its reader, until either side ends it.
func (c *connection) serve(talk func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var group sync.WaitGroup
	group.Go(func() {
		talk(ctx)
		c.close(websocket.StatusNormalClosure, "")
	})
	group.Go(func() {
		// One timer does for the limits on all the writes.
		writing, giveUp := context.WithCancel(ctx)
		limit := time.AfterFunc(c.config.Idle, giveUp)
		limit.Stop()
		c.write(ctx, func(batch []message) error {
			limit.Reset(c.config.Idle)
			defer limit.Stop()
			return c.writeAll(writing, batch)
		})
	})
	group.Go(func() { c.ping(ctx) })
	select {
	case <-c.ending:
	case <-c.host.closing:
		c.close(websocket.StatusGoingAway, "the server is shutting down")
	}
	c.unwatchAll()
	// Ending ctx drops the socket, if a read or a write is waiting on it.
	limit := time.AfterFunc(closeWithin, cancel)
	defer limit.Stop()
	_ = c.socket.Close(c.code, c.reason) // the player may be gone
	cancel()
	group.Wait()
	c.unwatchAll()
	c.closeRelays()
}

func (c *connection) ping(ctx context.Context) {
	clock := time.NewTicker(min(protocol.Heartbeats*2/3, c.config.Idle))
	defer clock.Stop()
	var pings sync.WaitGroup
	defer pings.Wait()
	for {
		select {
		case <-clock.C:
		case <-ctx.Done():
			return
		}
		if c.player.Load() != nil && !c.behind() {
			c.send([]byte{protocol.Heartbeat}, nil)
		}
		pings.Go(func() {
			limited, cancel := context.WithTimeout(ctx, c.config.Idle)
			defer cancel()
			// The library gives up sooner on a ping that is stuck behind a long write, which has its own limit.
			if c.socket.Ping(limited) != nil && limited.Err() != nil {
				c.close(websocket.StatusPolicyViolation, "no answer to a ping")
			}
		})
	}
}

// write gives all that is queued to transmit, until ctx ends or that fails.
func (c *connection) write(ctx context.Context, transmit func([]message) error) {
	var batch []message
	for {
		select {
		case <-c.wake:
		case <-ctx.Done():
			return
		}
		c.mu.Lock()
		batch, c.queue = c.queue, batch[:0]
		c.mu.Unlock()
		err := transmit(batch)
		size, replies := 0, 0
		for _, m := range batch {
			size, replies = size+len(m.head)+len(m.body), replies+m.replyBytes()
		}
		if clear(batch); err != nil {
			c.close(websocket.StatusPolicyViolation, "too slow")
			return
		}
		c.mu.Lock()
		wasBehind := c.backlog > c.config.Backlog
		c.backlog, c.replies = c.backlog-size, c.replies-replies
		c.mu.Unlock()
		if wasBehind {
			c.nudge()
		}
	}
}

// keptBuffer is the size up to which a connection keeps its buffer from one write to the next.
const keptBuffer = 4 << 10

func (c *connection) writeAll(ctx context.Context, batch []message) error {
	size := 0
	defer func() { c.host.metrics.sent.Add(float64(size)) }()
	whole := c.buffer
	for _, m := range batch {
		data := m.head
		if len(m.body) > 0 {
			whole = append(append(whole[:0], m.head...), m.body...)
			data = whole
		}
		if err := c.socket.Write(ctx, websocket.MessageBinary, data); err != nil {
			return err
		}
		size += len(data)
	}
	if cap(whole) <= keptBuffer {
		c.buffer = whole
	}
	return nil
}

// read returns the next message, or false if the connection is ending.
func (c *connection) read(ctx context.Context) (protocol.Call, bool) {
	kind, r, err := c.socket.Reader(ctx)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, int64(c.config.MaxMessage)+1))
	}
	if err != nil {
		return protocol.Call{}, false
	}
	c.host.metrics.received.Add(float64(len(data)))
	call, err := protocol.ReadCall(data)
	switch {
	case len(data) > c.config.MaxMessage:
		c.close(protocol.CloseMalformed, "a message is too large")
	case kind != websocket.MessageBinary:
		c.close(protocol.CloseMalformed, "a message is not binary")
	case err != nil:
		c.close(protocol.CloseMalformed, err.Error())
	default:
		return call, true
	}
	return call, false
}
