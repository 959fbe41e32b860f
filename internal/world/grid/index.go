package grid

import (
	"math"
	"slices"

	"github.com/orrery/orrery/geom"
)

// Sphere is a place with an extent. A point has a radius of zero. The radius may be infinite.
type Sphere struct {
	Center geom.Vec3
	Radius float64
}

// Touches reports whether two spheres meet. It is false if either has a NaN or a negative radius.
// Every search agrees with it exactly.
func (s Sphere) Touches(t Sphere) bool {
	return s.Radius >= 0 && t.Radius >= 0 && within(s.Center, t.Center, s.Radius+t.Radius)
}

func within(a, b geom.Vec3, distance float64) bool {
	// The conversions forbid fused operations, which would round differently on some processors.
	x, y, z := a.X-b.X, a.Y-b.Y, a.Z-b.Z
	return float64(x*x)+float64(y*y)+float64(z*z) <= float64(distance*distance)
}

// Index holds at most one sphere for each slot. The zero value is empty and ready to use.
//
// Set and Remove take amortised constant time. Searches change nothing, so they may run side by side. The order of
// their results depends only on the calls of Set and Remove that came before.
type Index struct {
	// layers are in the order in which they were first needed, and stay when they are empty.
	layers []*layer
	places places
}

// Len returns how many slots have a sphere.
func (x *Index) Len() int {
	total := 0
	for _, l := range x.layers {
		total += l.count
	}
	return total
}

// Get returns the sphere of a slot, and whether it has one.
func (x *Index) Get(slot uint32) (Sphere, bool) {
	p := x.places.get(slot)
	if p.layer == 0 {
		return Sphere{}, false
	}
	return x.layers[p.layer-1].sphere(p.entry), true
}

// Set gives a slot a sphere, in place of any that it had. A radius that is negative or NaN is stored as zero.
func (x *Index) Set(slot uint32, s Sphere) { x.SetTagged(slot, 0, s) }

// SetTagged is Set with a number for [Index.Walk] to hand back. A slot keeps its tag until it is removed, so each
// call until then must give the same.
func (x *Index) SetTagged(slot, tag uint32, s Sphere) {
	class := 0
	if s.Radius > 0 {
		class = radiusClass(s.Radius)
	}
	if p := x.places.get(slot); p.layer != 0 {
		l := x.layers[p.layer-1]
		if l.class == class {
			l.move(p.entry, s)
			return
		}
		x.Remove(slot)
	}
	l := x.layerOf(class)
	x.places.add(slot, l.number)
	l.insert(slot, tag, s)
	l.noteChange()
}

// Remove forgets the sphere of a slot, if it has one.
func (x *Index) Remove(slot uint32) {
	p := x.places.get(slot)
	if p.layer == 0 {
		return
	}
	l := x.layers[p.layer-1]
	l.remove(p.entry)
	x.places.remove(slot)
	l.noteChange()
}

// AppendTouching appends each slot whose sphere touches s.
func (x *Index) AppendTouching(dst []uint32, s Sphere) []uint32 {
	return x.AppendDifference(dst, s, Sphere{Radius: -1})
}

// AppendDifference appends each slot whose sphere touches s and does not touch except. It skips what lies deep inside
// both, so asking what a large sphere has gained or lost by a small move costs in proportion to its surface.
func (x *Index) AppendDifference(dst []uint32, s, except Sphere) []uint32 {
	if !(s.Radius >= 0) {
		return dst
	}
	for _, l := range x.layers {
		if l.count > 0 {
			q := search{layer: l, sphere: s, except: except, excludes: except.Radius >= 0}
			dst = q.run(dst)
		}
	}
	return dst
}

// radiusClass is 1 or more. The radii of one class differ by less than four times, but for the tiniest and the largest.
func radiusClass(radius float64) int {
	const lowest, highest = -16, 48
	exponent := int(math.Float64bits(radius)>>52) - 1023
	return 1 + (min(max(exponent, lowest), highest)-lowest)/2
}

func (x *Index) layerOf(class int) *layer {
	n := slices.IndexFunc(x.layers, func(l *layer) bool { return l.class == class })
	if n < 0 {
		n = len(x.layers)
		x.layers = append(x.layers, newLayer(class, uint32(n+1), &x.places))
	}
	return x.layers[n]
}
