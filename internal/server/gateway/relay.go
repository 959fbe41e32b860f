package gateway

import (
	"bytes"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/cluster"
	"github.com/orrery/orrery/internal/server/link"
	"github.com/orrery/orrery/internal/value/wire"
)

// A player's connection has a relay to each other host whose sectors it uses, where it is served like any other.
// The link starts with the manifest's hash, the backlog and the player. Then a message to the sector's
// host is a string and a player's message, and one from it is a message to a player or else watchBegun.
// The string is the type of a command, a request or inputs, for a Hello the player with new roles, and for
// an Unwatch why the player has left.
//
// watchBegun answers each Watch: what follows of that sector is for that watch, and no earlier one.
const watchBegun byte = 0

// relayDrained is the other host's answer to a Renew, which on a relay's link has no other use. It follows all
// that the host had queued for the player.
const relayDrained byte = 255

// relay is the player's end of such a link. The connection's lock guards it.
type relay struct {
	connection *connection
	link       *link.Link
	// asked has the watches that have yet to begin, oldest first, and begun the last of each sector.
	asked   []*watch
	begun   map[string]*watch
	answers []*answer
	// drained is nil until the connection is dismissed, and then gets a value when nothing more is on its way.
	drained chan struct{}
}

// relayTo returns the relay to a host. The caller holds the lock.
func (c *connection) relayTo(there *cluster.Elsewhere) *relay {
	if r := c.relays[there.Host]; r != nil {
		return r
	}
	hello := wire.AppendCount(wire.AppendString(nil, c.gateway.manifest), c.config.Backlog)
	r := &relay{connection: c, link: there.Relay(cluster.AppendPlayer(hello, *c.player.Load())), begun: map[string]*watch{}}
	c.relays[there.Host] = r
	if c.follows.Load() {
		r.send(nil, protocol.Call{Kind: protocol.Follow, On: true})
	}
	c.relaying.Go(r.run)
	return r
}

// send needs no limit, as that on the calls under way is one.
func (r *relay) send(note []byte, call protocol.Call) {
	r.link.Send(call.Append(wire.AppendString(nil, note)))
}

// forward has another host answer a command or a request.
func (c *connection) forward(there *cluster.Elsewhere, a *answer, encodedType string, call protocol.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.relayTo(there)
	r.answers = append(r.answers, a)
	r.send([]byte(encodedType), call)
}

// closeRelays comes after the connection's last call.
func (c *connection) closeRelays() {
	c.mu.Lock()
	for _, r := range c.relays {
		r.link.Close()
	}
	c.mu.Unlock()
	c.relaying.Wait()
}

func (r *relay) run() {
	defer r.end()
	// What is left on the link holds back the other host, which then merges frames.
	for r.connection.pauseWhile(r.connection.behind) {
		data, err := r.link.Receive(context.Background())
		if err != nil || r.pass(data) != nil {
			return
		}
	}
}

// pass gives the player a message, unless it is for a watch that has ended.
func (r *relay) pass(data []byte) error {
	c, from := r.connection, wire.NewReader(data)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch kind := from.Byte(); kind {
	case watchBegun:
		if len(r.asked) > 0 {
			r.begun[r.asked[0].name] = r.asked[0]
			r.asked[0].started()
			r.asked = r.asked[1:]
		}
	case relayDrained:
		server.Signal(r.drained)
	case protocol.Frame, protocol.Controlled, protocol.Followed:
		switch w := r.begun[from.Text()]; {
		case w == nil || w.ended.Load():
		case c.isLarge(len(data)) && !c.hasRoom(false):
			w.endLocked(true, "the server has too much to send") // the other host cannot know that
		default:
			c.sendLocked(data, nil)
		}
	case protocol.Unwatched:
		w, again, reason := r.begun[from.Text()], from.Bool(), from.Text()
		if w != nil {
			w.endLocked(again || w.asked != c.player.Load(), reason)
		}
	case protocol.Result, protocol.Answer:
		id := from.Uvarint()
		if at := slices.IndexFunc(r.answers, func(a *answer) bool { return a.kind == kind && a.id == id }); at >= 0 {
			c.sendLocked(data, nil)
			r.answers[at].done()
			r.answers = slices.Delete(r.answers, at, at+1)
		}
	}
	return from.Err()
}

// end has the player ask again for all that the link has carried.
func (r *relay) end() {
	c := r.connection
	r.link.Close()
	c.mu.Lock()
	delete(c.relays, r.link.Peer())
	server.Signal(r.drained)
	for _, w := range c.watches {
		if w.relay == r {
			w.endLocked(true, server.ErrUnavailable.Error())
		}
	}
	c.mu.Unlock()
	for _, w := range r.asked {
		w.started()
	}
	for _, a := range r.answers {
		a.Fail(server.ErrUnavailable)
	}
}

// ServeRelay serves a connection that another host relays, and has authenticated and limited.
func (g *Gateway) ServeRelay(l *link.Link, hello []byte) {
	r := wire.NewReader(hello)
	// Frames are in the terms of this host's manifest, and the player has the other's.
	mayWatch := bytes.Equal(r.Bytes(), g.manifest)
	c := newConnection(g, &Config{Backlog: int(r.UpTo(math.MaxInt)), MaxWatches: math.MaxInt})
	c.player.Store(new(cluster.ReadPlayer(r)))
	if r.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(g.group.Context)
	var writer sync.WaitGroup
	writer.Go(func() {
		c.write(ctx, func(ctx context.Context, batch []message) error {
			for _, m := range batch {
				l.Send(m.head, m.body)
			}
			return l.Flush(ctx)
		})
	})
	for {
		data, err := l.Receive(ctx)
		if err != nil || c.handleRelayed(wire.NewReader(data), mayWatch) != nil {
			break
		}
	}
	c.close(websocket.StatusNormalClosure, "")
	c.unwatchAll()
	cancel()
	writer.Wait()
}

// handleRelayed carries out one message of a relay.
func (c *connection) handleRelayed(r *wire.Reader, mayWatch bool) error {
	note := r.Bytes()
	if isInputs(r.Rest()) {
		return c.takeRelayedInputs(note, r.Rest())
	}
	call, err := protocol.ReadCall(r.Take(r.Len()))
	if err != nil {
		return err
	}
	done := func() {}
	switch call.Kind {
	case protocol.Renew:
		c.send([]byte{relayDrained}, nil)
		return nil
	case protocol.Unwatch:
		c.setLeft(call.Sector, note)
	case protocol.Hello:
		from := wire.NewReader(note)
		player := cluster.ReadPlayer(from)
		if from.Err() == nil {
			c.player.Store(&player)
			c.wakeSectors()
		}
		return from.Err()
	case protocol.Watch:
		control := c.controlOf(call.Sector)
		done = c.supersede(call.Sector, done)
		c.send([]byte{watchBegun}, nil)
		if !mayWatch {
			c.send(protocol.AppendUnwatched(nil, call.Sector, true, "its host runs another release of the game"), nil)
			return nil
		}
		c.watch(call, control, done)
		return nil
	case protocol.Command, protocol.Request:
		definitions := c.gateway.group.Game.Definitions
		at := slices.IndexFunc(definitions, func(d *rules.Definition) bool { return d.Type != nil && d.Type.Encoded() == string(note) })
		if at < 0 {
			c.newAnswer(call, func() {}).Fail(server.ErrUnavailable)
			return nil
		}
		call.Type = definitions[at].Position
	}
	return c.dispatch(call, done)
}

// setLeft takes from the note of a relayed Unwatch why the player has left.
func (c *connection) setLeft(sector string, note []byte) {
	r := wire.NewReader(note)
	left := game.Left{Cause: game.LeftCause(r.Text()), Reason: r.Text()}
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.watches[sector]; w != nil && r.Err() == nil {
		w.left = left
	}
}
