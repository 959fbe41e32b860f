package geom

// XY returns the point (x, y, 0). A 2D game lives in the XY plane and turns
// about Z. Do not use XY for a scale, whose Z must be 1 for it to be invertible.
func XY(x, y float64) Vec3 { return Vec3{X: x, Y: y} }

// Heading returns the rotation about Z that turns +X by radians towards +Y.
func Heading(radians float64) Quat {
	sin, cos := sincos(float64(radians * 0.5))
	return Quat{Z: sin, W: cos}
}

// Heading returns the heading of the +X axis once q has turned it, in [-π, π].
// It is the inverse of the function [Heading].
func (q Quat) Heading() float64 { return q.Rotate(Vec3{X: 1}).Heading() }

// Heading returns the angle from +X to v in the XY plane, in [-π, π] and
// positive towards +Y. It ignores Z, and is 0 when X and Y are both zero.
func (v Vec3) Heading() float64 { return atan2(v.Y, v.X) }
