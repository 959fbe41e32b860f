package geom

import "math"

// Decompose splits a into the arguments of [Compose]. The rotation always has
// unit length and W >= 0, even where scales are zero or a is not finite. The
// scales are the lengths of the first three columns. A mirrored matrix gets one
// negative scale, on the axis that leaves the smallest rotation.
//
// exact reports whether composing the parts gives a back to within float64
// rounding, about 1e-14 of each column's length. It is false under shear, where
// the rotation follows the longest column, and when a is not finite. Expect false
// also for a rotation that was once rounded to float32.
func (a Affine) Decompose() (position Vec3, rotation Quat, scale Vec3, exact bool) {
	var axes [3]Vec3
	var size [3]float64
	for j := range 3 {
		axes[j], size[j] = a.column(j).Normalize(), a.column(j).Length()
	}
	if !a.finite() {
		return a.Translation(), IdentityQuat(), Vec3{size[0], size[1], size[2]}, false
	}

	if axes[0].Cross(axes[1]).Dot(axes[2]) < 0 {
		flip, diagonal := 0, [3]float64{axes[0].X, axes[1].Y, axes[2].Z}
		for j := range 3 {
			if diagonal[j] < diagonal[flip] {
				flip = j
			}
		}
		axes[flip], size[flip] = Vec3{}.Sub(axes[flip]), -size[flip]
	}
	position = a.Translation()
	rotation = frameRotation(squareFrame(axes, size))
	scale = Vec3{size[0], size[1], size[2]}

	back := Compose(position, rotation, scale)
	exact = back.finite()
	for j := range 3 {
		if back.column(j).Sub(a.column(j)).largest() > roundingError*math.Abs(size[j]) {
			exact = false
		}
	}
	return position, rotation, scale, exact
}

// squareFrame returns a right-handed orthonormal frame that follows the given
// axes, each a unit vector or zero. The larger an axis's size, the more it counts.
func squareFrame(axes [3]Vec3, size [3]float64) (frame [3]Vec3) {
	standard := [3]Vec3{{X: 1}, {Y: 1}, {Z: 1}}
	first := 0
	for j := range 3 {
		if math.Abs(size[j]) > math.Abs(size[first]) {
			first = j
		}
	}
	if size[first] == 0 {
		return standard
	}
	second, third := (first+1)%3, (first+2)%3
	if math.Abs(size[third]) > math.Abs(size[second]) {
		second, third = third, second
	}

	// The second axis comes from the first candidate that is not zero or along
	// the first axis. The two standard axes cannot both be.
	frame[first] = axes[first]
	for _, c := range [...]struct {
		index int
		axis  Vec3
	}{{second, axes[second]}, {third, axes[third]}, {second, standard[second]}, {third, standard[third]}} {
		if normal := frame[first].Cross(c.axis); normal.Length() > 1e-8 {
			frame[c.index] = normal.Cross(frame[first]).Normalize()
			last := 3 - first - c.index
			frame[last] = frame[(last+1)%3].Cross(frame[(last+2)%3])
			break
		}
	}
	return frame
}

// frameRotation returns the rotation that takes the standard axes to frame.
func frameRotation(frame [3]Vec3) Quat {
	// Each candidate is the answer times four times one of its own components.
	// The one built on the largest component suffers least from cancellation.
	x, y, z := frame[0], frame[1], frame[2]
	q := Quat{y.Z - z.Y, z.X - x.Z, x.Y - y.X, 1 + x.X + y.Y + z.Z}
	best := q.W
	if d := 1 + x.X - y.Y - z.Z; d > best {
		q, best = Quat{d, x.Y + y.X, z.X + x.Z, y.Z - z.Y}, d
	}
	if d := 1 - x.X + y.Y - z.Z; d > best {
		q, best = Quat{x.Y + y.X, d, y.Z + z.Y, z.X - x.Z}, d
	}
	if d := 1 - x.X - y.Y + z.Z; d > best {
		q = Quat{z.X + x.Z, y.Z + z.Y, d, x.Y - y.X}
	}
	if q.W < 0 {
		q = Quat{0 - q.X, 0 - q.Y, 0 - q.Z, -q.W}
	}
	return q.Normalize()
}
