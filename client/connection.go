package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/value/wire"
)

// handshakeTimeout is how long getting a token may take, or making a connection with that.
const handshakeTimeout = 30 * time.Second

// A connection is one WebSocket to the server, from its welcome until it breaks.
type connection struct {
	socket   *websocket.Conn
	manifest []*protocol.Type
	tick     time.Duration
	wake     chan struct{} // has a value when there is something in the outbox
	// expiring has a value when the server has asked for a fresh token.
	expiring chan struct{}
	watchdog watchdog
	outbox   [][]byte // under the client's lock
}

// send queues a message, unless there is no connection. The caller holds the lock.
func (c *Client) send(message protocol.Call) {
	if c.conn != nil {
		c.conn.queue(message.Append(nil))
	}
}

// queue adds a message to the outbox. The caller holds the client's lock.
func (conn *connection) queue(message []byte) {
	conn.outbox = append(conn.outbox, message)
	signal(conn.wake)
}

// connect makes a connection, and sends every watch and pending call on it.
func (c *Client) connect(ctx context.Context) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	token, err := c.token(ctx)
	if err != nil {
		return nil, err
	}
	hello := protocol.Call{Kind: protocol.Hello, Token: token, Client: c.secret, Since: c.since}
	socket, _, err := websocket.Dial(ctx, c.config.URL, &websocket.DialOptions{Subprotocols: []string{protocol.Subprotocol}}) //nolint:bodyclose // Dial does
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(maxMessage)
	conn := &connection{socket: socket, wake: make(chan struct{}, 1), expiring: make(chan struct{}, 1)}
	welcome, err := c.handshake(ctx, conn, hello)
	if err != nil {
		_ = socket.CloseNow() // it may be closed
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	conn.manifest, conn.tick = welcome.Manifest, welcome.Interval
	c.conn, c.welcome = conn, welcome
	c.ids.setClock(welcome.Clock, time.Now())
	if c.view != nil {
		c.send(protocol.Call{Kind: protocol.Follow, On: true})
	}
	for _, m := range c.mirrors {
		c.sendWatch(m)
	}
	c.resend()
	signal(c.ready)
	return conn, nil
}

// handshake logs in, and checks that the server has the game's types as the client knows them.
func (c *Client) handshake(ctx context.Context, conn *connection, hello protocol.Call) (*protocol.WelcomeMessage, error) {
	if conn.socket.Subprotocol() != protocol.Subprotocol {
		return nil, fmt.Errorf("%w: the server does not speak %s", ErrOutdated, protocol.Subprotocol)
	}
	_ = conn.socket.Write(ctx, websocket.MessageBinary, hello.Append(nil)) // the read says why not
	data, err := conn.read(ctx)
	if err != nil {
		return nil, err
	}
	r := wire.NewReader(data)
	if r.Byte() != protocol.Welcome {
		r.Damaged("the first message is no welcome")
	}
	welcome := protocol.ReadWelcome(r)
	if err := r.End(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	if err := mirror.Fits(c.game, welcome.Manifest); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOutdated, err)
	}
	return welcome, nil
}

// fatalErrors has the error for each close code after which the client does not connect again.
var fatalErrors = map[websocket.StatusCode]error{
	protocol.CloseVersion:      ErrOutdated,
	protocol.CloseUnauthorized: ErrUnauthorized,
	protocol.CloseRemoved:      ErrRemoved,
	protocol.CloseMalformed:    ErrProtocol,
}

func isFatal(err error) bool {
	return errors.Is(err, ErrOutdated) || errors.Is(err, ErrUnauthorized) || errors.Is(err, ErrRemoved) || errors.Is(err, ErrProtocol)
}

// run serves one connection after another, until the client stops.
func (c *Client) run(conn *connection) {
	defer close(c.done)
	defer signal(c.ready)
	defer c.failCalls()
	var err error
	for failures := 0; ; failures++ {
		if conn != nil {
			began := time.Now()
			err = c.serve(conn)
			// A connection that is dropped at once counts as a failure, so the back-off goes on growing.
			if time.Since(began) > c.config.MaxBackoff {
				failures = 0
			}
		}
		if isFatal(err) {
			c.stop(err)
		}
		if c.ctx.Err() != nil {
			return
		}
		c.config.Logger.Info("orrery: there is no connection", "error", err)
		select {
		case <-time.After(c.config.backOff(failures)):
		case <-c.ctx.Done():
			return
		}
		conn, err = c.connect(c.ctx)
	}
}

// serve reads a connection until it ends, and returns why.
func (c *Client) serve(conn *connection) (err error) {
	ctx, cancel := context.WithCancelCause(c.ctx)
	var tasks sync.WaitGroup
	tasks.Go(func() { c.write(ctx, conn) })
	tasks.Go(func() { c.renewTokens(ctx, conn) })
	tasks.Go(func() { cancel(conn.watchdog.watch(ctx)) })
	for err == nil {
		var data []byte
		data, err = conn.read(ctx)
		if err == nil {
			err = c.receive(conn, data)
		}
	}
	if !isFatal(err) && errors.Is(context.Cause(ctx), errSilent) {
		err = errSilent
	}
	cancel(nil)
	_ = conn.socket.CloseNow() // it may be closed
	defer tasks.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn = nil
	for _, m := range c.mirrors {
		m.streaming = false
	}
	signal(c.ready)
	return err
}

func (c *Client) write(ctx context.Context, conn *connection) {
	for {
		select {
		case <-conn.wake:
		case <-ctx.Done():
			return
		}
		c.mu.Lock()
		batch := conn.outbox
		conn.outbox = nil
		c.mu.Unlock()
		for _, message := range batch {
			if conn.socket.Write(ctx, websocket.MessageBinary, message) != nil {
				return // the reader finds out why, which may be a close code
			}
		}
	}
}

// receive handles a message after the welcome. It decodes outside the lock, and acts only if all of it is well formed.
func (c *Client) receive(conn *connection, data []byte) error {
	r := wire.NewReader(data)
	act := func() error { return nil }
	switch kind := r.Byte(); kind {
	case protocol.Frame, protocol.Controlled, protocol.Followed:
		update := protocol.ReadUpdate(kind, r, conn.manifest)
		act = func() error { c.queueFrame(update, len(data)); return nil }
	case protocol.Avatar:
		sector, key := r.Text(), r.Text()
		act = func() error { c.setAvatar(sector, key); return nil }
	case protocol.Result, protocol.Answer:
		outcome := protocol.ReadOutcome(r)
		act = func() error { return c.handleOutcome(outcome) }
	case protocol.Unwatched:
		sector, again, reason := r.Text(), r.Bool(), r.Text()
		act = func() error { c.handleUnwatched(sector, again, reason); return nil }
	case protocol.Roles:
		roles := r.Strings()
		act = func() error { c.setRoles(roles); return nil }
	case protocol.Login:
		since := r.UpTo(protocol.MaxNumber)
		act = func() error { c.since = cmp.Or(c.since, since); return nil }
	case protocol.Expiring:
		signal(conn.expiring)
	case protocol.Heartbeat:
	default:
		r.Damaged("%d is no message", kind)
	}
	if err := r.End(); err != nil {
		return fmt.Errorf("%w: %w", ErrProtocol, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return act()
}
