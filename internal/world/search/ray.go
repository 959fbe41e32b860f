package search

import (
	"math"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/grid"
)

// ray is Ray for one index.
func ray(v View, from, direction geom.Vec3, length float64, filters []Filter) (hit Hit, normal geom.Vec3) {
	if !v.open(filters) || !finite(from) || !finite(direction) || direction == (geom.Vec3{}) || !(length >= 0) {
		return hit, normal
	}
	direction = direction.Normalize()
	length = min(length, math.MaxFloat64) // as infinity times zero is NaN
	way := direction.Scale(length)
	span := grow(geom.Box{Min: least(way, geom.Vec3{}), Max: greatest(way, geom.Vec3{})}, float64(length*margin))
	region := grid.Region{Bounds: geom.Box{Min: from.Add(span.Min), Max: from.Add(span.Max)}, From: from, NoPoints: true}

	enter := func(box geom.Box) bool {
		box = relativeTo(from, box)
		rounding := float64(max(largest(box.Min), largest(box.Max)) * margin)
		if !(rounding <= math.MaxFloat64) {
			return true
		}
		distance, _, ok := castAtBox(geom.Vec3{}, direction, grow(box, rounding))
		return ok && distance <= length
	}
	near := func(s grid.Sphere) bool {
		s.Center = s.Center.Sub(from)
		along := min(max(s.Center.Dot(direction), 0), length)
		return mayTouch(s, direction.Scale(along), float64(largest(s.Center)*margin))
	}
	var cache kindCache
	v.walk(&region, enter, near, func(e core.Entity, s shape) {
		distance, facing, ok := s.cast(from, direction)
		better := distance < length || distance == length && (hit.Entity == 0 || v.name(e) < v.name(hit.Entity))
		if ok && better && v.accepts(e, filters, &cache) {
			hit = Hit{Entity: e, Point: from.Add(direction.Scale(distance)), Distance: distance}
			normal, length = facing, distance
		}
	})
	return hit, normal
}
