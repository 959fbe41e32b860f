package view

import (
	"slices"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/core"
)

// Entity is an entity id.
type Entity = core.Entity

// View is one world for all the mirrors of a client. For each update of a mirror, a driver calls [View.Prepare], applies
// the frame to the mirror, and calls [View.Apply]. It calls [View.Advance] as time passes, and watches what is [View.Needed].
//
// Its methods take and give the ids that the worlds have, which are not always those on the wire.
type View struct {
	// Merged has the view's world.
	Merged *mirror.Mirror

	tracker tracker
	mirrors map[string]*mirror.Mirror
	// places has where each entity of the view is shown from.
	places map[Entity]protocol.Place
	report report
	period geom.Vec3

	// unneededSince has the sectors to watch, and lingers means that some of them are needed no more.
	unneededSince map[string]time.Duration
	lingers       bool
}

// Crossing is an entity that has got another place.
type Crossing struct {
	From, To *mirror.Mirror
	Old, New Entity
}

// New returns an empty view.
func New(g *rules.Game, config core.Config) *View {
	return &View{
		Merged: mirror.New(g, "", config), mirrors: map[string]*mirror.Mirror{}, places: map[Entity]protocol.Place{},
		tracker:       tracker{sectors: map[string]*sector{}, former: map[protocol.Place]formerPlace{}},
		unneededSince: map[string]time.Duration{},
	}
}

// Prepare takes an update whose frame, if it has one, is about to be applied to a mirror.
func (v *View) Prepare(m *mirror.Mirror, u protocol.Update) {
	v.mirrors[u.Sector], v.report = m, report{Update: u}
	if u.Frame == nil {
		return
	}
	v.report.gone = m.Losses(u.Frame)
	for _, move := range u.Frame.Moves {
		if root := m.ID(move.Root); move.Kind == protocol.Departed && m.Has(root) {
			if v.report.roots == nil {
				v.report.roots = map[Entity]Entity{}
			}
			for _, e := range m.Engine.World.OwnedTree(root) {
				v.report.roots[m.ServerID(e)] = move.Root
			}
		}
	}
}

// Apply brings the view up to the update that has been prepared.
func (v *View) Apply(now time.Duration) []Crossing {
	r := v.report
	v.report = report{}
	if r.Outlook != nil && r.Outlook.IsCell {
		v.period = geom.Vec3{X: r.Outlook.Period[0], Y: r.Outlook.Period[1], Z: r.Outlook.Period[2]}
	}
	// The server cuts the edges to an entity that has gone without a word, and the view may still have that.
	var stale []Entity
	for _, e := range r.gone {
		stale = v.Merged.AppendSources(stale, v.tracker.idOf(protocol.Place{Sector: r.Sector, Entity: e}))
	}
	v.tracker.apply(now, r)
	if r.Frame != nil {
		for e := range v.mirrors[r.Sector].Touched(r.Frame) {
			stale = append(stale, v.tracker.idOf(protocol.Place{Sector: r.Sector, Entity: e}))
		}
	}
	return v.merge(v.tracker.settle(now), stale)
}

// Advance does what the passing of time has brought due.
func (v *View) Advance(now time.Duration) { v.merge(v.tracker.settle(now), nil) }

// Interrupt is told that a sector's frames have ceased for a while.
func (v *View) Interrupt(sector string) { v.tracker.interrupt(sector) }

// Break is told that the connection has gone.
func (v *View) Break() { v.tracker.interruptAll() }

// Drop takes out a sector that is watched no more, or is refused.
func (v *View) Drop(now time.Duration, sector string) {
	v.merge(v.tracker.drop(now, sector), nil)
	delete(v.mirrors, sector)
}

// merge makes some changes to the world, and copies again some entities whose values may differ.
func (v *View) merge(changes []change, stale []Entity) (crossings []Crossing) {
	if len(changes)+len(stale) == 0 {
		return nil
	}
	var gone []Entity
	for _, c := range changes {
		if c.to.Sector == "" {
			gone = append(gone, c.id)
			delete(v.places, c.id)
			continue
		}
		to := v.mirrors[c.to.Sector]
		v.places[c.id], stale = c.to, append(stale, c.id)
		for _, source := range to.AppendSources(nil, c.to.Entity) {
			stale = append(stale, v.tracker.idOf(protocol.Place{Sector: c.to.Sector, Entity: source}))
		}
		if from := v.mirrors[c.from.Sector]; from != nil {
			crossings = append(crossings, Crossing{from, to, from.ID(c.from.Entity), to.ID(c.to.Entity)})
		}
	}
	slices.Sort(stale)
	var copies []mirror.Copy
	for _, id := range slices.Compact(stale) {
		if place, shown := v.places[id]; shown && v.tracker.at(place).present {
			copies = append(copies, mirror.Copy{ID: id, From: v.mirrors[place.Sector], Entity: place.Entity})
		}
	}
	v.Merged.Merge(gone, copies, func(from *mirror.Mirror, e Entity) Entity {
		return v.tracker.idOf(protocol.Place{Sector: from.Sector(), Entity: e})
	})
	return crossings
}

// Avatar returns the player's, or zero if the view lacks it.
func (v *View) Avatar() Entity {
	if a := v.tracker.avatar; a != nil && a.shown.Sector != "" {
		return v.Merged.ID(a.id)
	}
	return 0
}

// Place returns the mirror that has an entity of the view, or last had it, and its id there. Otherwise they are nil and zero.
func (v *View) Place(e Entity) (*mirror.Mirror, Entity) {
	place, shown := v.places[v.Merged.ServerID(e)]
	if !shown {
		return nil, 0
	}
	m := v.mirrors[place.Sector]
	return m, m.ID(place.Entity)
}

// Find returns the view's id for an entity that a mirror has, or had until it crossed. It is zero if the view lacks that.
func (v *View) Find(m *mirror.Mirror, e Entity) Entity {
	id := v.tracker.idOf(protocol.Place{Sector: m.Sector(), Entity: m.ServerID(e)})
	if _, shown := v.places[id]; !shown {
		return 0
	}
	return v.Merged.ID(id)
}

// Shows reports whether a mirror's entity is the one that the view has, be it still in that mirror or not.
func (v *View) Shows(m *mirror.Mirror, e Entity) bool {
	s := v.tracker.at(protocol.Place{Sector: m.Sector(), Entity: m.ServerID(e)})
	return s != nil && s.shown == s.place
}

// Period returns the size of a map that wraps, and is zero while the avatar is off the map.
func (v *View) Period() geom.Vec3 {
	if v.tracker.home != "" && !v.tracker.homeIsCell {
		return geom.Vec3{}
	}
	return v.period
}

// IDIn returns the id on the wire by which a sector knows an entity of the view, which may be that of a ghost, or zero.
func (v *View) IDIn(sector string, e Entity) Entity {
	place, sec := v.places[v.Merged.ServerID(e)], v.tracker.sectors[sector]
	if place.Sector == sector {
		return place.Entity
	}
	if sec == nil {
		return 0
	}
	for _, n := range sec.outlook.Neighbours {
		if n.Sector == place.Sector {
			return n.Entity + place.Entity
		}
	}
	return 0
}
