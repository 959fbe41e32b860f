package geom

import "math"

// The functions in this file use only operations that IEEE 754 defines to the
// last bit, so they agree on all platforms. Each shrinks its argument until a
// short Taylor series is accurate to a few units in the last place.

// sincos returns the sine and cosine of x, or NaNs if x is not finite.
//
// It takes the float64 nearest π to be a half turn. That makes the reduction
// exact, gives exact results at multiples of math.Pi/2, and is the same as
// changing x by less than its own rounding error.
func sincos(x float64) (sin, cos float64) {
	if !finite(x) {
		return math.NaN(), math.NaN()
	}
	if math.Abs(x) > 2*math.Pi {
		x = math.Mod(x, 2*math.Pi)
	}
	quarters := math.Round(x / (math.Pi / 2))
	x -= float64(quarters * (math.Pi / 2))

	z := float64(x * x)
	s := series(z, -1.0/6, 1.0/120, -1.0/5040, 1.0/362880, -1.0/39916800,
		1.0/6227020800, -1.0/1307674368000, 1.0/355687428096000)
	c := series(z, -1.0/2, 1.0/24, -1.0/720, 1.0/40320, -1.0/3628800,
		1.0/479001600, -1.0/87178291200, 1.0/20922789888000)
	sin, cos = x+float64(x*s), 1+c

	// Subtracting from zero negates without making a negative zero.
	switch int(quarters) & 3 {
	case 1:
		return cos, 0 - sin
	case 2:
		return 0 - sin, 0 - cos
	case 3:
		return 0 - cos, sin
	}
	return sin, cos
}

// atan2 returns the angle of the point (x, y). The signs of zeros are ignored.
func atan2(y, x float64) float64 {
	var angle float64
	switch across, up := math.Abs(x), math.Abs(y); {
	case across == 0 && up == 0:
		return 0
	case across == up:
		angle = math.Pi / 4
	case across > up:
		angle = atan(up / across)
	default:
		angle = math.Pi/2 - atan(across/up)
	}
	if x < 0 {
		angle = math.Pi - angle
	}
	if y < 0 {
		return -angle
	}
	return angle
}

// atan returns the arc tangent of a t in [0, 1].
func atan(t float64) float64 {
	factor := 1.0
	for t > 0.2 {
		t /= 1 + math.Sqrt(1+float64(t*t)) // the tangent of half the angle
		factor += factor
	}
	s := series(float64(t*t), -1.0/3, 1.0/5, -1.0/7, 1.0/9, -1.0/11, 1.0/13,
		-1.0/15, 1.0/17, -1.0/19, 1.0/21, -1.0/23)
	return float64(factor * (t + float64(t*s)))
}

// series returns c[0]*z + c[1]*z² + c[2]*z³ and so on.
func series(z float64, c ...float64) float64 {
	sum := 0.0
	for i := len(c) - 1; i >= 0; i-- {
		sum = float64((sum + c[i]) * z)
	}
	return sum
}
