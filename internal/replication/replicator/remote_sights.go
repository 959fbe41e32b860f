package replicator

import (
	"iter"

	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/grid"
)

// Sight is what one game.Sight of a player has in range.
type Sight struct {
	Player string
	grid.Sphere
	// Fading means that the entity has moved on. The sight keeps hold of what is near, and brings nothing else near.
	Fading bool
}

// Reach returns how far from its center the sight keeps hold of what it has had in range.
func (s Sight) Reach() float64 { return withMargin(s.Sphere).Radius }

// RemoteSights has the sights that reach into a sector from outside its world. Nearby counts them like the world's own.
// The zero value is empty.
type RemoteSights struct {
	// sights is by number. One that is free has no player.
	sights []Sight
	free   []uint32
	// bySource has the numbers of each source's sights.
	bySource map[string][]uint32
	// lookouts has each sight with its margin, and changed the numbers that the planner has yet to take in.
	lookouts grid.Index
	changed  bitset.Set
}

// Set replaces all the sights of a source. Each has a player. It is cheapest if they keep their order.
func (r *RemoteSights) Set(source string, sights []Sight) {
	numbers := r.bySource[source]
	for n, s := range sights {
		if n == len(numbers) {
			numbers = append(numbers, r.newNumber())
		}
		if i := numbers[n]; r.sights[i] != s {
			r.sights[i] = s
			r.lookouts.Set(i, withMargin(s.Sphere))
			r.changed.Add(i)
		}
	}
	for _, i := range numbers[len(sights):] {
		r.sights[i] = Sight{}
		r.lookouts.Remove(i)
		r.changed.Add(i)
		r.free = append(r.free, i)
	}
	if len(sights) == 0 {
		delete(r.bySource, source)
		return
	}
	if r.bySource == nil {
		r.bySource = map[string][]uint32{}
	}
	r.bySource[source] = numbers[:len(sights)]
}

func (r *RemoteSights) newNumber() uint32 {
	if last := len(r.free) - 1; last >= 0 {
		i := r.free[last]
		r.free = r.free[:last]
		return i
	}
	r.sights = append(r.sights, Sight{})
	return uint32(len(r.sights) - 1)
}

// UseRemoteSights has some sights count. At most one planner's Visibility may be given them, before its first frame.
func (s *Visibility) UseRemoteSights(remote *RemoteSights) { s.remote = remote }

// moveRemoteSights is moveSight for those that have changed.
func (n *nearby) moveRemoteSights() {
	p, remote := n.planner, n.planner.visibility.remote
	if remote == nil {
		return
	}
	for i := range remote.changed.All() {
		s := remote.sights[i]
		n.replaceSight(n.remote, i, sight{Sphere: s.Sphere, account: p.accounts.ofOwner(s.Player), fading: s.Fading})
		p.work++
	}
	remote.changed.Clear()
}

// appendRemoteNear is appendNear for the remote sights, given where the entity is.
func (s *Visibility) appendRemoteNear(players []string, e Entity, point grid.Sphere) []string {
	if s.remote == nil {
		return players
	}
	s.seers = s.remote.lookouts.AppendTouching(s.seers[:0], point)
	for _, i := range s.seers {
		seer := s.remote.sights[i]
		r := (&sight{Sphere: seer.Sphere, fading: seer.Fading}).reach(point)
		if r == inRange || r == inMargin && s.nearby != nil && s.nearby.wasNear(seer.Player, e.Index()) {
			players = append(players, seer.Player)
		}
	}
	return players
}

// Sights returns the world's own sights that have an owner and are not blind. It costs in proportion to the Sight components.
func (s *Visibility) Sights() iter.Seq[Sight] {
	return func(yield func(Sight) bool) {
		s.begin()
		for e := range s.sight.Holders {
			if sight, ok := s.sightIn(e.Index()); ok && !yield(sight) {
				return
			}
		}
	}
}

// SightOf returns an entity's sight, if it is one of Sights.
func (s *Visibility) SightOf(e Entity) (Sight, bool) {
	if !s.sight.HasAt(e.Index()) {
		return Sight{}, false
	}
	s.begin()
	return s.sightIn(e.Index())
}

func (s *Visibility) sightIn(i uint32) (Sight, bool) {
	owner := s.owners.of(i)
	if owner == "" {
		return Sight{}, false
	}
	sphere, sees := sightAt(s.sight, &s.space, i)
	return Sight{Player: owner, Sphere: sphere}, sees
}

// PointOf returns where a living entity is, if it has a pose.
func (s *Visibility) PointOf(e Entity) (grid.Sphere, bool) {
	at, posed := s.space.position(e.Index())
	return grid.Sphere{Center: at}, posed
}
