package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"golang.org/x/time/rate"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/cluster"
	"github.com/orrery/orrery/internal/value/wire"
)

// So many of one connection's calls may be under way, and so many of those may be requests, whose
// answers can be large. Further ones are not read.
const maxUnanswered, maxRequests = protocol.Window, 16

// Each watch costs its sector a snapshot, so a connection's watches of one sector are slowed to this.
const watchesPerSecond, watchBurst = 2, 8

// listen serves a player's messages until the connection ends.
func (c *connection) listen() {
	allowance := c.allowance.Load()
	unanswered, requests := make(chan struct{}, maxUnanswered), make(chan struct{}, maxRequests)
	watched := map[string]*rate.Limiter{}
	for {
		// Closing the socket ends the read. A context that could end would cost each message a callback.
		data, ok := c.readMessage(context.Background())
		if !ok {
			return
		}
		if isInputs(data) {
			if !c.isWellFormed(c.takeInputs(data)) || !c.chargeInputs(allowance) {
				return
			}
			continue
		}
		call, ok := c.readCall(data)
		if !ok || !c.pause(max(allowance.Message(), c.watchDelay(call, watched))) || !c.pauseWhile(c.tooManyReplies) {
			return
		}
		done := func() { <-unanswered }
		if call.Kind == protocol.Request {
			if !c.take(requests) {
				return
			}
			done = func() { <-unanswered; <-requests }
		}
		if !c.take(unanswered) {
			return
		}
		if !c.isWellFormed(c.dispatch(call, done)) {
			return
		}
	}
}

// take waits for a place, and reports whether it got one before the connection ended.
func (c *connection) take(places chan<- struct{}) bool {
	select {
	case places <- struct{}{}:
		return true
	case <-c.ending:
		return false
	}
}

func (c *connection) watchDelay(call protocol.Call, watched map[string]*rate.Limiter) time.Duration {
	if call.Kind != protocol.Watch {
		return 0
	}
	if _, err := c.gateway.cluster.Find(call.Sector); err != nil && !errors.Is(err, server.ErrElsewhere) {
		return 0
	}
	if watched[call.Sector] == nil {
		if len(watched) >= 2*c.config.MaxWatches { // a player who roams watches ever new sectors
			maps.DeleteFunc(watched, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= watchBurst })
		}
		watched[call.Sector] = rate.NewLimiter(watchesPerSecond, watchBurst)
	}
	return watched[call.Sector].Reserve().Delay()
}

// tooManyReplies reports whether the player has too much waiting apart from frames, which are merged. A player
// who does not take answers is given no more to leave lying.
func (c *connection) tooManyReplies() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.replies > c.config.Backlog || c.backlog > c.config.Backlog && len(c.queue) > 16*maxUnanswered
}

// dispatch starts a call, and has done called when it is over. It fails for one that no client makes.
func (c *connection) dispatch(call protocol.Call, done func()) error {
	if !c.mayCall() {
		done()
		return nil
	}
	switch call.Kind {
	case protocol.Renew:
		c.renew(call.Token)
		done()
	case protocol.Watch:
		c.watch(call, c.controlOf(call.Sector), done)
	case protocol.Unwatch:
		c.mu.Lock()
		c.controlNext = ""
		c.unwatchLocked(call.Sector)
		c.mu.Unlock()
		done()
	case protocol.Control:
		c.control(call)
		done()
	case protocol.Follow:
		c.follow(call)
		done()
	case protocol.Locate:
		c.newAnswer(call, done).Answer(c.locate(call.Key))
	case protocol.Command, protocol.Request:
		return c.submit(call, done)
	default:
		return errors.New("a second hello")
	}
	return nil
}

func (c *connection) submit(call protocol.Call, done func()) error {
	a, kind := c.newAnswer(call, done), rules.Command
	if call.Kind == protocol.Request {
		kind = rules.Request
	}
	d := c.gateway.group.Game.DefinitionAt(call.Type)
	if d == nil || d.Kind != kind || call.ID == 0 {
		return fmt.Errorf("type %d is no %s, or its id is 0", call.Type, kind)
	}
	r := wire.NewReader(call.Value)
	d.Type.Schema.Skip(r, 1)
	if r.End() != nil {
		return fmt.Errorf("a %s: %w", d.Name, r.Err())
	}
	s, err := c.gateway.cluster.Find(call.Sector)
	if len(call.Value) > rules.MaxCommand {
		err = fmt.Errorf("it takes %d bytes, and the limit is %d", len(call.Value), rules.MaxCommand)
	}
	switch there, elsewhere := errors.AsType[*cluster.Elsewhere](err); {
	case elsewhere && c.socket != nil:
		c.forward(there, a, d.Type.Encoded(), call)
	case c.isTemporary(err):
		a.Fail(err)
	case errors.Is(err, server.ErrNoSector) && c.gateway.group.Game.KindOf(call.Sector) != nil:
		// Only the client knows whether this is a repeat, which the instance may have applied.
		a.Answer(protocol.Outcome{Status: protocol.Unknown, Reason: protocol.SectorClosed})
	case err != nil:
		a.Answer(protocol.Outcome{Status: protocol.Rejected, Reason: rules.Summary(err)})
	case !c.mayReach(s):
		a.Fail(server.ErrUnavailable)
	default:
		s.Call(c, a, call, record.Value{Type: d.Type, Data: call.Value})
	}
	return nil
}

// locate answers a Locate.
func (c *connection) locate(key string) protocol.Outcome {
	if err := c.gateway.group.MayLocate(*c.player.Load(), key); err != nil {
		return protocol.Outcome{Status: protocol.Rejected, Reason: err.Error()}
	}
	switch at, unsure := c.gateway.cluster.Locate(key, ""); {
	case at != "":
		return protocol.Outcome{Status: protocol.Applied, Reason: at}
	case unsure:
		return protocol.Outcome{Status: protocol.Unavailable}
	}
	return protocol.Outcome{Status: protocol.Rejected, Reason: sector.ErrNotFound.Error()}
}

// answer is a command, a request or a Locate that is under way. It implements runner.Caller.
type answer struct {
	connection *connection
	kind       byte
	id         uint64
	done       func()
}

func (c *connection) newAnswer(call protocol.Call, done func()) *answer {
	if call.Kind == protocol.Command {
		return &answer{connection: c, kind: protocol.Result, id: call.ID, done: done}
	}
	return &answer{connection: c, kind: protocol.Answer, id: call.ID, done: done}
}

func (a *answer) Connection() any { return a.connection }

func (a *answer) Answer(outcome protocol.Outcome) {
	outcome.ID = a.id
	a.connection.send(outcome.Append(nil, a.kind), nil)
	a.done()
}

// Fail keeps the cause from the player, as it may name the server's files.
func (a *answer) Fail(error) { a.Answer(protocol.Outcome{Status: protocol.Unavailable}) }
