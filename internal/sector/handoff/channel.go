package handoff

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/value/wire"
)

// This file is how a channel, which is an outbox and the inbox at its other end, begins and ends. Once it has
// ended neither sector keeps anything of it, and yet no late message of it can be taken for one of another.
//
// Each sector has an epoch, which rises whenever it drops a book, and which is higher than any that an earlier
// sector of its name has had. A channel is named by its source's epoch at its beginning. A destination begins one
// only for an offer that has its own epoch, which the offers of the channels that it has ended cannot have.
// Both epochs are zero in a game that has removed nothing.

// Signal is the kind of a message that begins or ends a channel.
type Signal uint8

// The signals.
const (
	// Welcome tells a source the epoch with which to offer.
	Welcome Signal = iota + 1
	// Leaving asks a source to conclude what it has sent, and send no more.
	Leaving
	// Finished tells a destination that all is concluded, and that nothing more will come.
	Finished
	// Gone tells a source that there is no inbox, and that offers with this epoch will never begin one.
	Gone
)

// NoSuchSector is the reason for the refusal of a parcel whose destination is closing, or has been removed.
const NoSuchSector = "the sector is closed, or does not exist"

// maxWelcomed bounds the memory for the sources that have been welcomed. One that is forgotten is welcomed again.
const maxWelcomed = 4096

// IfAbsent returns the answer to a message whose destination does not exist, if it has one. The caller must have
// found that out from the store, after the message was sent.
func (m Message) IfAbsent() (answer Message, ok bool) {
	answer = Message{From: m.To, To: m.From, Channel: m.Channel, Epoch: m.Epoch}
	switch {
	case m.Signal == Welcome, m.Signal == Leaving:
		answer.Signal = Finished
	case m.Signal == Finished, m.IsOffer() && !m.Opens:
		answer.Signal = Gone
	}
	return answer, answer.Signal != 0
}

// IsOffer reports whether the message has a parcel to judge.
func (m Message) IsOffer() bool { return m.Number != 0 && m.Verdict == nil }

// outbox returns the outbox for a sector, and begins a channel if there is none.
func (m *Machine) outbox(to string) *Outbox {
	if m.Out[to] == nil {
		m.Out[to] = &Outbox{Channel: m.Epoch}
	}
	return m.Out[to]
}

// outboxOf returns the outbox of the channel that a destination's message is about, or nil if that has ended.
func (m *Machine) outboxOf(msg Message) *Outbox {
	if out := m.Out[msg.From]; out != nil && out.Channel == msg.Channel {
		return out
	}
	return nil
}

func (m *Machine) storeRoute(to string, out *Outbox) {
	if out.Channel != 0 || out.Epoch != 0 || out.Opens {
		m.ledger.Put(routePrefix+to, wire.AppendBool(wire.AppendUvarint(wire.AppendUvarint(nil, out.Channel), out.Epoch), out.Opens))
	}
}

// inboxOf returns the inbox of the channel that an offer or a floor is for, and begins that if it may. Otherwise
// it returns nil, and tells the source what to do.
func (m *Machine) inboxOf(offer Message) *Inbox {
	in := m.In[offer.From]
	known := in != nil && in.Channel == offer.Channel
	welcomed, wasWelcomed := m.welcomed[offer.From]
	switch {
	case known && m.Phase != Invited:
		return in
	case !offer.IsOffer() || offer.Epoch > m.Epoch && m.Phase != Invited:
		// The second is for a later sector of this name, and has reached a host that has yet to learn of that.
	case known && offer.Epoch == m.Epoch:
		m.setPhase(Running)
		return in
	case known:
		m.signal(Welcome, offer.From, offer.Channel, m.Epoch)
	case m.Phase >= Closing:
		m.signal(Gone, offer.From, offer.Channel, offer.Epoch)
	case m.Phase == Invited || in != nil:
	case offer.Epoch == m.Epoch || wasWelcomed && offer.Epoch == welcomed:
		return m.beginInbox(offer.From, offer.Channel)
	default:
		// The epoch that it is told stays good for it, or it might never catch up with one that keeps rising.
		if !wasWelcomed {
			if len(m.welcomed) >= maxWelcomed {
				clear(m.welcomed)
			}
			welcomed = m.Epoch
			m.welcomed[offer.From] = welcomed
		}
		m.signal(Welcome, offer.From, offer.Channel, welcomed)
	}
	return nil
}

func (m *Machine) beginInbox(from string, channel uint64) *Inbox {
	delete(m.welcomed, from)
	in := m.inbox(from)
	in.Channel = channel
	if channel != 0 {
		m.ledger.Put(channelPrefix+from, wire.AppendUvarint(nil, channel))
	}
	return in
}

func (m *Machine) signal(signal Signal, to string, channel, epoch uint64) {
	m.handler.Send(Message{From: m.self, To: to, Signal: signal, Channel: channel, Epoch: epoch})
}

// setEpoch always writes to the ledger. So what is sent next waits for a commit, which a host that has lost the
// sector, and may not know of all its channels, cannot make.
func (m *Machine) setEpoch(epoch uint64) {
	m.Epoch = epoch
	m.ledger.Put(epochKey, wire.AppendUvarint(nil, epoch))
}

func (m *Machine) receiveSignal(msg Message) {
	out := m.outboxOf(msg)
	switch {
	case msg.Signal == Finished:
		m.dropInbox(msg.From, msg.Channel)
		m.signal(Gone, msg.From, msg.Channel, msg.Epoch)
	case msg.Signal == Gone:
		if out != nil && out.Epoch == msg.Epoch {
			m.dropOutbox(msg.From)
		}
	case out == nil:
		m.setEpoch(m.Epoch)
		m.signal(Finished, msg.From, msg.Channel, 0)
	case msg.Signal == Leaving:
		m.leaving[msg.From] = true
		if m.firstRelay(out).number != 0 {
			m.hurry(msg.From, out.Last)
		}
	case msg.Epoch > out.Epoch:
		out.Epoch = msg.Epoch
		m.storeRoute(msg.From, out)
		for _, o := range out.Waiting {
			m.offer(msg.From, o, o.offered)
		}
	}
}

// finishLeaving ends the channels to the sectors that are leaving, once no parcel waits and no timer may follow.
func (m *Machine) finishLeaving() {
	if len(m.leaving) == 0 {
		return
	}
	for _, to := range slices.Sorted(maps.Keys(m.leaving)) {
		if out := m.Out[to]; len(out.Waiting) == 0 && m.firstRelay(out).number == 0 {
			m.dropOutbox(to)
			m.signal(Finished, to, out.Channel, out.Epoch)
		}
	}
}

func (m *Machine) dropInbox(from string, channel uint64) {
	in := m.In[from]
	if in == nil || in.Channel != channel {
		m.setEpoch(m.Epoch)
		return
	}
	for _, number := range slices.Sorted(maps.Keys(in.Verdicts)) {
		m.ledger.Put(numbered(verdictPrefix, from, number), nil)
	}
	m.ledger.Put(floorPrefix+from, nil)
	m.ledger.Put(channelPrefix+from, nil)
	delete(m.In, from)
	*in = Inbox{Floor: ^uint64(0)} // for those who wait for its floor
	m.setEpoch(m.Epoch + 1)
	if m.Phase == Invited {
		m.setPhase(Finishing)
	}
}

// dropOutbox ends a channel, and takes back the parcels that wait in it. None of them has been judged.
func (m *Machine) dropOutbox(to string) {
	out := m.Out[to]
	for _, o := range out.Waiting {
		m.count(to, o.Parcel, -1)
		m.ledger.Put(numbered(parcelPrefix, to, o.Number), nil)
	}
	if m.total.parcels == 0 {
		m.due = time.Time{}
	}
	m.ledger.Put(lastPrefix+to, nil)
	m.ledger.Put(routePrefix+to, nil)
	delete(m.Out, to)
	delete(m.loads, to)
	delete(m.hurried, to)
	delete(m.leaving, to)
	m.setEpoch(m.Epoch + 1)
	for _, o := range out.Waiting {
		m.settle(to, o, Verdict{Reason: NoSuchSector})
	}
}
