package host

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/protocol"
	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/wire"
)

// maxUnanswered is how many of one connection's calls may be under way. Further ones are not read.
const maxUnanswered = 256

// listen serves a player's messages until the connection ends.
func (c *connection) listen(ctx context.Context) {
	limiter := rate.NewLimiter(rate.Limit(c.access.Rate), int(min(math.Ceil(c.access.Rate), 1<<30)))
	unanswered := make(chan struct{}, maxUnanswered)
	for {
		call, ok := c.read(ctx)
		if !ok || !c.pause(limiter.Reserve().Delay()) {
			return
		}
		// A player who does not take answers is given no more to leave lying.
		for c.behind() && c.queued() > 16*maxUnanswered {
			if !c.pause(10 * time.Millisecond) {
				return
			}
		}
		select {
		case unanswered <- struct{}{}:
		case <-c.ending:
			return
		}
		if err := c.dispatch(call, func() { <-unanswered }); err != nil {
			c.close(protocol.CloseMalformed, err.Error())
			return
		}
	}
}

func (c *connection) queued() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.queue)
}

// pause waits, and reports whether the connection is still open.
func (c *connection) pause(d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-c.ending:
		}
	}
	select {
	case <-c.ending:
		return false
	default:
		return true
	}
}

// dispatch starts a call, and has done called when it is over. It fails for one that no client makes.
func (c *connection) dispatch(call protocol.Call, done func()) error {
	switch call.Kind {
	case protocol.Watch:
		c.watch(call.Sector, call.Resume, done)
	case protocol.Unwatch:
		c.unwatch(call.Sector)
		done()
	case protocol.Locate:
		outcome := protocol.Outcome{ID: call.ID, Status: protocol.Rejected, Reason: "not found"}
		if at, found := c.host.Locate(call.Key); found && c.host.game.MayLocate(*c.player.Load(), call.Key) {
			outcome.Status, outcome.Reason = protocol.Applied, at.Sector
		}
		c.send(outcome.Append(nil, protocol.Answer), nil)
		done()
	case protocol.Command, protocol.Request:
		return c.submit(call, done)
	default:
		return errors.New("a second hello")
	}
	return nil
}

func (c *connection) submit(call protocol.Call, done func()) error {
	a, sort := &answer{connection: c, kind: protocol.Result, id: call.ID, done: done}, rules.Command
	if call.Kind == protocol.Request {
		a.kind, sort = protocol.Answer, rules.Question
	}
	d := c.host.game.Sent(call.Type)
	if d == nil || d.Sort != sort || call.ID == 0 {
		return fmt.Errorf("type %d is no %s, or its id is 0", call.Type, sort)
	}
	r := wire.NewReader(call.Value)
	if d.Type.Schema.Skip(r, 1); r.End() != nil {
		return fmt.Errorf("a %s: %w", d.Name, r.Err())
	}
	s, err := c.host.sector(call.Sector)
	if err == nil && len(call.Value) > rules.MaxCommand {
		err = fmt.Errorf("it takes %d bytes, and the limit is %d", len(call.Value), rules.MaxCommand)
	}
	if err != nil {
		a.send(protocol.Outcome{Status: protocol.Rejected, Reason: rules.Summary(err)})
		return nil
	}
	payload := record.Value{Type: d.Type, Data: call.Value}
	err = s.post(job{fail: a.fail, run: func(in *instance) {
		in.gallery.answers = append(in.gallery.answers, a)
		player, subject := *c.player.Load(), call.Key
		if sort == rules.Question {
			a.result = in.engine.Ask(player, payload)
			return
		}
		if subject != "" && !in.engine.Game.MayLocate(player, subject) {
			subject = ""
		}
		a.result = in.command(player, call.ID, subject, payload)
	}})
	if err != nil {
		a.fail(err)
	}
	return nil
}

// answer is what a player is to be told of a command or a request.
type answer struct {
	connection *connection
	kind       byte
	id         uint64
	result     game.Result
	done       func()
}

func (a *answer) send(outcome protocol.Outcome) {
	outcome.ID = a.id
	a.connection.send(outcome.Append(nil, a.kind), nil)
	a.done()
}

// fail keeps the cause from the player, as it may name the server's files.
func (a *answer) fail(error) { a.send(protocol.Outcome{Status: protocol.Unavailable}) }
