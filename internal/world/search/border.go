package search

import (
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/mem"
)

// Border gathers the entities that change near the edge of a region, so that its owner need not look at the others.
type Border struct {
	// Inner is the part of the region that is of no interest.
	Inner geom.Box
	// Changed gets the slot of each entity whose pose or extent has changed, if that is not all within Inner, or if
	// it is in Followed. The border's owner keeps Followed, and empties Changed.
	Followed, Changed bitset.Set
}

// WatchBorder has each Update fill a border. Nil ends that.
func (x *Index) WatchBorder(b *Border) { x.border = b }

func (x *Index) fillBorder(changes []change) {
	b := x.border
	low, high := b.Inner.Min, b.Inner.Max
	for n := range changes {
		c := &changes[n]
		slot, pose := c.entity.Index(), mem.As[geom.Affine](c.pose)
		px, py, pz := pose[0][3], pose[1][3], pose[2][3]
		inside := px > low.X && px < high.X && py > low.Y && py < high.Y && pz > low.Z && pz < high.Z
		if inside && c.extended {
			box, _ := x.BoxAt(slot)
			inside = encloses(&b.Inner, &box)
		}
		if !inside || b.Followed.Has(slot) {
			b.Changed.Add(slot)
		}
	}
}

// BoxAt returns a box that holds the entity in a slot, if the index has one there.
func (x *Index) BoxAt(slot uint32) (geom.Box, bool) {
	if s := x.extents.get(slot); s != nil {
		if s.kind == cuboid && s.rotation == (geom.Quat{}) {
			return geom.Box{Min: s.origin.Add(s.box.Min), Max: s.origin.Add(s.box.Max)}, true
		}
		bound := s.bound()
		return around(bound.Center, bound.Radius).Bounds, true
	}
	s, ok := x.grid.Get(slot)
	return geom.Box{Min: s.Center, Max: s.Center}, ok
}

// Touches reports whether two boxes have a point in common.
func Touches(a, b *geom.Box) bool {
	return !(a.Min.X > b.Max.X || a.Max.X < b.Min.X || a.Min.Y > b.Max.Y || a.Max.Y < b.Min.Y || a.Min.Z > b.Max.Z || a.Max.Z < b.Min.Z)
}
