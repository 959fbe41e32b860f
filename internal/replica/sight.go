package replica

import (
	"slices"

	"github.com/orrery/orrery/internal/bitset"
	"github.com/orrery/orrery/internal/rules"
)

// sight is what a player may see in one frame. It is never written once it is made.
type sight struct {
	// entities has index 0 too, for the resources.
	entities, detached sparse
	// components has, for each channel with an audience, the entities whose value may be seen.
	components []sparse
}

func (s *sight) equal(other *sight) bool {
	return slices.Equal(s.entities, other.entities) && slices.Equal(s.detached, other.detached) &&
		slices.EqualFunc(s.components, other.components, slices.Equal)
}

func (s *sight) of(channel int) sparse {
	if channel < len(s.components) {
		return s.components[channel]
	}
	return nil
}

// sights makes sights, and gives players who see the same the same one.
type sights struct {
	// epoch changes whenever a player's sight may have.
	epoch       uint32
	known       map[uint64][]*sight
	seen        bitset.Set
	next, blind sight
}

func (s *sights) advance(p *Planner, regated bool) {
	attached := p.poses.attached
	if regated || slices.ContainsFunc(p.gates.audiences, (*audience).fickle) || attached != nil && (attached.touched || p.poses.posedAnew()) {
		s.epoch++
		s.known = map[uint64][]*sight{}
	}
}

// posedAnew reports whether an entity has gained or lost its pose in this frame.
func (s *poses) posedAnew() bool {
	return s.local != nil && slices.ContainsFunc(s.local.toggled, func(word uint64) bool { return word != 0 })
}

func (s *sights) of(p *Planner, player rules.Player) *sight {
	if len(p.gates.audiences) == 0 {
		for _, only := range s.known {
			return only[0]
		}
	}
	p.gates.collect(p, player, &s.seen)
	next := &s.next
	next.entities, next.detached, next.components = appendSparse(next.entities[:0], &s.seen), next.detached[:0], nil
	hash := uint64(0)
	for _, w := range next.entities {
		hash = (hash+uint64(w.at))*0x9e3779b97f4a7c15 ^ w.bits
		if p.poses.local == nil {
			continue
		}
		for rest := w.bits & p.poses.attached.foreign[w.at] & p.poses.local.has[w.at]; rest != 0; rest &= rest - 1 {
			if i := lowest(w.at, rest); !s.seen.Has(p.poses.attachment.Target(i)) {
				next.detached = next.detached.add(i)
			}
		}
	}
	s.seen.Clear()
	for n, c := range p.channels {
		if c.audience != nil {
			c.audience.admit(p, player)
			next.components = append(lengthen(next.components, n), appendSparse(nil, &c.audience.admitted))
			for _, w := range next.components[n] {
				hash = (hash+uint64(w.at))*0x9e3779b97f4a7c15 ^ w.bits
			}
		}
	}
	if at := slices.IndexFunc(s.known[hash], next.equal); at >= 0 {
		return s.known[hash][at]
	}
	made := &sight{slices.Clone(next.entities), slices.Clone(next.detached), next.components}
	s.known[hash] = append(s.known[hash], made)
	return made
}
