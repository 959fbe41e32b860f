package gateway

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/server/cluster"
	"github.com/orrery/orrery/internal/server/limit"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file passes on a player's inputs, and their wish to be told what those have led to.

// maxUnrelayed is how many bytes may wait on a relay before it takes no more of what needs no answer.
const maxUnrelayed = 1 << 20

// A message counts as one more for each inputsPerCharge inputs that it has, as each is work for a sector. The allowance costs
// too much to ask for every message, so chargeInputsEvery of them gather.
const inputsPerCharge, chargeInputsEvery = 16, 8

func isInputs(message []byte) bool { return len(message) > 0 && message[0] == protocol.Inputs }

// takeInputs checks a player's Inputs message and passes it on. It fails for one that no client makes.
// For a sector of this host it allocates nothing.
func (c *connection) takeInputs(data []byte) error {
	m := &c.inputs
	if err := m.Read(data); err != nil {
		return err
	}
	d := c.gateway.group.Game.DefinitionAt(m.Type)
	if d == nil || d.Kind != rules.Input {
		return fmt.Errorf("type %d is no input", m.Type)
	}
	return c.routeInputs(d, data)
}

// chargeInputs counts the message that has just been taken against an allowance, and waits if that is used up. It reports
// false if the connection is ending.
func (c *connection) chargeInputs(allowance *limit.Allowance) bool {
	c.uncharged += 1 + len(c.inputs.Inputs)/inputsPerCharge
	if c.uncharged < chargeInputsEvery {
		return true
	}
	messages := c.uncharged
	c.uncharged = 0
	return c.pause(allowance.Inputs(messages))
}

// takeRelayedInputs is takeInputs for a relay, which says how the other host's release encodes the type. Inputs of
// a type that this one lacks are dropped.
func (c *connection) takeRelayedInputs(encodedType, data []byte) error {
	d := c.gateway.group.Game.InputEncodedAs(encodedType)
	if err := c.inputs.Read(data); err != nil || d == nil {
		return err
	}
	c.inputs.Type = d.Position
	return c.routeInputs(d, data)
}

// routeInputs takes the message that has been read from data to its sector. If that is out of reach the inputs are lost,
// as the client learns from its watch.
func (c *connection) routeInputs(d *rules.Definition, data []byte) error {
	m := &c.inputs
	for _, in := range m.Inputs {
		c.reader = *wire.NewReader(in.Value)
		d.Type.Schema.Skip(&c.reader, 1)
		if err := c.reader.End(); err != nil {
			return fmt.Errorf("a %s: %w", d.Name, err)
		}
	}
	if !c.mayCall() {
		return nil
	}
	s, err := c.gateway.cluster.Find(m.Sector)
	if err == nil {
		s.Inputs(c.player.Load().ID, m)
		return nil
	}
	there, elsewhere := errors.AsType[*cluster.Elsewhere](err)
	if !elsewhere || c.socket == nil || !c.relayInputs(there, d, data) {
		c.gateway.group.Metrics.InputsDropped.Add(float64(len(m.Inputs)))
	}
	return nil
}

func (c *connection) relayInputs(there *cluster.Elsewhere, d *rules.Definition, data []byte) (sent bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.relayTo(there).link
	if l.Waiting() > maxUnrelayed {
		return false
	}
	l.Send(wire.AppendString(nil, d.Type.Encoded()), data)
	return true
}

// control turns the states of a sector on or off, for its present watch and for one that follows at once.
func (c *connection) control(call protocol.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.controlNext = ""
	if call.On {
		c.controlNext = call.Sector
	}
	switch w := c.watches[call.Sector]; {
	case w == nil:
	case w.relay != nil && w.relay.link.Waiting() > maxUnrelayed:
		w.endLocked(true, "the server has too much to send")
	case w.relay != nil:
		w.relay.send(nil, call)
	case call.On:
		c.controls++
		w.control.Store(c.controls)
		w.sector.Wake()
	default:
		w.control.Store(0)
	}
}

// controlOf returns what a new watch of a sector starts with. One that replaces another goes on with its states, so
// that no frame slips through without one before the client has asked again.
func (c *connection) controlOf(sector string) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	asked := sector != "" && sector == c.controlNext
	c.controlNext = ""
	if asked {
		c.controls++
		return c.controls
	}
	if w := c.watches[sector]; w != nil {
		return w.control.Load()
	}
	return 0
}
