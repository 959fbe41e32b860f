package sector

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file tells a client that follows its player where the entities that have lately arrived were before. It names
// only places at which the player could see them. They travel with offers, and are never stored.

const (
	// formerFor is how long a sector knows where an entity has come from, and maxFormer how many places back.
	formerFor, maxFormer = time.Minute, 4
	// maxArrivals bounds the entities of which it knows that.
	maxArrivals = 1 << 16
	// showsWithin is how soon after its arrival an entity must show to a watch that is under way, to count as having crossed.
	showsWithin = 2 * time.Second
)

// formerPlace is where an entity was. A player who passes both the entity's access and the sector's could see it there.
type formerPlace struct {
	protocol.Place
	access, sector *replicator.Access
}

// recentArrival is an entity that a handoff has lately brought.
type recentArrival struct {
	entity ecs.Entity
	at     time.Time
	former []formerPlace
}

// arrivals has the recent ones, oldest first. The first has the number first.
type arrivals struct {
	list     []*recentArrival
	first    uint64
	byEntity map[ecs.Entity]*recentArrival
}

func (all *arrivals) forgetOld(now time.Time) {
	for len(all.list) > 0 && (len(all.list) > maxArrivals || now.Sub(all.list[0].at) > formerFor) {
		delete(all.byEntity, all.list[0].entity)
		all.list[0] = nil
		all.list, all.first = all.list[1:], all.first+1
	}
}

// encodeFormer returns the places that the members of a tree have had, with those here, or nil if no client can care.
func (m *Machine) encodeFormer(members []ecs.Entity) []byte {
	f := &m.followers
	var gate *replicator.Access
	if f.any && (m.sights.grid == nil || m.config.Game.AdmitsPlayers()) {
		gate = replicator.OnlyFor(slices.Sorted(maps.Keys(m.watchers.present)))
	}
	former := map[ecs.Entity][]formerPlace{}
	for _, e := range members {
		var places []formerPlace
		if f.any {
			places = append(places, formerPlace{protocol.Place{Sector: m.config.Name, Entity: e}, m.watchers.planner.RecentAccess(m.accessTo(e), e), gate})
		}
		if a := f.arrivals.byEntity[e]; a != nil {
			places = append(places, a.former...)
		}
		if places != nil {
			former[e] = places[:min(len(places), maxFormer)]
		}
	}
	return appendFormer(nil, former)
}

// appendFormer writes each distinct access once, and then the entities' places, which name those by position.
func appendFormer(dst []byte, former map[ecs.Entity][]formerPlace) []byte {
	if len(former) == 0 {
		return dst
	}
	var table, body []byte
	byPointer, byBytes := map[*replicator.Access]int{}, map[string]int{}
	positionOf := func(a *replicator.Access) int {
		position, known := byPointer[a]
		if known {
			return position
		}
		encoded := a.Append(nil)
		position, known = byBytes[string(encoded)]
		if !known {
			position, table = len(byBytes), append(table, encoded...)
		}
		byPointer[a], byBytes[string(encoded)] = position, position
		return position
	}
	for _, e := range slices.Sorted(maps.Keys(former)) {
		body = wire.AppendCount(wire.AppendUvarint(body, uint64(e)), len(former[e]))
		for _, p := range former[e] {
			body = wire.AppendUvarint(wire.AppendString(body, p.Sector), uint64(p.Entity))
			body = wire.AppendCount(wire.AppendCount(body, positionOf(p.access)), positionOf(p.sector))
		}
	}
	dst = append(wire.AppendCount(dst, len(byBytes)), table...)
	return append(wire.AppendCount(dst, len(former)), body...)
}

// readFormer returns nil for what it cannot read.
func readFormer(data []byte) map[ecs.Entity][]formerPlace {
	if len(data) == 0 {
		return nil
	}
	r := wire.NewReader(data)
	var table []*replicator.Access
	for range r.Count(1) {
		table = append(table, replicator.ReadAccess(r))
	}
	access := func() *replicator.Access {
		if position := r.Int(); position < len(table) {
			return table[position]
		}
		r.Damaged("a place names an access that is not listed")
		return nil
	}
	former := map[ecs.Entity][]formerPlace{}
	for range r.Count(2) {
		e := ecs.Entity(r.Uvarint())
		for range r.UpTo(maxFormer) {
			place := protocol.Place{Sector: r.Text(), Entity: ecs.Entity(r.UpTo(protocol.MaxNumber))}
			former[e] = append(former[e], formerPlace{place, access(), access()})
		}
	}
	if r.End() != nil {
		return nil
	}
	return former
}

// noteArrivals is given the ids that the members of a tree had in its source, and those that they have here.
func (m *Machine) noteArrivals(old, ids []ecs.Entity) {
	all, former := &m.followers.arrivals, readFormer(m.transfers.seenThere.Former)
	if former == nil {
		return
	}
	if all.byEntity == nil {
		all.byEntity = map[ecs.Entity]*recentArrival{}
	}
	for n, e := range ids {
		if places := former[old[n]]; places != nil {
			all.byEntity[e] = &recentArrival{e, m.engine.Now, places}
			all.list = append(all.list, all.byEntity[e])
		}
	}
	all.forgetOld(m.engine.Now)
}

// placesFor returns the former places that a player may know of.
func (a *recentArrival) placesFor(player game.Player) (places []protocol.Place) {
	for _, p := range a.former {
		if p.access.Admits(player) && p.sector.Admits(player) {
			places = append(places, p.Place)
		}
	}
	return places
}

// takeArrivals returns those that this frame is the first to show. It is for a wrapper to call.
func (w *Watch) takeArrivals() (told []protocol.Arrival) {
	m, s := w.machine, w.outlook
	all := &m.followers.arrivals
	for _, a := range all.list[max(s.next, all.first)-all.first:] {
		if a.placesFor(*w.admitted) != nil {
			s.waiting = append(s.waiting, a)
		}
	}
	s.next = all.first + uint64(len(all.list))
	s.waiting = slices.DeleteFunc(s.waiting, func(a *recentArrival) bool {
		if !m.watchers.planner.Shows(&w.Viewer, a.entity) {
			return m.engine.Now.Sub(a.at) > showsWithin
		}
		told = append(told, protocol.Arrival{Entity: a.entity, Former: a.placesFor(*w.admitted)})
		return true
	})
	return told
}
