package ghost

import (
	"encoding/binary"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/search"
)

// store has a cell's ghosts. It implements [rules.Ghosts].
type store struct {
	*codebook
	grid *rules.Grid
	cell rules.Cell
	// sides is nil for a direction that leads off the map. That of rules.Centre has the trees that have left this cell.
	sides [rules.Directions]*side
	// replaced has the beats for which each id of an entity that has moved on is remembered.
	replaced map[origin]int
	// arrivals has the entities that have lately come to this cell.
	arrivals map[core.Entity]*arrival
	// pose is what Value has last given for a transform.WorldPose.
	pose geom.Affine
}

// origin names an entity in the whole grid.
type origin struct {
	cell   rules.Cell
	entity core.Entity
}

// arrival is what a cell knows of an entity that has lately been handed to it.
type arrival struct {
	// ids has its earlier ones, latest first. One with no entity stands for those that a cell has forgotten in a reload.
	ids       []origin
	beatsLeft int
	// seen has who saw its ghost.
	seen []sighting
}

// maxLineage is how many of those ids are kept.
const maxLineage = 8

func newStore(b *codebook, g *rules.Grid, cell rules.Cell) *store {
	st := &store{codebook: b, grid: g, cell: cell, replaced: map[origin]int{}, arrivals: map[core.Entity]*arrival{}}
	neighbours := make([][]*search.Neighbour, len(b.indexes))
	for d := range rules.Directions {
		other, shift, ok := g.Neighbour(cell, d)
		if !ok {
			continue
		}
		s := newSide(b, d)
		s.cell, s.sector, s.shift = other, g.SectorName(other), shift
		st.sides[d] = s
		for n := range neighbours {
			neighbours[n] = append(neighbours[n], s.neighbour(b, n))
		}
	}
	for n, index := range b.indexes {
		index.SetNeighbours(neighbours[n])
	}
	return st
}

// find returns a place of zero for a ghost that is not there.
func (st *store) find(ghost core.Entity) (s *side, place uint32) {
	d, e, _ := rules.SplitGhost(ghost)
	if st.sides[d] == nil {
		return nil, 0
	}
	return st.sides[d], st.sides[d].places[e]
}

func (st *store) Alive(ghost core.Entity) bool {
	_, place := st.find(ghost)
	return place != 0
}

// encoded returns nil unless a ghost has a value of a kind, which may be nil.
func (st *store) encoded(k *kind, ghost core.Entity) (*side, []byte) {
	s, place := st.find(ghost)
	if place == 0 || k == nil {
		return nil, nil
	}
	return s, s.value(k, place)
}

func (st *store) Value(c *core.Component, ghost core.Entity) mem.Ptr {
	if s, place := st.find(ghost); place != 0 && c.Type().Go == worldPose {
		st.pose = s.poses[0][place]
		return mem.PtrOf(&st.pose)
	}
	k := st.byType[c.Type().Go]
	s, data := st.encoded(k, ghost)
	if data == nil || k.encoder == nil {
		return mem.Ptr{}
	}
	return k.decode(data, func(id core.Entity) core.Entity { return st.translate(s, id) })
}

// translate returns this cell's id for one in a ghost's value.
func (st *store) translate(s *side, id core.Entity) core.Entity {
	if s.direction == rules.Centre && s.places[id] == 0 {
		return id // it is no member of a tree that has left
	}
	return st.grid.Translate(st.cell, s.direction, id)
}

func (st *store) Pose(ghost core.Entity, rounded bool) (geom.Affine, bool) {
	s, place := st.find(ghost)
	if place == 0 {
		return geom.Identity(), false
	}
	poses := s.poses[0]
	if rounded {
		poses = s.poses[len(s.poses)-1]
	}
	return rules.Shifted(poses[place], s.shift), true
}

func (st *store) Key(ghost core.Entity) string {
	_, key := st.encoded(st.kinds[0], ghost)
	return string(key)
}

func (st *store) Targets(r *core.Relation, ghost core.Entity) (targets []core.Entity) {
	s, data := st.encoded(st.byType[r.Type().Go], ghost)
	for ; len(data) >= 8; data = data[8:] {
		targets = append(targets, st.translate(s, core.Entity(binary.LittleEndian.Uint64(data))))
	}
	return targets
}

func (st *store) Seen(player string, since time.Duration, ghost core.Entity) bool {
	s, place := st.find(ghost)
	return place != 0 && sawSince(s.ghosts[place].seen, player, since)
}

// past is what a ghost hands on to whatever takes its place.
type past struct {
	// tracks has one for each index, or is nil if there was no ghost.
	tracks []search.Track
	seen   []sighting
}

// take removes the ghosts of an entity. It returns their past, with positions as a side with some shift has them.
func (st *store) take(old origin, shift geom.Vec3) (taken past) {
	for _, s := range st.sides {
		if s == nil || s.cell != old.cell || s.places[old.entity] == 0 {
			continue
		}
		place := s.places[old.entity]
		taken = past{seen: s.ghosts[place].seen}
		for _, index := range s.indexes {
			taken.tracks = append(taken.tracks, index.TrackOf(indexed(place), s.shift.Sub(shift)))
		}
		s.remove(place)
	}
	return taken
}

// replacement is the news that an entity has had another id before.
type replacement struct {
	now, old origin
	// pending means that the old ghost is to stay unless there is a new one, as further news will follow.
	pending bool
}

func (st *store) replace(news replacement) {
	for _, s := range st.sides {
		if s == nil || s.cell != news.now.cell || s.places[news.now.entity] == 0 {
			continue
		}
		place, taken := s.places[news.now.entity], st.take(news.old, s.shift)
		for n, track := range taken.tracks {
			s.indexes[n].Adopt(indexed(place), track)
		}
		inherit(s.ghosts[place].seen, taken.seen)
		news.pending = false
	}
	if !news.pending {
		st.replaced[news.old] = rememberBeats
		st.take(news.old, geom.Vec3{})
	}
}

// dropBoundFor removes the ghosts that are on their way to a cell which has forgotten what it has lately taken. They
// would be seen beside what they have become.
func (st *store) dropBoundFor(cell rules.Cell) {
	for _, s := range st.sides {
		if s == nil {
			continue
		}
		for _, id := range s.leaving {
			if g := &s.ghosts[s.places[id]]; g.beatsLeft > 0 && g.boundFor == cell {
				s.remove(s.places[id])
			}
		}
	}
}

// age counts a beat for all that lasts only a while, and reports whether a ghost has expired.
func (st *store) age() (expired bool) {
	countDown(st.replaced)
	for id, line := range st.arrivals {
		line.beatsLeft--
		if line.beatsLeft == 0 {
			delete(st.arrivals, id)
		}
	}
	for _, s := range st.sides {
		expired = s != nil && s.ageLeaving() || expired
	}
	return expired
}

// countDown takes a beat from each key, and deletes those that have none left.
func countDown[K comparable](beats map[K]int) {
	for key := range beats {
		beats[key]--
		if beats[key] == 0 {
			delete(beats, key)
		}
	}
}
