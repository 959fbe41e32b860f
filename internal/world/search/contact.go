package search

import (
	"math"

	"github.com/orrery/orrery/geom"
)

// This file has the exact tests of a shape. They work relative to its origin, so they are as precise far from the
// world's origin as the positions themselves are.

// closest returns the point of the shape that is closest to p, and its distance. Inside, that is p itself.
func (s *shape) closest(p geom.Vec3) (geom.Vec3, float64) {
	offset := p.Sub(s.origin)
	switch s.kind {
	case point:
		return s.origin, offset.Length()
	case sphere:
		length := offset.Length()
		if length <= s.radius {
			return p, 0
		}
		return s.origin.Add(offset.Scale(s.radius / length)), length - s.radius
	}
	local := s.toLocal(offset)
	nearest := clamp(local, s.box)
	if nearest == local {
		return p, 0
	}
	return s.origin.Add(s.toWorld(nearest)), local.Sub(nearest).Length()
}

// overlaps reports whether the shape has a point in common with a box.
func (s *shape) overlaps(box geom.Box) bool {
	if s.kind == point {
		return box.Contains(s.origin)
	}
	box = relativeTo(s.origin, box)
	switch {
	case s.kind == sphere:
		return clamp(geom.Vec3{}, box).Length() <= s.radius
	case s.rotation == geom.Quat{}:
		return !intersection(box, s.box).IsEmpty()
	}
	// Each box is cut down to the bounds of the other. That tests the axes of both, and removes infinite sides.
	// The bounds are widened, or rounding would part a flat box from what passes through it.
	turn := geom.Compose(geom.Vec3{}, s.rotation, one)
	box = intersection(box, loosen(s.box.Transform(turn)))
	own := intersection(s.box, loosen(box.Transform(geom.Compose(geom.Vec3{}, s.rotation.Conjugate(), one))))
	return !box.IsEmpty() && !own.IsEmpty() && !edgesSeparate(box, own, &turn)
}

// loosen moves each face of a box outwards by more than it may have been rounded.
func loosen(box geom.Box) geom.Box {
	if box.IsEmpty() {
		return box
	}
	return geom.Box{Min: box.Min.Sub(abs(box.Min).Scale(margin)), Max: box.Max.Add(abs(box.Max).Scale(margin))}
}

// edgesSeparate reports whether a plane along an edge of each lies between a box and a turned one. It is
// false if either is infinite.
func edgesSeparate(box, turned geom.Box, turn *geom.Affine) bool {
	middle, half := middleAndHalf(box)
	turnedMiddle, turnedHalf := middleAndHalf(turned)
	gap := turn.Direction(turnedMiddle).Sub(middle)
	rounding := float64((largest(middle) + largest(half) + largest(turnedMiddle) + largest(turnedHalf)) * margin)
	standard := [3]geom.Vec3{{X: 1}, {Y: 1}, {Z: 1}}
	axes := [3]geom.Vec3{turn.Direction(standard[0]), turn.Direction(standard[1]), turn.Direction(standard[2])}
	for _, a := range standard {
		for _, b := range axes {
			normal := a.Cross(b)
			local := geom.Vec3{X: normal.Dot(axes[0]), Y: normal.Dot(axes[1]), Z: normal.Dot(axes[2])}
			if math.Abs(gap.Dot(normal)) > half.Dot(abs(normal))+turnedHalf.Dot(abs(local))+rounding {
				return true
			}
		}
	}
	return false
}

// cast returns how far a ray with a unit direction goes before it enters the shape, and the shape's normal there.
// A ray that starts inside enters at once, against its own direction. No ray enters a point.
func (s *shape) cast(from, direction geom.Vec3) (distance float64, normal geom.Vec3, ok bool) {
	offset := from.Sub(s.origin)
	switch s.kind {
	case sphere:
		distance, normal, ok = castAtSphere(offset, direction, s.radius)
	case cuboid:
		distance, normal, ok = castAtBox(s.toLocal(offset), s.toLocal(direction), s.box)
		normal = s.toWorld(normal)
	}
	if distance == 0 {
		normal = geom.Vec3{}.Sub(direction)
	}
	return distance, normal, ok && distance <= math.MaxFloat64
}

// castAtSphere is cast for a sphere round zero. It squares no length, so nothing overflows.
func castAtSphere(from, direction geom.Vec3, radius float64) (distance float64, normal geom.Vec3, ok bool) {
	if from.Length() <= radius {
		return 0, normal, true
	}
	along := -from.Dot(direction)
	nearest := from.Add(direction.Scale(along))
	miss := float64(nearest.Length() / radius)
	if !(along > 0 && miss <= 1) {
		return 0, normal, false
	}
	depth := float64(radius * math.Sqrt((1-miss)*(1+miss)))
	return max(along-depth, 0), nearest.Sub(direction.Scale(depth)).Normalize(), true
}

// castAtBox is cast for a box that is not turned.
func castAtBox(from, direction geom.Vec3, box geom.Box) (distance float64, normal geom.Vec3, ok bool) {
	low, high := array(box.Min.Sub(from)), array(box.Max.Sub(from))
	var face [3]float64
	leaves := math.Inf(1)
	for axis, d := range array(direction) {
		if d == 0 {
			if !(low[axis] <= 0 && high[axis] >= 0) {
				return 0, normal, false
			}
			continue
		}
		near, far, side := low[axis]/d, high[axis]/d, -1.0
		if d < 0 {
			near, far, side = far, near, 1
		}
		if near > distance {
			distance = near
			face = [3]float64{}
			face[axis] = side
		}
		leaves = min(leaves, far)
	}
	return distance, geom.Vec3{X: face[0], Y: face[1], Z: face[2]}, distance <= leaves
}
