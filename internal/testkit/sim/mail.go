package sim

import (
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/value/wire"
)

// sendMail carries an offer or a verdict to the host that has its sector by then. It keeps no order.
func (s *sim) sendMail(mail handoff.Message) {
	data, blackouts := mail.Append(nil), s.cluster.blackouts
	s.digest.Write(data)
	if mail.To == sector.Lobbies {
		s.sendListing(mail.From, mail.Parcel)
		return
	}
	s.carry(func() {
		if s.cluster.blackouts != blackouts {
			return
		}
		reader := wire.NewReader(data)
		read := handoff.ReadMessage(reader, mail.To)
		s.must(TreeOnce, reader.Err())
		r := s.cluster.holder(mail.To)
		switch {
		case s.store.last[mail.To] == 0 && (s.store.removals[mail.To] > 0 || s.cluster.newest.server.Family(mail.To) != nil):
			s.serveAbsent(read)
			return
		case r == nil:
			return
		case read.From == "": // presence, of which there is too much to trace
		case read.Signal != 0:
			s.trace("%s gets the signal %d from %s, for channel %d and epoch %d", r.label, read.Signal, read.From, read.Channel, read.Epoch)
		case read.Verdict != nil:
			s.trace("%s gets the verdict on number %d from %s: %+v", r.label, read.Number, read.From, *read.Verdict)
		case read.Number == 0:
			s.trace("%s gets the floor %d from %s, or is asked to pass %d", r.label, read.Floor, read.From, read.Ask)
		default:
			s.trace("%s is offered number %d by %s, with floor %d and refuse %v", r.label, read.Number, read.From, read.Floor, read.Refuse)
		}
		r.post((*sector.Mail)(&read))
	})
}

// carry has a message between sectors arrive soon, late, twice or never.
func (s *sim) carry(deliver func()) {
	switch {
	case s.strikes(lostMail, 4):
	case s.strikes(lateMail, 4):
		s.after(s.upTo(4*time.Second), deliver)
	default:
		s.after(s.upTo(50*time.Millisecond), deliver)
	}
	if s.strikes(repeatedMail, 4) {
		s.after(s.upTo(4*time.Second), deliver)
	}
}
