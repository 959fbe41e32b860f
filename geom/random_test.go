package geom

import "math/rand/v2"

// random draws repeatable test values, the same on every platform.
type random struct{ *rand.Rand }

func newRandom() random { return random{rand.New(rand.NewPCG(1, 2))} }

// number is uniform in [-1, 1).
func (r random) number() float64 { return float64(r.Int64N(1<<53)-1<<52) / (1 << 52) }

func (r random) vec() Vec3 { return Vec3{r.number(), r.number(), r.number()} }

func (r random) quat() Quat {
	return Quat{r.number(), r.number(), r.number(), r.number()}.Normalize()
}

// scale has components of either sign and a magnitude from 0.5 to 2.
func (r random) scale() Vec3 {
	one := func() float64 { return float64(r.IntN(2)*2-1) * float64(32+r.IntN(97)) / 64 }
	return Vec3{one(), one(), one()}
}

func (r random) pose() Affine { return Compose(r.vec(), r.quat(), r.scale()) }
