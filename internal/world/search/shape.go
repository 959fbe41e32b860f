package search

import (
	"math"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/grid"
)

type shapeKind uint8

const (
	absent shapeKind = iota
	point
	sphere
	cuboid
)

// shape is the room that an entity takes.
type shape struct {
	kind shapeKind
	// origin is the entity's position, and is finite.
	origin geom.Vec3
	// radius is that of a sphere, and may be infinite.
	radius float64
	// A cuboid is box, turned by rotation and moved to origin. The box has the entity's scale in it, and may
	// have infinite sides. The zero rotation is none, and spares the arithmetic and its rounding.
	rotation geom.Quat
	box      geom.Box
}

// shapeOf returns the shape of a body. One without a finite position is absent. An extent that makes no sense is left out.
func shapeOf(b *Body) shape {
	m := &b.Pose
	s := shape{kind: point, origin: geom.Vec3{X: m[0][3], Y: m[1][3], Z: m[2][3]}}
	if !finite(s.origin) {
		return shape{}
	}
	if !(b.Radius > 0) && !b.HasBounds {
		return s
	}
	x := geom.Vec3{X: m[0][0], Y: m[1][0], Z: m[2][0]}
	y := geom.Vec3{X: m[0][1], Y: m[1][1], Z: m[2][1]}
	z := geom.Vec3{X: m[0][2], Y: m[1][2], Z: m[2][2]}
	if !finite(x) || !finite(y) || !finite(z) {
		return s
	}
	if b.Radius > 0 {
		if radius := float64(b.Radius * max(x.Length(), y.Length(), z.Length())); radius > 0 {
			s.kind, s.radius = sphere, radius
		}
		return s
	}
	rotation, stretch := splitRotation(*m)
	if box := b.Bounds.Transform(stretch); holdsFinitePoint(box) {
		s.kind, s.rotation, s.box = cuboid, rotation, box
	}
	return s
}

// splitRotation returns a rotation, and what comes before it in a pose: its scale, and any shear.
func splitRotation(m geom.Affine) (geom.Quat, geom.Affine) {
	m[0][3], m[1][3], m[2][3] = 0, 0, 0
	if m == (geom.Affine{{0: m[0][0]}, {1: m[1][1]}, {2: m[2][2]}}) {
		return geom.Quat{}, m
	}
	_, rotation, scale, _ := m.Decompose()
	stretch := geom.Compose(geom.Vec3{}, rotation.Conjugate(), one).Mul(m)
	// What rounding has left off the diagonal is not shear, and would make a box with one infinite side fill all space.
	for column, size := range [3]float64{scale.X, scale.Y, scale.Z} {
		for row := range 3 {
			if math.Abs(stretch[row][column]) < math.Abs(size)*margin {
				stretch[row][column] = 0
			}
		}
	}
	return rotation, stretch
}

// toLocal turns an offset in the world into one along the axes of a cuboid.
func (s *shape) toLocal(v geom.Vec3) geom.Vec3 {
	if s.rotation == (geom.Quat{}) {
		return v
	}
	return s.rotation.Conjugate().Rotate(v)
}

// toWorld undoes toLocal.
func (s *shape) toWorld(v geom.Vec3) geom.Vec3 {
	if s.rotation == (geom.Quat{}) {
		return v
	}
	return s.rotation.Rotate(v)
}

// reach returns how far the shape goes from its origin.
func (s *shape) reach() float64 {
	if s.kind != cuboid {
		return s.radius
	}
	return greatest(abs(s.box.Min), abs(s.box.Max)).Length()
}

// bound returns a sphere that holds the shape, with room for the rounding of any test of it.
func (s *shape) bound() grid.Sphere {
	if s.kind == point {
		return grid.Sphere{Center: s.origin}
	}
	bound := grid.Sphere{Center: s.origin, Radius: s.radius}
	if s.kind == cuboid {
		middle, half := middleAndHalf(s.box)
		bound = grid.Sphere{Center: s.origin.Add(s.toWorld(middle)), Radius: half.Length()}
		if !finite(bound.Center) {
			return grid.Sphere{Center: s.origin, Radius: math.Inf(1)}
		}
	}
	bound.Radius += slack(s.origin, s.reach())
	return bound
}

// blend returns the shape a fraction t of the way to another. The size is that of s all the way.
func (s *shape) blend(to *shape, t float64) shape {
	between := *s
	between.origin = s.origin.Lerp(to.origin, t)
	if s.kind == cuboid && to.kind == cuboid && s.rotation != to.rotation {
		between.rotation = s.rotation.Slerp(to.rotation, t)
	}
	return between
}
