package geom

import "math"

// Vec3 is a point, a direction or a scale for each axis.
type Vec3 struct{ X, Y, Z float64 }

// Add returns v + w.
func (v Vec3) Add(w Vec3) Vec3 {
	// Once this is inlined, a component may be a product of the caller's. The conversions keep that from being fused.
	return Vec3{float64(v.X) + float64(w.X), float64(v.Y) + float64(w.Y), float64(v.Z) + float64(w.Z)}
}

// Sub returns v - w.
func (v Vec3) Sub(w Vec3) Vec3 {
	return Vec3{float64(v.X) - float64(w.X), float64(v.Y) - float64(w.Y), float64(v.Z) - float64(w.Z)}
}

// Scale returns v with each component multiplied by s.
func (v Vec3) Scale(s float64) Vec3 {
	return Vec3{float64(v.X * s), float64(v.Y * s), float64(v.Z * s)}
}

// Dot returns the dot product of v and w.
func (v Vec3) Dot(w Vec3) float64 {
	return float64(v.X*w.X) + float64(v.Y*w.Y) + float64(v.Z*w.Z)
}

// Cross returns the right-handed cross product: X cross Y is Z.
func (v Vec3) Cross(w Vec3) Vec3 {
	return Vec3{
		float64(v.Y*w.Z) - float64(v.Z*w.Y),
		float64(v.Z*w.X) - float64(v.X*w.Z),
		float64(v.X*w.Y) - float64(v.Y*w.X),
	}
}

// Length returns the Euclidean length of v. It stays accurate where the squares
// of the components would overflow or underflow.
func (v Vec3) Length() float64 {
	if square := v.Dot(v); wellScaled(square) {
		return math.Sqrt(square)
	}
	largest := v.largest()
	if largest == 0 || !finite(largest) {
		return largest
	}
	v = v.divide(largest)
	return float64(largest * math.Sqrt(v.Dot(v)))
}

// Normalize returns the unit vector along v, however short or long a finite v
// is. The zero vector stays zero.
func (v Vec3) Normalize() Vec3 {
	if !wellScaled(v.Dot(v)) {
		largest := v.largest()
		if largest == 0 {
			return Vec3{}
		}
		v = v.divide(largest)
	}
	return v.divide(math.Sqrt(v.Dot(v)))
}

// Lerp returns the point a fraction t of the way from v to w: exactly v at 0,
// exactly w at 1, and beyond them for other t. A component that is equal in
// both does not move.
func (v Vec3) Lerp(w Vec3, t float64) Vec3 {
	if t < 0.5 {
		return v.Add(w.Sub(v).Scale(t))
	}
	return w.Sub(w.Sub(v).Scale(1 - float64(t)))
}

func (v Vec3) divide(d float64) Vec3 {
	return Vec3{float64(v.X / d), float64(v.Y / d), float64(v.Z / d)}
}

// largest returns the greatest magnitude of a component, or NaN if one is NaN.
func (v Vec3) largest() float64 { return max(math.Abs(v.X), math.Abs(v.Y), math.Abs(v.Z)) }

// wellScaled reports whether a sum of squares lost nothing that matters to
// overflow or underflow.
func wellScaled(square float64) bool { return square > 0x1p-900 && square < 0x1p900 }

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
