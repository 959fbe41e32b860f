package sim

import (
	"slices"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/results"
	"github.com/orrery/orrery/internal/value/wire"
)

// networkLatency is the longest that a message between a client and a host takes, if nothing is in its way.
const networkLatency = 40 * time.Millisecond

// connection joins a client to the runner of one sector. It keeps the order of its messages until it is closed.
type connection struct {
	*sim
	client *client
	runner *runner
	closed bool
	// lastUp and lastDown are when the last message in each direction arrives.
	lastUp, lastDown time.Duration
	// Before slowUntil the player does not read, so that frames are held back.
	slowUntil time.Duration
	watch     *watch
}

func (c *connection) toHost(arrive func()) {
	c.lastUp = max(c.lastUp, c.now+c.upTo(networkLatency))
	c.after(c.lastUp-c.now, func() {
		if c.closed {
			// It may lie in some buffer until the client's next connection has overtaken it.
			c.after(c.upTo(2*time.Second), arrive)
		} else {
			arrive()
		}
	})
}

func (c *connection) toClient(arrive func()) {
	c.lastDown = max(c.lastDown, c.now+c.upTo(networkLatency))
	c.after(c.lastDown-c.now, func() {
		if !c.closed {
			arrive()
		}
	})
}

func (c *connection) close() {
	if !c.closed {
		c.trace("%s loses the connection to %s", c.client.name, c.runner.label)
		c.closed = true
		delete(c.client.connections, c.runner.name)
	}
}

// call is one copy of a command at the host. It implements sector.Caller.
type call struct {
	connection *connection
	order      order
	id         results.ID
}

func (c *connection) sendCommand(o order, message protocol.Call) {
	c.toHost(func() {
		if c.strikes(refusedCall, 8) {
			return
		}
		payload, err := c.runner.host.program.server.NewCommand(o)
		c.must(RunsOn, err)
		caller := &call{c, o, results.IDOf(c.client.name, message)}
		c.trace("%s gets from %s the command %+v, with id %d after %d", c.runner.label, c.client.name, o, message.ID, message.After)
		c.runner.post(&sector.Command{
			Call: sector.Call{Player: *c.client.player, Payload: payload, Subject: message.Key, Caller: caller},
			ID:   caller.id, After: message.After,
		})
	})
}

func (k *call) Connection() any { return k.connection }

func (k *call) answer(outcome protocol.Outcome) {
	c := k.connection
	outcome.ID = k.id.Number
	c.trace("%s answers command %d of %s with status %d %q", c.runner.label, k.order.Serial, c.client.name, outcome.Status, outcome.Reason)
	c.checker.answering(c.runner, k, outcome)
	data := outcome.Append(nil, protocol.Result)
	c.toClient(func() { c.client.settle(protocol.ReadOutcome(wire.NewReader(data[1:]))) })
}

// watch is a connection's view of its sector, for as long as that stays loaded. It implements sector.Watcher.
type watch struct {
	connection *connection
	ended      bool
	hearing    hearing
}

// plan is how a watch stood as a batch was sealed.
type plan struct {
	watch  *watch
	player *game.Player
	paused bool
}

// marker follows a batch's frame, or stands in for it if there is none. It is no part of the protocol, but tells the
// checks what the client must have by then.
type marker struct {
	plan
	dump      *dump
	lastEvent uint64
}

func (c *connection) startWatch(resume uint64) {
	w := &watch{connection: c, hearing: hearing{resume: resume}}
	c.watch = w
	input := &sector.Watch{Watcher: w}
	input.Viewer.Resume, input.Viewer.Backlog = resume, pick(c.random, []int{40, 1 << 20})
	if st := c.client.steering; st != nil {
		input.Control = func() uint64 { return st.asked }
	}
	input.Viewer.Edits = resume%3 != 2 // most clients ask
	c.toHost(func() {
		c.trace("%s is watched by %s, from event %d", c.runner.label, c.client.name, resume)
		if !c.runner.post(input) || !c.runner.isWatchedBy(w) {
			w.end()
		}
	})
}

func (r *runner) isWatchedBy(w *watch) bool {
	return slices.ContainsFunc(r.driver.machine.Watches(), func(other *sector.Watch) bool { return other.Watcher == w })
}

// end stops the frames. The client hears of that after those that are on their way.
func (w *watch) end() {
	c := w.connection
	w.ended = true
	c.toClient(func() {
		if c.watch == w {
			c.watch = nil
		}
	})
}

func (w *watch) Connection() any         { return w.connection }
func (w *watch) Player() *game.Player    { return w.connection.client.player }
func (w *watch) Ended() bool             { return w.ended || w.connection.closed }
func (w *watch) Left() (game.Left, bool) { return game.Left{Cause: game.LeftDisconnected}, true }

func (w *watch) Refuse(*game.Player, string) {
	w.connection.reach("a refused watch")
	w.end()
	w.connection.toClient(func() { w.connection.client.forget(w.connection.runner.name) })
}

func (w *watch) plan(planned *sector.Watch) plan {
	c := w.connection
	return plan{w, w.Player(), c.now < c.slowUntil && !planned.IsLast()}
}

func (w *watch) sendFrame(frame sector.Frame) {
	c, data := w.connection, slices.Concat(frame.Head, frame.Body)
	c.digest.Write(data)
	if !w.ended {
		c.toClient(func() { c.client.receiveFrame(w, data) })
	}
}

func (w *watch) sendMarker(m marker) {
	if c := w.connection; !w.ended {
		c.toClient(func() { c.checker.checkClient(m) })
	}
}
