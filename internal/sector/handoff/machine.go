package handoff

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
)

// Handler is the sector's part in the protocol.
type Handler interface {
	// Judge takes a parcel in, or refuses it. If it changes nothing it may leave the offer
	// undecided, to be judged when it is repeated.
	Judge(from string, parcel []byte) (verdict Verdict, decided bool)
	// Expire tells of a parcel that is refused because its source has asked for that.
	Expire(from string, verdict Verdict)
	// Conclude finishes with a parcel that was sent, or takes it back.
	Conclude(to string, parcel []byte, verdict Verdict)
	// Send has a message sent once everything so far is durable.
	Send(Message)
}

// Timing says when an offer is repeated, and when it starts to ask for a refusal.
type Timing struct{ Repeat, GiveUp time.Duration }

// pause returns how soon to repeat what has waited for some time. That grows, so a slow destination is not swamped.
func (t Timing) pause(waited time.Duration) time.Duration {
	return min(max(t.Repeat, waited/2), 8*t.Repeat)
}

// Machine is one sector's side of its handoffs.
type Machine struct {
	Books
	self    string
	ledger  *record.Ledger
	handler Handler
	timing  Timing
	due     time.Time // no offer is to be repeated before it; zero if none waits
	// loads is what waits for each destination, and total their sum.
	loads map[string]load
	total load
	// concluding is the number of the tree that the handler is concluding, or whose timers it is. Otherwise it is zero.
	concluding uint64
	// hurried has, by destination, a number that the floor is to pass. Until it has, it is sent whenever it rises.
	hurried map[string]uint64
	// settling is the number of the parcel that the handler is concluding.
	settling uint64

	// welcomed has the epoch that each source with no inbox has been told.
	welcomed map[string]uint64
	// leaving has the destinations that have said that they are.
	leaving map[string]bool
	// signalsSince is when the signals of the phase were first sent, and signalsDue when they are to be repeated.
	signalsSince, signalsDue time.Time
}

// New returns a machine in the state that a ledger holds. Its offers are due at once.
func New(self string, ledger *record.Ledger, handler Handler, timing Timing, now time.Time) (*Machine, error) {
	books, err := ReadBooks(ledger)
	m := &Machine{Books: books, self: self, ledger: ledger, handler: handler, timing: timing, loads: map[string]load{}, hurried: map[string]uint64{}}
	m.welcomed, m.leaving = map[string]uint64{}, map[string]bool{}
	m.signalsSince, m.signalsDue = now, now
	for to, out := range m.Out {
		for _, o := range out.Waiting {
			o.since, o.offered, o.due, m.due = now, now, now, now
			m.count(to, o.Parcel, 1)
			out.holdFloor(o, 0)
		}
	}
	return m, err
}

// Depart puts a parcel in the outbox and offers it. A sector that is [Finishing] sends nothing.
func (m *Machine) Depart(to string, parcel []byte, now time.Time) {
	if m.Phase == Finishing {
		return
	}
	out := m.outbox(to)
	if out.Last == 0 {
		m.storeRoute(to, out)
	}
	out.Last++
	o := &Outgoing{Number: out.Last, Parcel: parcel, since: now}
	out.Waiting = append(out.Waiting, o)
	m.count(to, parcel, 1)
	// Timers that no conclusion sends are passed on after one of the relays.
	out.holdFloor(o, cmp.Or(m.concluding, m.firstRelay(out).number))
	m.ledger.Put(lastPrefix+to, wire.AppendUvarint(nil, out.Last))
	m.ledger.Put(numbered(parcelPrefix, to, o.Number), parcel)
	m.offer(to, o, now)
}

func (m *Machine) offer(to string, o *Outgoing, now time.Time) {
	out, waited := m.Out[to], now.Sub(o.since)
	o.offered, o.due = now, now.Add(m.timing.pause(waited))
	if m.due.IsZero() || o.due.Before(m.due) {
		m.due = o.due
	}
	m.handler.Send(Message{
		From: m.self, To: to, Number: o.Number, Floor: m.offeredFloor(out), Parcel: o.Parcel, Refuse: waited >= m.timing.GiveUp,
		Channel: out.Channel, Epoch: out.Epoch, Opens: out.Opens && out.Epoch == 0, Repeated: waited >= 2*m.timing.Repeat,
	})
}

// Due returns when Repeat is next to be called, or the zero time.
func (m *Machine) Due() time.Time {
	if m.AwaitsSignals() && (m.due.IsZero() || m.signalsDue.Before(m.due)) {
		return m.signalsDue
	}
	return m.due
}

// Repeat repeats the offers and signals that are due.
func (m *Machine) Repeat(now time.Time) {
	if m.AwaitsSignals() && !now.Before(m.signalsDue) {
		m.sendSignals(m.signalsSince, now)
	}
	if m.due.IsZero() || now.Before(m.due) {
		return
	}
	m.due = time.Time{}
	for _, to := range slices.Sorted(maps.Keys(m.Out)) {
		for _, o := range m.Out[to].Waiting {
			if !now.Before(o.due) {
				m.offer(to, o, now)
			} else if m.due.IsZero() || o.due.Before(m.due) {
				m.due = o.due
			}
		}
	}
}

// Receive handles a message, which may be late, repeated or out of order.
func (m *Machine) Receive(msg Message) {
	switch {
	case msg.Signal != 0:
		m.receiveSignal(msg)
	case msg.Verdict != nil:
		m.conclude(msg)
	case msg.Ask == 0:
		m.judge(msg)
	case m.outboxOf(msg) != nil:
		m.hurry(msg.From, msg.Ask)
	}
	m.sendRisenFloors()
	m.finishLeaving()
}

func (m *Machine) judge(offer Message) {
	in := m.inboxOf(offer)
	if in == nil {
		return
	}
	if offer.Floor > in.Floor {
		// Each number that is settled has had a verdict, so this takes a step for each that goes.
		for number := max(in.Floor, 1); number < offer.Floor && len(in.Verdicts) > 0; number++ {
			delete(in.Verdicts, number)
			m.ledger.Put(numbered(verdictPrefix, offer.From, number), nil)
		}
		in.Floor = offer.Floor
		m.ledger.Put(floorPrefix+offer.From, wire.AppendUvarint(nil, in.Floor))
	}
	if offer.Number < in.Floor {
		return
	}
	verdict, judged := in.Verdicts[offer.Number]
	if !judged {
		if offer.Refuse {
			verdict = Verdict{Reason: cmp.Or(offer.Reason, TimedOut)}
			m.handler.Expire(offer.From, verdict)
		} else {
			verdict, judged = m.handler.Judge(offer.From, offer.Parcel)
			if !judged {
				return
			}
		}
		in.Verdicts[offer.Number] = verdict
		m.ledger.Put(numbered(verdictPrefix, offer.From, offer.Number), verdict.Append(nil))
	}
	m.handler.Send(Message{From: m.self, To: offer.From, Channel: in.Channel, Number: offer.Number, Verdict: &verdict})
}

func (m *Machine) conclude(answer Message) {
	out := m.outboxOf(answer)
	at, waiting := out.find(answer.Number)
	if !waiting {
		return
	}
	settled := out.Waiting[at]
	m.count(answer.From, settled.Parcel, -1)
	out.releaseFloor(settled)
	if at == 0 {
		out.Waiting[0], out.Waiting = nil, out.Waiting[1:]
	} else {
		out.Waiting = slices.Delete(out.Waiting, at, at+1)
	}
	if m.total.parcels == 0 {
		m.due = time.Time{} // or it would wake an unloaded sector for nothing
	}
	m.ledger.Put(numbered(parcelPrefix, answer.From, answer.Number), nil)
	m.settle(answer.From, settled, *answer.Verdict)
	if settled.Number%askEvery == 0 && m.lags(out, askEvery) {
		m.hurry(answer.From, settled.Number)
	}
}

func (m *Machine) settle(to string, o *Outgoing, verdict Verdict) {
	m.concluding, m.settling = cmp.Or(o.hold, o.Number), o.Number
	m.handler.Conclude(to, o.Parcel, verdict)
	m.concluding, m.settling = 0, 0
}

// Settling returns the number of the parcel that [Handler.Conclude] has been given.
func (m *Machine) Settling() uint64 { return m.settling }

// The outbox for one destination is full at MaxParcels or MaxBytes. All of a sector's are full once they
// together hold allOutboxes times as much, so one destination that is down does not close the way to the rest.
const (
	MaxParcels  = 1 << 16
	MaxBytes    = 32 << 20
	allOutboxes = 4
)

// load is how much waits in one outbox, or in all.
type load struct{ parcels, bytes int }

// count notes a parcel that has come into an outbox, or with a sign of -1 has left it.
func (m *Machine) count(to string, parcel []byte, sign int) {
	own := m.loads[to]
	m.loads[to] = load{own.parcels + sign, own.bytes + sign*len(parcel)}
	m.total = load{m.total.parcels + sign, m.total.bytes + sign*len(parcel)}
}

// CheckRoom returns an error if the outbox for a sector is full, or is ending. Any other takes a parcel of any size.
// Depart does not ask, as what follows from an earlier departure must go even then.
func (m *Machine) CheckRoom(to string) error {
	if m.Phase == Finishing {
		return errors.New("this sector is closed")
	}
	if m.leaving[to] {
		return errors.New(NoSuchSector)
	}
	if own := m.loads[to]; own.parcels >= MaxParcels || own.bytes >= MaxBytes {
		return fmt.Errorf("the outbox for sector %q is full: %d parcels of %d bytes wait for its answer", to, own.parcels, own.bytes)
	}
	if out := m.Out[to]; out != nil && m.lags(out, MaxParcels) {
		m.hurry(to, out.Last) // nothing is concluded any more, so only this repeats the question
		return fmt.Errorf("the outbox for sector %q is full: %d parcels wait for timers that may come through sector %q", to, MaxParcels, m.firstRelay(out).from)
	}
	if m.total.parcels >= allOutboxes*MaxParcels || m.total.bytes >= allOutboxes*MaxBytes {
		return fmt.Errorf("the outboxes are full: %d parcels of %d bytes wait for an answer", m.total.parcels, m.total.bytes)
	}
	return nil
}
