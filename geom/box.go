package geom

import "math"

// Box is an axis-aligned box that includes its faces. The zero Box is not empty:
// it holds the origin. To gather bounds, start from [EmptyBox].
type Box struct{ Min, Max Vec3 }

// EmptyBox returns the box that holds nothing. Its corners are infinite, which
// encoding/json refuses to write.
func EmptyBox() Box {
	inf := math.Inf(1)
	return Box{Vec3{inf, inf, inf}, Vec3{-inf, -inf, -inf}}
}

// IsEmpty reports whether b holds no point: on some axis Min exceeds Max, or one
// of them is NaN. A flat box or a single point is not empty.
func (b Box) IsEmpty() bool { return !b.Contains(b.Min) }

// Contains reports whether p is inside b or on its surface.
func (b Box) Contains(p Vec3) bool {
	return b.Min.X <= p.X && p.X <= b.Max.X &&
		b.Min.Y <= p.Y && p.Y <= b.Max.Y &&
		b.Min.Z <= p.Z && p.Z <= b.Max.Z
}

// Union returns the smallest box that holds both b and c. An empty box adds
// nothing.
func (b Box) Union(c Box) Box {
	switch {
	case c.IsEmpty():
		return b
	case b.IsEmpty():
		return c
	}
	return Box{
		Vec3{min(b.Min.X, c.Min.X), min(b.Min.Y, c.Min.Y), min(b.Min.Z, c.Min.Z)},
		Vec3{max(b.Max.X, c.Max.X), max(b.Max.Y, c.Max.Y), max(b.Max.Z, c.Max.Z)},
	}
}

// Transform returns the smallest box that holds a.Point(p) for every p in b,
// rounding included. An empty box gives [EmptyBox].
func (b Box) Transform(a Affine) Box {
	if b.IsEmpty() {
		return EmptyBox()
	}
	var out Box
	out.Min.X, out.Max.X = b.extent(a[0])
	out.Min.Y, out.Max.Y = b.extent(a[1])
	out.Min.Z, out.Max.Z = b.extent(a[2])
	return out
}

// extent returns the range over b of one row of a matrix. It sums in the same
// order as [Affine.Point], so that both round alike.
func (b Box) extent(row [4]float64) (low, high float64) {
	for j, ends := range [3][2]float64{{b.Min.X, b.Max.X}, {b.Min.Y, b.Max.Y}, {b.Min.Z, b.Max.Z}} {
		if row[j] == 0 {
			continue // an unbounded side would give NaN
		}
		p, q := float64(row[j]*ends[0]), float64(row[j]*ends[1])
		low += min(p, q)
		high += max(p, q)
	}
	return low + row[3], high + row[3]
}
