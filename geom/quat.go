package geom

import "math"

// Quat is a rotation, held as a unit quaternion whose scalar part is W.
//
// The zero Quat means no rotation to every function of this package. Any other
// value must have unit length, or it distorts what it turns: call
// [Quat.Normalize] on outside data, and now and then on a running product.
type Quat struct{ X, Y, Z, W float64 }

// IdentityQuat returns the unit quaternion that turns nothing.
func IdentityQuat() Quat { return Quat{W: 1} }

// AxisAngle returns the rotation by radians about axis, which may have any
// length. A zero axis gives no rotation.
func AxisAngle(axis Vec3, radians float64) Quat {
	if axis == (Vec3{}) {
		return IdentityQuat()
	}
	sin, cos := sincos(float64(radians * 0.5))
	v := axis.Normalize().Scale(sin)
	return Quat{v.X, v.Y, v.Z, cos}
}

// Mul returns the rotation that applies r and then q.
func (q Quat) Mul(r Quat) Quat {
	q, r = q.orIdentity(), r.orIdentity()
	return Quat{
		float64(q.W*r.X) + float64(q.X*r.W) + float64(q.Y*r.Z) - float64(q.Z*r.Y),
		float64(q.W*r.Y) + float64(q.Y*r.W) + float64(q.Z*r.X) - float64(q.X*r.Z),
		float64(q.W*r.Z) + float64(q.Z*r.W) + float64(q.X*r.Y) - float64(q.Y*r.X),
		float64(q.W*r.W) - float64(q.X*r.X) - float64(q.Y*r.Y) - float64(q.Z*r.Z),
	}
}

// Rotate returns v turned by q.
func (q Quat) Rotate(v Vec3) Vec3 {
	axis := Vec3{q.X, q.Y, q.Z}
	t := axis.Cross(v)
	t = t.Add(t)
	return v.Add(t.Scale(q.W)).Add(axis.Cross(t))
}

// Conjugate returns the rotation that undoes q.
func (q Quat) Conjugate() Quat {
	return Quat{0 - float64(q.X), 0 - float64(q.Y), 0 - float64(q.Z), q.W}
}

// Normalize returns q at unit length, however short or long a finite q is. The
// zero Quat gives [IdentityQuat].
func (q Quat) Normalize() Quat {
	q = q.orIdentity()
	if !wellScaled(q.dot(q)) {
		q = q.divide(max(Vec3{q.X, q.Y, q.Z}.largest(), math.Abs(q.W)))
	}
	return q.divide(q.length())
}

// Slerp returns the unit rotation a fraction t of the way from q to r, turning
// at a steady rate the shorter way round. A t outside [0, 1] goes on turning.
func (q Quat) Slerp(r Quat, t float64) Quat {
	q, r = q.Normalize(), r.Normalize()
	if q.dot(r) < 0 {
		r = Quat{-r.X, -r.Y, -r.Z, -r.W}
	}
	// Unlike the arc cosine of the dot product, this is accurate near zero.
	half := atan2(q.blend(1, r, -1).length(), q.blend(1, r, 1).length())
	angle := half + half
	if angle == 0 {
		return q
	}
	from, _ := sincos(float64((1 - float64(t)) * angle))
	to, _ := sincos(float64(t * angle))
	return q.blend(from, r, to).Normalize()
}

func (q Quat) orIdentity() Quat {
	if q == (Quat{}) {
		return IdentityQuat()
	}
	return q
}

func (q Quat) dot(r Quat) float64 {
	return float64(q.X*r.X) + float64(q.Y*r.Y) + float64(q.Z*r.Z) + float64(q.W*r.W)
}

func (q Quat) length() float64 { return math.Sqrt(q.dot(q)) }

func (q Quat) divide(d float64) Quat {
	return Quat{float64(q.X / d), float64(q.Y / d), float64(q.Z / d), float64(q.W / d)}
}

// blend returns a*q + b*r.
func (q Quat) blend(a float64, r Quat, b float64) Quat {
	return Quat{
		float64(a*q.X) + float64(b*r.X),
		float64(a*q.Y) + float64(b*r.Y),
		float64(a*q.Z) + float64(b*r.Z),
		float64(a*q.W) + float64(b*r.W),
	}
}
