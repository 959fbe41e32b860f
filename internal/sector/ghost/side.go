package ghost

import (
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/search"
)

// side has the ghosts from one direction. Their positions are as their owner has them, and their times are this cell's.
type side struct {
	direction rules.Direction
	cell      rules.Cell
	sector    string
	shift     geom.Vec3
	// indexes is parallel to those of the codebook. They know a ghost by its place in ghosts.
	indexes []*search.Index

	// ghosts has no ghost at 0, nor at the places in free. places finds one by its owner's id.
	ghosts []ghost
	free   []uint32
	places map[core.Entity]uint32
	// poses has those of each index, and values those of each kind, by place. A value is nil if the ghost lacks it.
	poses  [][]geom.Affine
	values [][][]byte
	// bytes is the memory of the values and the sightings.
	bytes int
	// leaving has the ghosts that are bound for another cell, and perhaps some that no longer are.
	leaving []core.Entity

	// stream is what has been asked for. epoch is zero until an update of it has come, and next is the number of the next.
	stream, epoch, next uint64
	// boot is the owner's, or zero while it is silent. silence counts the beats since its last update.
	boot    uint64
	silence int
	// listing counts the updates with number 0, and kinds has the kind for each of the owner's numbers, or nil.
	listing uint64
	kinds   []*kind
}

// ghost is what a side has of an entity besides its pose and values.
type ghost struct {
	id core.Entity
	// listed is the side's listing when the owner last told of its birth.
	listed uint64
	// beatsLeft is above zero while it is on its way to the cell boundFor.
	beatsLeft int
	boundFor  rules.Cell
	seen      []sighting
}

// indexed returns the id by which the indexes know the ghost at a place.
func indexed(place uint32) core.Entity { return entity.New(place, 0) }

func newSide(b *codebook, d rules.Direction) *side {
	s := &side{direction: d, ghosts: make([]ghost, 1), places: map[core.Entity]uint32{}, values: make([][][]byte, len(b.kinds))}
	for _, index := range b.indexes {
		s.indexes = append(s.indexes, index.Detached())
		s.poses = append(s.poses, make([]geom.Affine, 1))
	}
	return s
}

// neighbour returns how searches look in one of the side's indexes.
func (s *side) neighbour(b *codebook, index int) *search.Neighbour {
	return &search.Neighbour{
		Index: s.indexes[index], Shift: s.shift,
		Name: func(e core.Entity) core.Entity { return rules.GhostID(s.direction, s.ghosts[e.Index()].id) },
		Has: func(t reflect.Type, e core.Entity) bool {
			k := b.byType[t]
			return t == worldPose || k != nil && s.value(k, e.Index()) != nil
		},
	}
}

// advance starts the moment in which the next changes happen. They have taken a tick, which may have been late.
func (s *side) advance(to, tick time.Duration) {
	for _, index := range s.indexes {
		index.Advance(to-tick, to)
	}
}

// add returns the place of a new ghost.
func (s *side) add(id core.Entity) (place uint32) {
	if last := len(s.free) - 1; last >= 0 {
		place, s.free = s.free[last], s.free[:last]
	} else {
		place, s.ghosts = uint32(len(s.ghosts)), append(s.ghosts, ghost{})
		for n := range s.poses {
			s.poses[n] = append(s.poses[n], geom.Affine{})
		}
	}
	s.ghosts[place], s.places[id] = ghost{id: id}, place
	return place
}

func (s *side) value(k *kind, place uint32) []byte {
	if column := s.values[k.number]; int(place) < len(column) {
		return column[place]
	}
	return nil
}

func (s *side) set(k *kind, place uint32, value []byte) {
	column := &s.values[k.number]
	if missing := int(place) + 1 - len(*column); missing > 0 {
		*column = append(*column, make([][]byte, missing)...)
	}
	held := &(*column)[place]
	if *held == nil || len(*held) != len(value) {
		s.bytes += len(value) - len(*held)
		*held = make([]byte, len(value))
	}
	copy(*held, value)
}

func (s *side) unset(kind int, place uint32) {
	if column := s.values[kind]; int(place) < len(column) {
		s.bytes -= len(column[place])
		column[place] = nil
	}
}

// sightingSize is about what a sighting takes besides the player's id.
const sightingSize = 24

// strip takes away a ghost's values and sightings, and returns the latter.
func (s *side) strip(place uint32) (seen []sighting) {
	for kind := range s.values {
		s.unset(kind, place)
	}
	seen, s.ghosts[place].seen = s.ghosts[place].seen, nil
	for _, one := range seen {
		s.bytes -= sightingSize + len(one.player)
	}
	return seen
}

func (s *side) show(place uint32, seen sighting) {
	s.ghosts[place].seen = append(s.ghosts[place].seen, seen)
	s.bytes += sightingSize + len(seen.player)
}

func (s *side) hide(place uint32, player string) {
	g := &s.ghosts[place]
	before := len(g.seen)
	g.seen = slices.DeleteFunc(g.seen, func(one sighting) bool { return one.player == player })
	s.bytes -= (before - len(g.seen)) * (sightingSize + len(player))
}

func (s *side) remove(place uint32) {
	s.strip(place)
	for _, index := range s.indexes {
		index.Remove(indexed(place))
	}
	delete(s.places, s.ghosts[place].id)
	s.ghosts[place] = ghost{}
	s.free = append(s.free, place)
}

// removeIf removes some ghosts, and reports whether there were any.
func (s *side) removeIf(goes func(*ghost) bool) (removed bool) {
	for place := range s.ghosts {
		if g := &s.ghosts[place]; g.id != 0 && goes(g) {
			s.remove(uint32(place))
			removed = true
		}
	}
	return removed
}

// setLeaving keeps a ghost for a while, whatever its owner says, so that it lasts until its next owner tells of it.
func (s *side) setLeaving(place uint32, to rules.Cell) {
	if g := &s.ghosts[place]; g.beatsLeft == 0 {
		g.beatsLeft, g.boundFor = silentBeats+1, to
		s.leaving = append(s.leaving, g.id)
	}
}

// ageLeaving counts a beat for the ghosts that are on their way, and reports whether any has expired.
func (s *side) ageLeaving() (expired bool) {
	slices.Sort(s.leaving)
	s.leaving = slices.DeleteFunc(slices.Compact(s.leaving), func(id core.Entity) bool {
		place := s.places[id]
		g := &s.ghosts[place]
		if g.beatsLeft == 1 {
			s.remove(place)
			expired = true
		}
		g.beatsLeft = max(g.beatsLeft-1, 0)
		return g.beatsLeft == 0
	})
	return expired
}
