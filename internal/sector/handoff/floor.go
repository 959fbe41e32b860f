package handoff

import (
	"cmp"
	"maps"
	"slices"
)

// This file is how the floor waits for timers. A destination keeps track of a tree only until the floor has
// passed it, so the floor must not pass a tree that timers may yet follow: neither those in the outbox, nor
// those that may still come from where the tree was before. A tree waits only for trees that left earlier,
// so there is no deadlock, even if it goes round in circles.

// relay is a tree that has come from one sector and gone on to another. The floor does not pass its number
// until that of the sector it came from has passed its arrival.
type relay struct {
	number  uint64
	from    string
	arrival uint64
	inbox   *Inbox // that for from, even once it has been dropped
}

// askEvery is how many parcels a relay may keep above the floor before the sector that it waits for is asked
// for its own, and how often that is repeated. Until then floors travel only with offers, at no cost.
const askEvery = 64

// Relay keeps the floor for a sector from passing a tree that has gone there under a number, for as long as
// timers may follow the parcel that brought it here. It is not stored, so the caller repeats it after New.
func (m *Machine) Relay(to string, number uint64, from string, arrival uint64) {
	out := m.outbox(to)
	at, _ := slices.BinarySearchFunc(out.relays, number+1, func(r relay, n uint64) int { return cmp.Compare(r.number, n) })
	r := relay{number, from, arrival, m.inbox(from)}
	if at == 0 || out.relays[at-1] != r {
		out.relays = slices.Insert(out.relays, at, r)
	}
}

// firstRelay drops the relays that no timer can follow any more, and returns the first of the rest, or zero.
func (m *Machine) firstRelay(out *Outbox) relay {
	for ; len(out.relays) > 0; out.relays = out.relays[1:] {
		if r := out.relays[0]; r.arrival >= r.inbox.Floor {
			return r
		}
	}
	return relay{}
}

// lags reports whether a relay alone keeps at least n concluded parcels above the floor.
func (m *Machine) lags(out *Outbox, n uint64) bool {
	first := m.firstRelay(out).number
	return first != 0 && first+n <= out.Floor()
}

// offeredFloor returns the floor that an offer carries.
func (m *Machine) offeredFloor(out *Outbox) uint64 {
	floor := out.Floor()
	if len(out.holds) > 0 {
		floor = min(floor, out.holds[0])
	}
	if r := m.firstRelay(out); r.number != 0 {
		floor = min(floor, r.number)
	}
	return floor
}

// hurry gets the floor for a sector past a number without waiting for further offers.
func (m *Machine) hurry(to string, number uint64) {
	m.hurried[to] = max(m.hurried[to], number)
	m.sendFloor(to)
}

// sendFloor tells a sector its floor. If a relay keeps that too low, it asks the sector that the relay waits for.
func (m *Machine) sendFloor(to string) {
	out := m.outbox(to)
	out.told = m.offeredFloor(out)
	m.handler.Send(Message{From: m.self, To: to, Channel: out.Channel, Epoch: out.Epoch, Floor: out.told})
	if out.told > m.hurried[to] {
		delete(m.hurried, to)
	} else if r := m.firstRelay(out); r.number == out.told {
		m.handler.Send(Message{From: m.self, To: r.from, Channel: r.inbox.Channel, Ask: r.arrival})
	}
}

// sendRisenFloors sends the floors that are hurried, and have risen since they were last sent.
func (m *Machine) sendRisenFloors() {
	if len(m.hurried) == 0 {
		return
	}
	for _, to := range slices.Sorted(maps.Keys(m.hurried)) {
		if out := m.Out[to]; m.offeredFloor(out) > out.told {
			m.sendFloor(to)
		}
	}
}

// holdFloor keeps the floor from passing a tree's number while a parcel waits, if that has timers that follow it.
// The number is zero if it is not known.
func (o *Outbox) holdFloor(waiting *Outgoing, tree uint64) {
	if len(waiting.Parcel) > 0 && waiting.Parcel[0] == timersAlone {
		waiting.hold = max(tree, 1)
		at, _ := slices.BinarySearch(o.holds, waiting.hold)
		o.holds = slices.Insert(o.holds, at, waiting.hold)
	}
}

func (o *Outbox) releaseFloor(settled *Outgoing) {
	if at, held := slices.BinarySearch(o.holds, settled.hold); held {
		o.holds = slices.Delete(o.holds, at, at+1)
	}
}
