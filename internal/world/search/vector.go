package search

import (
	"math"

	"github.com/orrery/orrery/geom"
)

// margin is far more, as a part of a length, than rounding can add to it in a test of a shape.
const margin = 0x1p-40

var one = geom.Vec3{X: 1, Y: 1, Z: 1}

// widen adds the margin to a length.
func widen(length float64) float64 { return float64(length * (1 + margin)) }

// slack returns more than rounding can move any part of something that has a given size and place. It is above zero.
func slack(at geom.Vec3, size float64) float64 {
	return float64(size*margin) + float64(largest(at)*0x1p-49) + 0x1p-1000
}

func finite(v geom.Vec3) bool { return v.X-v.X == 0 && v.Y-v.Y == 0 && v.Z-v.Z == 0 }

func abs(v geom.Vec3) geom.Vec3 {
	return geom.Vec3{X: math.Abs(v.X), Y: math.Abs(v.Y), Z: math.Abs(v.Z)}
}

func largest(v geom.Vec3) float64 { return max(math.Abs(v.X), math.Abs(v.Y), math.Abs(v.Z)) }

func least(a, b geom.Vec3) geom.Vec3 {
	return geom.Vec3{X: min(a.X, b.X), Y: min(a.Y, b.Y), Z: min(a.Z, b.Z)}
}

func greatest(a, b geom.Vec3) geom.Vec3 {
	return geom.Vec3{X: max(a.X, b.X), Y: max(a.Y, b.Y), Z: max(a.Z, b.Z)}
}

func array(v geom.Vec3) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }

// clamp returns the point of a box that is closest to p.
func clamp(p geom.Vec3, box geom.Box) geom.Vec3 { return least(greatest(p, box.Min), box.Max) }

func intersection(a, b geom.Box) geom.Box {
	return geom.Box{Min: greatest(a.Min, b.Min), Max: least(a.Max, b.Max)}
}

// grow moves each face of a box outwards.
func grow(box geom.Box, by float64) geom.Box {
	corner := geom.Vec3{X: by, Y: by, Z: by}
	return geom.Box{Min: box.Min.Sub(corner), Max: box.Max.Add(corner)}
}

// relativeTo returns a box as it lies from an origin.
func relativeTo(origin geom.Vec3, box geom.Box) geom.Box {
	return geom.Box{Min: box.Min.Sub(origin), Max: box.Max.Sub(origin)}
}

// middleAndHalf returns the middle of a box, and the way from there to its highest corner.
func middleAndHalf(box geom.Box) (middle, half geom.Vec3) {
	low, high := box.Min.Scale(0.5), box.Max.Scale(0.5)
	return low.Add(high), high.Sub(low)
}

// holdsFinitePoint is false for a box that is empty, has a NaN, or lies wholly at infinity.
func holdsFinitePoint(box geom.Box) bool { return !box.IsEmpty() && finite(clamp(geom.Vec3{}, box)) }
