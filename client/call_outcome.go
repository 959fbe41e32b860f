package client

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/codec"
)

// This file acts on the server's answer to a call. Its functions are called with the lock held.

// handleOutcome completes a call or has it sent again. An error means that the connection cannot go on.
func (c *Client) handleOutcome(o protocol.Outcome) error {
	call := c.inFlight[o.ID]
	if call == nil {
		return nil // its caller has given up
	}
	delete(c.inFlight, o.ID)
	// A call that has found its instance gone has not run there, unless it is a command that has been sent before.
	if o.Status == protocol.Unknown && o.Reason == protocol.SectorClosed && (call.Kind != protocol.Command || call.timesSent == 1) {
		o.Status = protocol.Rejected
		if call.Key != "" && !call.pinned {
			o.Status, o.Reason = protocol.Moved, "" // so its key is located afresh
		}
	}
	switch o.Status {
	case protocol.Unavailable:
		c.retry(call)
	case protocol.Moved:
		c.redirect(call, o.Reason)
	case protocol.Stale:
		past, err := strconv.ParseUint(o.Reason, 10, 53)
		if err != nil {
			return fmt.Errorf("%w: a stale command's reason: %w", ErrProtocol, err)
		}
		c.ids.skipPast(past, time.Now())
		if call.timesSent > 1 {
			c.complete(call, game.Result{Status: game.Unknown, Reason: protocol.TooOld}, nil)
		} else {
			call.ID = 0 // it has been sent only once, so it has not run, and may have a new id
		}
	case protocol.Applied, protocol.Rejected, protocol.Failed, protocol.Unknown:
		if err := c.handleFinalOutcome(call, o); err != nil {
			return err
		}
	default:
		return fmt.Errorf("%w: %d is no status", ErrProtocol, o.Status)
	}
	c.dispatch(call)
	return nil
}

// handleFinalOutcome completes a call, unless the outcome is only that of the Locate that was sent for its key.
func (c *Client) handleFinalOutcome(call *pendingCall, o protocol.Outcome) error {
	if call.locating() && call.Kind != protocol.Locate && o.Status == protocol.Applied {
		call.routeTo(o.Reason)
		return nil
	}
	if call.locating() && call.locatedEarly {
		call.ID = 0 // an earlier command may yet create the key, so it is located again in its turn
		return nil
	}
	result := game.Result{Status: game.Status(o.Status), Reason: o.Reason}
	if o.Schema != nil {
		schema, err := codec.ParseSchema(o.Schema)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrProtocol, err)
		}
		if call.Kind == protocol.Request && !bytes.Equal(o.Schema, c.game.AnswerSchema(call.name).Append(nil)) {
			return fmt.Errorf("%w: the answer to %s has changed on the server", ErrOutdated, call.name)
		}
		rules.Seal(&result, record.Value{Type: rules.ReplyType(schema), Data: c.replyFrom(call.Sector, schema, o.Value)})
	}
	if call.sectorConfirmed || result.Status == game.Applied {
		c.sequencer.recordOutcome(call)
	}
	c.complete(call, result, nil)
	return nil
}

// redirect sends a call that has not been applied to the sector that the server has named, which may be the same one.
func (c *Client) redirect(call *pendingCall, sector string) {
	c.sequencer.recordMove(call)
	if sector != call.Sector && call.follower != nil {
		c.holdForView(call, sector)
		return
	}
	if sector != call.Sector && call.pinned {
		c.complete(call, game.Result{Status: game.Moved, Reason: sector}, nil)
		return
	}
	call.routeTo(sector)
	c.retry(call)
}

// routeTo has a call that no sector has applied go to one that the server has named, with a new id.
func (call *pendingCall) routeTo(sector string) {
	if sector != call.Sector {
		call.retry.failures = 0
	}
	call.ID, call.Sector, call.sectorConfirmed = 0, sector, true
}

// retry has a call sent again after a back-off. A command that was sent behind another is sent again behind that instead.
func (c *Client) retry(call *pendingCall) {
	if call.After == 0 {
		c.retryLater(&call.retry, func() { c.dispatch(call) })
	}
}
