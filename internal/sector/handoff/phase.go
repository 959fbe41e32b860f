package handoff

import (
	"maps"
	"slices"
	"time"
)

// This file is how a sector comes to be at another's word, and how it takes leave of all the others.

// Phase is how far a sector is in its life.
type Phase uint8

// The phases.
const (
	Running Phase = iota
	// Invited is a sector that was made for an offer, which may have been a late copy. It judges nothing until
	// the source has offered with its epoch, and is Finishing if that has no such channel any more.
	Invited
	// Closing begins no inbox, and asks for each that it has to be finished. It may still send parcels.
	Closing
	// Finishing has no inbox and no parcel, and is ending the channels of its outboxes.
	Finishing
)

// IncarnationShift leaves room for the epochs of one sector below the first of the next of that name.
const IncarnationShift = 36

// Incarnate sets up the books of a new sector. incarnation must be higher than that of any earlier one of its name.
func (m *Machine) Incarnate(incarnation uint64) {
	if incarnation != 0 {
		m.setEpoch(incarnation << IncarnationShift)
	}
}

// Invite sets up the books of a sector that is made for an offer with [Message.Opens]. No other sector ever gets
// its name, but a late copy of the offer makes it again, so random must differ each time.
func (m *Machine) Invite(offer Message, random uint64) {
	m.setEpoch(random>>2 | 1)
	m.beginInbox(offer.From, offer.Channel)
	m.ledger.Put(floorPrefix+offer.From, []byte{0})
	m.setPhase(Invited)
}

// DepartOpening is Depart for the first parcel to a sector that its offers are to make.
func (m *Machine) DepartOpening(to string, parcel []byte, now time.Time) {
	m.outbox(to).Opens = true
	m.Depart(to, parcel, now)
}

func (m *Machine) setPhase(phase Phase) {
	m.Phase = phase
	if phase == Running {
		m.ledger.Put(phaseKey, nil)
	} else {
		m.ledger.Put(phaseKey, []byte{byte(phase)})
	}
}

// Close makes the sector [Closing], unless it is. From then on the handler should refuse what it could not send on.
func (m *Machine) Close(now time.Time) {
	if m.Phase < Closing {
		m.setPhase(Closing)
		m.sendSignals(now, now)
	}
}

// CanFinish reports whether the sector is [Closing], and can get no further parcel, new or returned.
func (m *Machine) CanFinish() bool {
	return m.Phase == Closing && len(m.In) == 0 && m.total.parcels == 0
}

// Finish says that the sector has nothing more to send. It does nothing unless CanFinish.
func (m *Machine) Finish(now time.Time) {
	if m.CanFinish() {
		m.setPhase(Finishing)
		m.sendSignals(now, now)
	}
}

// IsClosed reports whether no other sector has books on this one. Once that is durable, its log may be removed.
func (b Books) IsClosed() bool { return b.Phase == Finishing && len(b.Out) == 0 }

// AwaitsSignals reports whether the sector's phase waits for the word of another.
func (b Books) AwaitsSignals() bool {
	return b.Phase != Running && len(b.In) > 0 || b.Phase == Finishing && len(b.Out) > 0
}

// sendSignals tells the other sectors what the phase, which has lasted since some time, needs of them.
func (m *Machine) sendSignals(since, now time.Time) {
	m.signalsSince, m.signalsDue = since, now.Add(m.timing.pause(now.Sub(since)))
	for _, from := range slices.Sorted(maps.Keys(m.In)) {
		if m.Phase == Invited {
			m.signal(Welcome, from, m.In[from].Channel, m.Epoch)
		} else {
			m.signal(Leaving, from, m.In[from].Channel, 0)
		}
	}
	if m.Phase != Finishing {
		return
	}
	for _, to := range slices.Sorted(maps.Keys(m.Out)) {
		m.signal(Finished, to, m.Out[to].Channel, m.Out[to].Epoch)
	}
}
