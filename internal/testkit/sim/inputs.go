package sim

import (
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/inputs"
)

// This file carries inputs and motion mail to a driver's inbox. Neither loads a sector or makes it seal.

func (c *connection) sendInputs(data []byte) {
	c.toHost(func() {
		var m protocol.InputsMessage
		c.must(InputOrder, m.Read(data))
		if c.runner.driver == nil || c.strikes(lostInputs, 10) {
			return
		}
		c.trace("%s gets %d inputs of %s, from number %d of stream %d", c.runner.label, len(m.Inputs), c.client.name, m.First, m.Stream)
		var all sector.Inputs
		for n, in := range m.Inputs {
			at := inputs.Position{Stream: m.Stream, Number: m.First + uint64(n)}
			all.List = append(all.List, sector.PlayerInput{
				Player: c.client.name, Input: inputs.Input{Position: at, Type: m.Type, ViewTime: in.ViewTime, Value: in.Value},
			})
		}
		c.runner.driver.inbox = append(c.runner.driver.inbox, &all)
	})
}

func (s *sim) sendMotion(mail sector.Motion) {
	s.digest.Write(mail.Data)
	s.carry(func() {
		if r := s.cluster.holder(mail.To); r != nil && r.driver != nil {
			if mail.Kind == sector.ForwardedInputs {
				s.trace("%s gets inputs from %s", r.label, mail.From)
				s.reach("inputs that are forwarded")
			}
			r.driver.inbox = append(r.driver.inbox, &mail)
		}
	})
}

func (d *driver) emptyInbox() {
	for _, input := range d.inbox {
		d.step(input)
	}
	d.inbox = nil
}

// hideTab has a client sample nothing for a while.
func hideTab(s *sim) {
	if st := pick(s.random, s.clients).steering; st != nil {
		st.hiddenUntil = s.now + s.upTo(longestPause)
	}
}
