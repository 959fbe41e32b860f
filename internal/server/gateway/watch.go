package gateway

import (
	"errors"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/cluster"
	"github.com/orrery/orrery/internal/server/limit"
	"github.com/orrery/orrery/internal/server/runner"
	"github.com/orrery/orrery/internal/value/wire"
)

// watch is one connection's view of one sector, for as long as that stays loaded. It implements runner.Watcher.
type watch struct {
	connection *connection
	name       string
	// It has a sector of this host, or a relay to another. asked is the player as that relay has asked for it.
	sector  *runner.Runner
	relay   *relay
	asked   *game.Player
	started func() // is called once that relay has begun it, or failed to
	// ended is set, under the connection's lock, once nothing more may be sent for it.
	ended atomic.Bool
	// left says why, and is not changed after that. superseded keeps the player present until a new watch has started.
	left       game.Left
	superseded atomic.Bool
	// control is as sector.Watch has it. A relay leaves it to the other host.
	control atomic.Uint64
	// For a frame that is being written, so many bytes count against its player and against the host. They are guarded
	// by the connection's lock.
	expected, expectedOfHost int
}

// watch starts a watch, and calls done once that has begun or failed.
func (c *connection) watch(call protocol.Call, control uint64, done func()) {
	name := call.Sector
	done = c.supersede(name, done)
	s, err := c.gateway.cluster.Find(name)
	if err == nil && c.isDormant(s) {
		err = server.ErrUnavailable
	}
	there, relayed := errors.AsType[*cluster.Elsewhere](err)
	relayed = relayed && c.socket != nil
	w := &watch{connection: c, name: name, sector: s, started: done}
	w.control.Store(control)
	c.mu.Lock()
	switch {
	case err != nil && !relayed:
	case len(c.watches) >= c.config.MaxWatches:
		err = errors.New("too many sectors are watched")
	case relayed:
		c.watches[name], err = w, nil
		w.relay, w.asked = c.relayTo(there), c.player.Load()
		w.relay.asked = append(w.relay.asked, w)
		if w.control.Swap(0) != 0 {
			w.relay.send(nil, protocol.Call{Kind: protocol.Control, Sector: name, On: true})
		}
		w.relay.send(nil, call)
	default:
		c.watches[name] = w
	}
	c.mu.Unlock()
	switch {
	case c.isTemporary(err), errors.Is(err, server.ErrNoSector) && c.gateway.cluster.IsDeclared(name):
		c.send(protocol.AppendUnwatched(nil, name, true, server.ErrUnavailable.Error()), nil)
		done()
	case err != nil:
		c.send(protocol.AppendUnwatched(nil, name, false, rules.Summary(err)), nil)
		done()
	case !relayed:
		s.Watch(c, w, replicator.Viewer{Resume: call.Resume, Edits: call.Edits, Backlog: c.config.Backlog}, done)
	}
}

// isTemporary reports whether a failure to find a sector may be over when the player asks again. The sector of a
// relayed connection exists, or it would not have been relayed.
func (c *connection) isTemporary(err error) bool {
	return err != nil && c.socket == nil || errors.Is(err, server.ErrUnavailable)
}

// unwatchLocked ends a watch, if there is one. Its sector notices at its next turn.
func (c *connection) unwatchLocked(name string) {
	if w := c.watches[name]; w != nil {
		delete(c.watches, name)
		w.noteLeftLocked()
		w.ended.Store(true)
		w.expectLocked(0, false)
		if w.relay != nil {
			note := wire.AppendString(wire.AppendString(nil, w.left.Cause), w.left.Reason)
			w.relay.send(note, protocol.Call{Kind: protocol.Unwatch, Sector: name})
		} else {
			w.sector.Wake()
		}
	}
}

func (c *connection) unwatchAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name := range c.watches {
		c.unwatchLocked(name)
	}
}

// endLocked ends a watch from the server's side, and tells the player whether to ask again.
func (w *watch) endLocked(again bool, reason string) {
	c := w.connection
	if !w.ended.Load() {
		w.left = game.Left{Cause: game.LeftRefused, Reason: reason}
		if again {
			w.left = game.Left{Cause: game.LeftInterrupted}
		}
		c.unwatchLocked(w.name)
		c.sendLocked(protocol.AppendUnwatched(nil, w.name, again, reason), nil)
	}
}

func (w *watch) Connection() any         { return w.connection }
func (w *watch) Player() *game.Player    { return w.connection.player.Load() }
func (w *watch) Ended() bool             { return w.ended.Load() }
func (w *watch) Left() (game.Left, bool) { return w.left, !w.superseded.Load() }
func (w *watch) Control() uint64         { return w.control.Load() }
func (w *watch) Follows() bool           { return w.connection.follows.Load() }
func (w *watch) Behind() bool            { return w.connection.behind() }
func (w *watch) IsLarge(size int) bool   { return w.connection.isLarge(size) }

func (w *watch) Interrupt() {
	w.connection.mu.Lock()
	defer w.connection.mu.Unlock()
	w.endLocked(true, server.ErrUnavailable.Error())
}

// Refuse ends a watch for good, unless the player's roles have changed since the game was asked.
func (w *watch) Refuse(asked *game.Player, reason string) {
	w.connection.mu.Lock()
	defer w.connection.mu.Unlock()
	w.endLocked(asked != w.Player(), reason)
}

func (w *watch) HasRoom(shared bool) bool {
	c := w.connection
	if c.hasRoom(shared) {
		return true
	}
	c.starved.Store(true)
	c.gateway.unsent.Await(w.sector, w.sector.Wake)
	return false
}

func (w *watch) Expect(size int, shared bool) {
	w.connection.mu.Lock()
	defer w.connection.mu.Unlock()
	if !w.ended.Load() {
		w.expectLocked(size, shared)
	}
}

func (w *watch) expectLocked(size int, shared bool) {
	c, ofHost := w.connection, size
	if shared {
		ofHost = 0
	}
	if allowance := c.allowance.Load(); allowance != nil {
		allowance.Queued.Add(int64(size - w.expected))
	}
	c.gateway.unsent.Expect(ofHost - w.expectedOfHost)
	w.expected, w.expectedOfHost = size, ofHost
}

func (w *watch) Reserve(f sector.Frame) {
	if f.Size() >= limit.LargeBody {
		w.connection.hold(message{f.Head, f.Body})
	}
}

func (w *watch) Deliver(f sector.Frame, durable bool) {
	c := w.connection
	c.mu.Lock()
	if durable && !w.ended.Load() {
		c.sendLocked(f.Head, f.Body)
	}
	c.mu.Unlock()
	if f.Size() >= limit.LargeBody {
		c.release(message{f.Head, f.Body})
	}
}

// noteLeftLocked records why a watch is ending, unless that is known. It comes before ended is set.
func (w *watch) noteLeftLocked() {
	switch c := w.connection; {
	case w.left.Cause != "":
	case c.login.over.Load():
		w.left = c.login.left
	case c.code == websocket.StatusGoingAway:
		w.left.Cause = game.LeftInterrupted
	case c.code != 0:
		w.left.Cause = game.LeftDisconnected
	default:
		w.left.Cause = game.LeftUnwatched
	}
}

// supersede ends a watch for which the player asks anew, as a client does to get a fresh snapshot. The player stays
// present in the sector until the result is called in place of done, which the sector does as it starts the new watch.
func (c *connection) supersede(name string, done func()) func() {
	_, err := c.gateway.cluster.Find(name)
	there, elsewhere := errors.AsType[*cluster.Elsewhere](err)
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.watches[name]
	switch {
	case old == nil:
		return done
	case old.relay == nil:
		old.superseded.Store(true)
		c.unwatchLocked(name)
		return func() {
			old.superseded.Store(false)
			old.sector.Wake()
			done()
		}
	case elsewhere && there.Host == old.relay.link.Peer():
		// That host is sent no Unwatch, and supersedes its own watch when the Watch comes.
		delete(c.watches, name)
		old.ended.Store(true)
	default:
		c.unwatchLocked(name)
	}
	return done
}
