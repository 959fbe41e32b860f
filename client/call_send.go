package client

import (
	"cmp"
	"container/list"
	"context"
	"slices"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
)

// A pendingCall is a command, request or locate that has no final outcome. The client's lock guards it.
type pendingCall struct {
	// Call.ID is 0 while no sector can have applied it. Once it has an ID, it keeps that and its Sector until
	// the sector answers "moved", so that the sector recognises it when it is sent again.
	protocol.Call
	Pending
	name string // of its payload's type
	// pinned is set if its payload holds an entity. An id means something else in another sector, so it cannot follow its key.
	pinned bool
	// follower is nil unless it is a view's command that can follow the avatar with other ids. held is not nil while a
	// view's command waits to be addressed. It then holds up the later ones.
	follower *follower
	held     *hold
	// sectorConfirmed is set if the server has named its Sector, which therefore exists.
	sectorConfirmed bool
	// locatedEarly is set if its key was last located while earlier commands, which may yet create it, had no outcome.
	locatedEarly bool

	ctx         context.Context
	stopWaiting func() bool   // for ctx to end
	element     *list.Element // in Client.commands or Client.requests, or nil once it is complete

	player    string // who the client was when the call got its ID
	timesSent int    // with that ID
	// sendNumber is sequencer.sends as of its last sending, or 0 if it has not been sent on this connection.
	sendNumber uint64
	retry      retryTimer
}

// locating reports whether the call has only a key, and so is sent as a Locate.
func (call *pendingCall) locating() bool {
	return call.Sector == "" && call.Key != ""
}

// start adds a call to the pending ones, and sends it until it has a final outcome or ctx ends.
func (c *Client) start(ctx context.Context, call *pendingCall) *Pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := cmp.Or(ctx.Err(), context.Cause(c.ctx)); err != nil {
		return failed(err)
	}
	call.ctx, call.done = ctx, make(chan struct{})
	call.stopWaiting = context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.complete(call, game.Result{}, ctx.Err())
		c.sendCommands()
	})
	call.element = c.listOf(call).PushBack(call)
	if call.held != nil {
		c.addressToAvatar(call)
	}
	if call.Kind == protocol.Command && call.locating() && !c.canRoute(call) {
		c.locate(call)
	}
	c.dispatch(call)
	return &call.Pending
}

// failCalls ends the calls of a client that has stopped.
func (c *Client) failCalls() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.allCalls() {
		c.complete(call, game.Result{}, context.Cause(c.ctx))
	}
}

// The functions from here on are called with the lock held.

func (c *Client) listOf(call *pendingCall) *list.List {
	if call.Kind == protocol.Command {
		return &c.commands
	}
	return &c.requests
}

func (c *Client) allCalls() (calls []*pendingCall) {
	for _, l := range []*list.List{&c.commands, &c.requests} {
		for e := l.Front(); e != nil; e = e.Next() {
			calls = append(calls, e.Value.(*pendingCall))
		}
	}
	return calls
}

// complete gives the caller the result of a call, unless it is complete already.
func (c *Client) complete(call *pendingCall, result game.Result, err error) {
	if call.element == nil {
		return
	}
	c.listOf(call).Remove(call.element)
	delete(c.inFlight, call.ID)
	call.stopWaiting()
	call.retry.cancel()
	call.release()
	call.element, call.Value = nil, nil
	call.result, call.err = result, err
	close(call.done)
}

// dispatch sends a request or a locate at once, and a command when its turn has come.
func (c *Client) dispatch(call *pendingCall) {
	if call.Kind == protocol.Command {
		c.sendCommands()
	} else {
		c.sendCall(call)
	}
}

// sendCall sends a call, unless it is in flight, is backing off, has been given up, or has no connection to go on.
func (c *Client) sendCall(call *pendingCall) {
	if c.conn == nil || c.inFlight[call.ID] != nil || call.retry.timer != nil || call.held != nil || call.element == nil || call.ctx.Err() != nil {
		return
	}
	if call.ID == 0 {
		call.ID = c.ids.next(time.Now())
		call.player, call.timesSent = c.welcome.Player, 0
	}
	call.timesSent++
	c.inFlight[call.ID] = call
	if call.locating() {
		c.send(protocol.Call{Kind: protocol.Locate, ID: call.ID, Key: call.Key})
		return
	}
	c.sequencer.sends++
	call.sendNumber = c.sequencer.sends
	kind := protocol.KindRequest
	if call.Kind == protocol.Command {
		kind = protocol.KindCommand
		call.Session = c.ids.session
	}
	call.Type = slices.IndexFunc(c.conn.manifest, func(t *protocol.Type) bool { return t.Kind == kind && t.Name == call.name })
	c.send(call.Call)
}

// resend starts every call afresh on a new connection.
func (c *Client) resend() {
	clear(c.inFlight)
	for _, call := range c.allCalls() {
		call.retry.cancel()
		call.sendNumber, call.retry.failures, call.locatedEarly = 0, 0, false
		switch {
		case call.Kind != protocol.Command:
			c.sendCall(call)
		case call.ID != 0 && !call.locating() && call.player != c.welcome.Player:
			// A sector knows a repeat only by its player and id.
			c.complete(call, game.Result{Status: game.Unknown, Reason: "the client has reconnected as another player"}, nil)
		}
	}
	c.sendCommands()
}
