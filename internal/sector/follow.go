package sector

import (
	"bytes"
	"iter"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
)

// This file tells a client that follows its player which sectors it needs.

const (
	// sightOverlap is how long a sight outlasts its handoff to another cell, which is sending it by then. It is fading
	// from fadeAfter on, as the verdict may overtake the other cell's first mail by about so much.
	sightOverlap, fadeAfter = 400 * time.Millisecond, 100 * time.Millisecond
	// boundFor is how long after a handoff its destination is still needed. That one then says so itself.
	boundFor = 2 * time.Second
)

// followers is what a machine keeps for the clients that follow their players.
type followers struct {
	// any means that one has asked since the load.
	any        bool
	travellers []traveller
	arrivals   arrivals
	encoded    []byte // scratch
}

// traveller is a sight, an avatar or a controlled entity that has left the sector.
type traveller struct {
	// Sight has the player. The rest of it counts while sees is set.
	replicator.Sight
	sees   bool
	entity ecs.Entity
	to     string
	// access is who saw it leave, and so may know where for.
	access *replicator.Access
	// arrived is zero while it is in transit.
	arrived time.Time
}

// outlookSender is what a watch has been told.
type outlookSender struct {
	// last is the last outlook, without its arrivals.
	last []byte
	// next is the number of the first arrival that it has not looked at, and waiting has the earlier ones that it may yet show.
	next    uint64
	waiting []*recentArrival
}

// ownEntities returns a player's avatar and the entity that they control, as far as those are here.
func (m *Machine) ownEntities(player string) (own []ecs.Entity) {
	if avatar := m.avatarHere(player); avatar != 0 {
		own = append(own, avatar)
	}
	if p := m.pilots.byPlayer[player]; p != nil && m.world.Alive(p.entity) && !slices.Contains(own, p.entity) {
		own = append(own, p.entity)
	}
	return own
}

func (m *Machine) avatarHere(player string) ecs.Entity {
	if avatars := m.config.Game.Avatars; avatars != nil {
		return m.world.Lookup(avatars.Key(player))
	}
	return 0
}

// watchingPlayers returns the player of each watch.
func (m *Machine) watchingPlayers() iter.Seq[game.Player] {
	return func(yield func(game.Player) bool) {
		for _, w := range m.watchers.watches {
			if !yield(*w.admitted) {
				return
			}
		}
	}
}

func (m *Machine) accessTo(e ecs.Entity) *replicator.Access {
	return m.visibility().Access(e, m.watchingPlayers(), m.watchers.planner)
}

// parting is what must be noted of a tree before it is taken out of the world.
type parting struct {
	travellers []traveller
	// pilots has who could see each entity that a player controls.
	pilots map[ecs.Entity]*replicator.Access
	// former goes with the tree's offers.
	former []byte
}

// partWith looks at a tree that is about to leave. It changes nothing.
func (m *Machine) partWith(root ecs.Entity, to string) (p parting) {
	isFollowed := m.followers.any || len(m.sights.seenAt) > 0
	if !isFollowed && len(m.pilots.active)+len(m.followers.arrivals.byEntity) == 0 {
		return p
	}
	members := m.world.OwnedTree(root)
	p.former = m.encodeFormer(members)
	for _, e := range members {
		add := func(sight replicator.Sight, sees bool) {
			_, seen := m.sights.seenAt[sight.Player]
			if isFollowed && (seen || m.watchers.present[sight.Player] > 0) {
				p.travellers = append(p.travellers, traveller{Sight: sight, sees: sees && seen, entity: e, to: to, access: m.accessTo(e)})
			}
		}
		if sight, ok := m.visibility().SightOf(e); ok {
			add(sight, true)
		}
		if avatars := m.config.Game.Avatars; avatars != nil {
			if player, ok := avatars.Player(m.world.Key(e)); ok {
				add(replicator.Sight{Player: player}, false)
			}
		}
		if m.pilots.controllers != nil && m.pilots.controllerOf(e) != "" {
			add(replicator.Sight{Player: m.pilots.controllerOf(e)}, false)
			if p.pilots == nil {
				p.pilots = map[ecs.Entity]*replicator.Access{}
			}
			p.pilots[e] = m.accessTo(e)
		}
	}
	return p
}

// addTravellers has their sights count at once, for whatever else leaves or happens before the next frame.
func (m *Machine) addTravellers(travellers []traveller) {
	s := &m.sights
	m.followers.travellers = append(m.followers.travellers, travellers...)
	for _, t := range travellers {
		if t.sees && m.config.Game.GoesByDistance() {
			s.own = append(s.own, t.Sight)
			s.remote.Set(m.config.Name, s.own)
		}
	}
}

// reviewTravellers forgets those that have come back, or have long arrived.
func (m *Machine) reviewTravellers() {
	f, now := &m.followers, m.engine.Now
	f.arrivals.forgetOld(now)
	for n := range f.travellers {
		t := &f.travellers[n]
		if m.world.InTransit(t.entity) {
			continue
		}
		if t.arrived.IsZero() {
			t.arrived = now
		}
		_, toCell := m.sights.grid.CellNamed(t.to)
		t.sees = t.sees && toCell && now.Sub(t.arrived) < sightOverlap
		t.Fading = now.Sub(t.arrived) >= fadeAfter
	}
	f.travellers = slices.DeleteFunc(f.travellers, func(t traveller) bool {
		return m.world.Alive(t.entity) || !t.arrived.IsZero() && now.Sub(t.arrived) >= boundFor
	})
}

// followersDue returns when sights or travellers must be reviewed, or zero.
func (m *Machine) followersDue() time.Time {
	due := m.sights.due
	for _, t := range m.followers.travellers {
		switch {
		case t.arrived.IsZero():
		case t.sees && !t.Fading:
			due = Earliest(due, t.arrived.Add(fadeAfter))
		case t.sees:
			due = Earliest(due, t.arrived.Add(sightOverlap))
		default:
			due = Earliest(due, t.arrived.Add(boundFor))
		}
	}
	return due
}

func (w *Watch) follows() bool { return w.Follows != nil && w.Follows() }

// prepareOutlook follows prepareState.
func (w *Watch) prepareOutlook() {
	if !w.follows() {
		w.outlook = nil
		return
	}
	w.machine.followers.any = true
	w.machine.watchers.planner.RememberLosses()
	if w.outlook == nil {
		w.outlook = &outlookSender{}
		w.wrapBoth = func(head []byte, own []replicator.OwnEvent) []byte {
			if w.sender != nil {
				head = w.addState(head, own)
			}
			return w.addOutlook(head)
		}
	}
	w.Viewer.Wrap = w.wrapBoth
}

// addOutlook returns a message's head, which may be nil, behind an outlook if there is any news of that.
func (w *Watch) addOutlook(head []byte) []byte {
	m, s := w.machine, w.outlook
	if s == nil {
		return head
	}
	outlook := protocol.Outlook{Needs: w.needs()}
	if g := m.sights.grid; g != nil {
		period := g.Period()
		outlook.IsCell, outlook.Period = true, [3]float64{period.X, period.Y, period.Z}
	}
	if avatar := m.avatarHere(w.admitted.ID); avatar != 0 && m.watchers.planner.Shows(&w.Viewer, avatar) {
		outlook.Avatar, outlook.Neighbours = avatar, m.neighboursOf(avatar)
	}
	f := &m.followers
	f.encoded = outlook.Append(f.encoded[:0])
	outlook.Arrivals = w.takeArrivals()
	if bytes.Equal(f.encoded, s.last) && len(outlook.Arrivals) == 0 {
		return head
	}
	s.last = append(s.last[:0], f.encoded...)
	f.encoded = outlook.Append(f.encoded[:0])
	return append(protocol.AppendFollowed(nil, m.config.Name, f.encoded), head...)
}

// neighboursOf returns [protocol.Outlook.Neighbours]. Where several directions lead to one cell, the nearest to an entity counts.
func (m *Machine) neighboursOf(e ecs.Entity) (neighbours []protocol.Place) {
	g := m.sights.grid
	point, posed := m.visibility().PointOf(e)
	if g == nil || !posed {
		return nil
	}
	var distances []float64
	for d := range rules.Directions {
		cell, shift, ok := g.Neighbour(m.sights.cell, d)
		if !ok || cell == m.sights.cell {
			continue
		}
		next, distance := protocol.Place{Sector: g.SectorName(cell), Entity: rules.GhostID(d, 1) - 1}, g.Middle(cell).Add(shift).Sub(point.Center).Length()
		if at := slices.IndexFunc(neighbours, func(p protocol.Place) bool { return p.Sector == next.Sector }); at < 0 {
			neighbours, distances = append(neighbours, next), append(distances, distance)
		} else if distance < distances[at] {
			neighbours[at], distances[at] = next, distance
		}
	}
	return neighbours
}

// needs returns the sectors that the player needs for what they have here, sorted. It is for a wrapper to call.
func (w *Watch) needs() (sectors []string) {
	m, player := w.machine, w.admitted.ID
	sectors = slices.Clone(w.cells)
	if len(m.sights.byPlayer[player]) > 0 {
		sectors = append(sectors, m.config.Name)
	}
	for _, e := range m.ownEntities(player) {
		if m.watchers.planner.Shows(&w.Viewer, e) {
			sectors = m.appendCellsAround(append(sectors, m.config.Name), e)
		}
	}
	for _, t := range m.followers.travellers {
		if t.Player != player || !t.access.Admits(*w.admitted) {
			continue
		}
		if t.arrived.IsZero() {
			sectors = append(sectors, m.config.Name) // it may come back
		}
		if family := m.config.Game.Family(t.to); family == nil || !family.Hidden {
			sectors = append(sectors, t.to)
		}
	}
	slices.Sort(sectors)
	return slices.Compact(sectors)
}
