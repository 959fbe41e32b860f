package replicator

import (
	"iter"
	"slices"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/value/wire"
)

// Access is who could see an entity at one moment, for a sector to keep or to tell another. Nil is anyone.
type Access struct{ conditions []condition }

// OnlyFor returns the access of some players, whose ids are sorted.
func OnlyFor(players []string) *Access { return &Access{[]condition{{players: players}}} }

// Admits reports whether a player is among them.
func (a *Access) Admits(player game.Player) bool {
	return a == nil || accessList{shown: true, conditions: a.conditions}.admits(player)
}

// Append appends what [ReadAccess] reads.
func (a *Access) Append(dst []byte) []byte {
	if a == nil {
		return wire.AppendCount(dst, 0)
	}
	dst = wire.AppendCount(dst, len(a.conditions))
	for _, c := range a.conditions {
		dst = wire.AppendStrings(wire.AppendStrings(dst, c.roles), c.players)
	}
	return dst
}

// ReadAccess reads an access. The caller checks r.Err.
func ReadAccess(r *wire.Reader) *Access {
	var conditions []condition
	for range r.Count(2) {
		conditions = append(conditions, condition{roles: r.Strings(), players: r.Strings()})
	}
	if conditions == nil {
		return nil
	}
	return &Access{conditions}
}

// Access returns who may see an entity, and who was shown it by the last frame of a planner, which may be nil.
// Predicates are asked about the known players.
func (s *Visibility) Access(e Entity, known iter.Seq[game.Player], planner *Planner) *Access {
	s.begin()
	list := s.accessList(e, known)
	if list.admitsAnyone() {
		return nil
	}
	if !list.shown {
		list = seenByNobody()
	}
	a := &Access{list.conditions}
	if planner != nil {
		for _, player := range planner.Watching(e) {
			a.add(player.ID)
		}
	}
	return a
}

// add lets a player pass every condition.
func (a *Access) add(player string) {
	for n := 0; a != nil && n < len(a.conditions); n++ {
		c := &a.conditions[n]
		if at, listed := slices.BinarySearch(c.players, player); !listed {
			c.players = slices.Insert(c.players, at, player)
		}
	}
}
