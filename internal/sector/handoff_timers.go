package sector

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/timer"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/refs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file is how timers go along with a tree. The parcel has a copy of each, and the source keeps its own
// suspended until the verdict. So a return has only to resume them, and one that is missing at the end has
// been cancelled meanwhile.

// carriedTimers finds the timers that go with a tree, and keeps them suspended while it is in transit.
type carriedTimers struct {
	timers      *timer.Book
	world       *core.World
	game        *rules.Game
	timerFields *refs.Finder
	byRoot      map[ecs.Entity][]*timer.Entry
}

// timersOf returns the timers that go with the members of a gathered tree: those that they hold, those whose
// events name only them, and those that the events of any of these hold.
func (c *carriedTimers) timersOf(batch *cargo.Batch) []*timer.Entry {
	if c.timers.Len() == 0 {
		return nil
	}
	found := c.timersNamingOnly(batch.IDs[:len(batch.Places)])
	taken := map[*timer.Entry]bool{}
	takeHeld := func(value reflect.Value) {
		c.timerFields.Rename(value, func(handle uint64) uint64 {
			if t := c.timers.Find(handle); t != nil && t.Tries == 0 && t.Carrier == 0 && !taken[t] {
				taken[t] = true
				found = append(found, t)
			}
			return handle
		})
	}
	batch.EachValue(c.timerFields.In, takeHeld)
	for n := 0; n < len(found); n++ {
		event := found[n].Event
		if d := c.game.Defined(event.Type.Name); d != nil && !c.timerFields.In(d.Go) {
			continue
		}
		if payload, err := c.game.Payload(event); err == nil { // checkTimers reports one that cannot be read
			takeHeld(mem.Addressable(reflect.ValueOf(payload)))
		}
	}
	return sortedOnce(found)
}

// timersNamingOnly returns the timers that no tree carries yet, and whose events name some members and
// otherwise only the dead.
func (c *carriedTimers) timersNamingOnly(members []ecs.Entity) []*timer.Entry {
	found := c.timersNaming(members)
	if len(found) == 0 {
		return nil
	}
	places := placesOf(members)
	outsider := func(e ecs.Entity) bool {
		_, member := places[e]
		return !member && c.exists(e)
	}
	return slices.DeleteFunc(found, func(t *timer.Entry) bool { return t.Carrier != 0 || slices.ContainsFunc(t.Names, outsider) })
}

func (c *carriedTimers) timersNaming(members []ecs.Entity) (found []*timer.Entry) {
	for n := 0; n < len(members) && c.timers.Len() > 0; n++ {
		found = c.timers.AppendNaming(found, members[n])
	}
	return sortedOnce(found)
}

func sortedOnce(timers []*timer.Entry) []*timer.Entry {
	slices.SortFunc(timers, timer.ByID)
	return slices.Compact(timers)
}

func placesOf(members []ecs.Entity) map[ecs.Entity]int {
	places := make(map[ecs.Entity]int, len(members))
	for n, e := range members {
		places[e] = n
	}
	return places
}

// renaming returns a function that gives the new id of a member, and zero for an outsider.
func renaming[ID ~uint64](members []ecs.Entity, ids []ID) func(ecs.Entity) ecs.Entity {
	places := placesOf(members)
	return func(e ecs.Entity) ecs.Entity {
		if n, member := places[e]; member {
			return ecs.Entity(ids[n])
		}
		return 0
	}
}

// exists reports whether an entity is here, or may come back.
func (c *carriedTimers) exists(e ecs.Entity) bool { return c.world.Alive(e) || c.world.InTransit(e) }

// carry suspends the timers that go with a tree.
func (c *carriedTimers) carry(root ecs.Entity, timers []*timer.Entry) {
	if len(timers) == 0 {
		return
	}
	for _, t := range timers {
		t.Carrier = root
		c.timers.Suspend(t)
	}
	c.byRoot[root] = append(c.byRoot[root], timers...)
}

// carryPacked is carry for the timers in the parcel of a sector that is being loaded.
func (c *carriedTimers) carryPacked(tree handoff.Contents) {
	var timers []*timer.Entry
	for _, packed := range tree.Timers {
		if t := c.timers.Find(packed.ID); t != nil {
			timers = append(timers, t)
		}
	}
	c.carry(tree.Original.IDs[0], timers)
}

// takeCarried returns the timers that a tree carries, less those that have been cancelled, and lets go of them.
func (c *carriedTimers) takeCarried(root ecs.Entity) []*timer.Entry {
	timers := slices.DeleteFunc(c.byRoot[root], func(t *timer.Entry) bool { return c.timers.Find(t.ID) != t })
	delete(c.byRoot, root)
	for _, t := range timers {
		t.Carrier = 0
	}
	return timers
}

// resumeTimers lets the timers come due that have waited for the verdict on a tree, and have stayed.
func (c *carriedTimers) resumeTimers(members []ecs.Entity) {
	for _, t := range slices.Concat(c.takeCarried(members[0]), c.timersNaming(members)) {
		if t.Carrier == 0 {
			c.timers.Resume(t)
		}
	}
}

// releaseTimers gives up the timers that a tree has arrived with. Those that its parcel lacks follow it: ones
// that were set meanwhile, and all those of a parcel of format 1.
func (m *Machine) releaseTimers(d departure, to string, verdict handoff.Verdict) {
	members := d.ids[:d.members]
	var cancelled []uint64
	address := m.forwardingAddress(d, to)
	for _, id := range d.timers {
		if t := m.timers.Find(id); t != nil {
			m.timers.Move(t, address, m.engine.Now)
		} else {
			cancelled = append(cancelled, id)
		}
	}
	if late := sortedOnce(slices.Concat(m.carried.takeCarried(members[0]), m.carried.timersNamingOnly(members))); len(late) > 0 {
		m.forwardTimers(late, members, to, address, newIDs(verdict))
	}
	// These go last: until the late timers are in the outbox, an offer would carry a floor that has passed the tree.
	for _, id := range cancelled {
		m.sendCancellation(id, address)
	}
	m.carried.resumeTimers(members)
}

// forwardTimers sends timers to the sector where some members have got new ids. address is where their
// cancellations are to go.
func (m *Machine) forwardTimers(timers []*timer.Entry, members []ecs.Entity, to, address string, ids []uint64) {
	places := placesOf(members)
	// A verdict of format 1 gives only the root's id.
	unknown := func(e ecs.Entity) bool { return places[e] >= len(ids) }
	rename := renaming(members, ids)
	var parcel handoff.Contents
	for _, t := range timers {
		if slices.ContainsFunc(t.Names, unknown) {
			m.timers.Resume(t)
			continue
		}
		sent := t.Timer
		event, _, err := m.events.translate(t.Event, m.config.Name, rename)
		if err != nil {
			m.fail(err)
			return
		}
		sent.Event = event.Value
		parcel.Timers = append(parcel.Timers, sent)
		m.timers.Move(t, address, m.engine.Now)
	}
	if len(parcel.Timers) > 0 {
		m.handoffs.Depart(to, parcel.Encode(), m.engine.Now)
	}
}

func (m *Machine) sendCancellation(id uint64, to string) {
	if !m.cancelParked(id, to) {
		m.handoffs.Depart(to, handoff.Contents{Cancel: id}.Encode(), m.engine.Now)
	}
}

// concludeTimers finishes with a parcel of timers, or a cancellation, that has been refused. Neither has a
// place to come back to, so after a time-out it is sent again.
func (m *Machine) concludeTimers(to string, parcel []byte, contents handoff.Contents, reason string) {
	if reason == handoff.TimedOut {
		m.handoffs.Depart(to, parcel, m.engine.Now)
		return
	}
	for _, t := range contents.Timers {
		// Its ids are the destination's, and would name unrelated entities here.
		event, _, err := m.events.translate(t.Event, to, func(ecs.Entity) ecs.Entity { return 0 })
		m.fail(err)
		if err != nil {
			return
		}
		m.announce(failureOf(event.Value, t.ID, fmt.Errorf("sector %q has refused the timer: %s", to, reason)))
	}
}

// stillCarries reports whether one of some arriving timers is here too, since the news that it had arrived
// elsewhere has yet to come.
func (c *carriedTimers) stillCarries(timers []timer.Timer) bool {
	return slices.ContainsFunc(timers, func(arriving timer.Timer) bool {
		t := c.timers.Find(arriving.ID)
		return t != nil && t.Carrier != 0
	})
}

// translateTimers returns some arriving timers as this sector is to keep them, or why it cannot.
func (m *Machine) translateTimers(timers []timer.Timer, from string, rename func(ecs.Entity) ecs.Entity) (own []timer.Timer, err error) {
	for _, t := range timers {
		if m.timers.Find(t.ID) != nil {
			return nil, fmt.Errorf("the timer %d is here already", t.ID)
		}
		event, _, err := m.events.translate(t.Event, from, rename)
		if err != nil {
			return nil, fmt.Errorf("a timer: %w", err)
		}
		t.Event = event.Value
		own = append(own, t.Shifted(m.config.Clock.Lead-m.transfers.incoming.Lead))
	}
	return own, nil
}

// Timers may follow a tree until its source's floor has passed it. If the tree goes on before then, it leaves
// a trail in this sector, by which they find it, and this sector's floor waits in turn. So the next sector
// does the same, however far the tree goes.

// trails is the trails of a sector, and the arrivals that may call for one.
type trails struct {
	*timer.Trails
	handoffs *handoff.Machine
	// arrivals has the offer that brought each entity. It may have some that are settled, until it has grown to pruneAt.
	arrivals map[ecs.Entity]*arrival
	pruneAt  int
}

// arrival is an offer that has brought a tree, with the inbox that it has come to.
type arrival struct {
	offerID
	inbox *handoff.Inbox
}

func (a *arrival) isSettled() bool { return a.number < a.inbox.Floor }

// open reads the trails in a ledger, and the arrivals in the inboxes.
func (t *trails) open(ledger *record.Ledger, handoffs *handoff.Machine) (err error) {
	t.handoffs, t.arrivals = handoffs, map[ecs.Entity]*arrival{}
	for from, inbox := range handoffs.In {
		for number, verdict := range inbox.Verdicts {
			t.noteArrival(offerID{from, number}, verdict)
		}
	}
	t.Trails, err = timer.OpenTrails(ledger)
	if err != nil {
		return err
	}
	for _, trail := range t.All() {
		t.relay(trail)
	}
	return nil
}

func (t *trails) noteArrival(offer offerID, verdict handoff.Verdict) {
	if verdict.Became == 0 {
		return
	}
	if len(t.arrivals) >= t.pruneAt {
		maps.DeleteFunc(t.arrivals, func(_ ecs.Entity, a *arrival) bool { return a.isSettled() })
		t.pruneAt = max(2*len(t.arrivals), 128)
	}
	a := &arrival{offer, t.handoffs.In[offer.peer]}
	t.arrivals[ecs.Entity(verdict.Became)] = a
	for _, id := range verdict.Others {
		t.arrivals[ecs.Entity(id)] = a
	}
}

// mayBeFollowed reports whether an entity has come from a sector that may yet send timers after it.
func (t *trails) mayBeFollowed(e ecs.Entity) bool {
	a := t.arrivals[e]
	return a != nil && !a.isSettled()
}

// leaveTrail notes the new ids of the members of a tree that has gone, if timers may yet come for them.
func (t *trails) leaveTrail(members []ecs.Entity, offer offerID, verdict handoff.Verdict, now time.Time) {
	if !slices.ContainsFunc(members, t.mayBeFollowed) || len(verdict.Others) != len(members)-1 {
		return
	}
	trail := timer.Trail{To: offer.peer, Number: offer.number, Old: slices.Clone(members), New: newIDs(verdict)}
	t.Add(trail, now, t.mayBeFollowed)
	t.relay(&trail)
}

// relay has the sector that a trail leads to keep track of the tree, for as long as timers may come for it here.
func (t *trails) relay(trail *timer.Trail) {
	for _, e := range trail.Old {
		if t.mayBeFollowed(e) {
			t.handoffs.Relay(trail.To, trail.Number, t.arrivals[e].peer, t.arrivals[e].number)
		}
	}
}

// takeLateTimers sets the timers that have followed a tree here, and sends on those whose tree has gone on.
func (m *Machine) takeLateTimers(from string, arriving []timer.Timer) error {
	timers, err := m.translateTimers(arriving, from, func(e ecs.Entity) ecs.Entity { return e })
	for _, t := range timers {
		entry := m.timers.Set(t)
		trail := m.transfers.trails.Find(entry.Names)
		if trail != nil && !slices.ContainsFunc(entry.Names, m.carried.exists) {
			m.forwardTimers([]*timer.Entry{entry}, trail.Old, trail.To, m.addressOfTrail(trail), trail.New)
		}
	}
	return err
}

// newIDs returns the ids that the members of an accepted tree have at its destination.
func newIDs(verdict handoff.Verdict) []uint64 {
	return slices.Concat([]uint64{verdict.Became}, verdict.Others)
}
