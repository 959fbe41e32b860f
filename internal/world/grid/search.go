package grid

import (
	"math"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/geom"
)

// search finds the entries of one layer that touch a sphere.
type search struct {
	*layer
	sphere Sphere
	// If excludes is set, the entries that touch except are left out.
	except   Sphere
	excludes bool
	// Only the cells from first to last can hold a result.
	first, last key
}

func (q *search) run(dst []uint32) []uint32 {
	q.first, q.last = q.low, q.high
	// The margin covers rounding and underflow. A distance whose square overflows reaches everything.
	if distance := q.sphere.Radius + q.reach; distance < 0x1p500 {
		distance += float64(distance*0x1p-40) + 0x1p-500
		corner := geom.Vec3{X: distance, Y: distance, Z: distance}
		q.first = q.first.max(q.keyOf(q.sphere.Center.Sub(corner)))
		q.last = q.last.min(q.keyOf(q.sphere.Center.Add(corner)))
	}
	if q.first.min(q.last) != q.first {
		return dst
	}
	tier := startTier(q.first, q.last)
	if tier > blockTiers {
		for _, top := range q.blocks[blockTiers-1].nodes {
			dst = q.visitBlock(dst, blockTiers, top.key)
		}
		return dst
	}
	first, last := q.first.up(tier), q.last.up(tier)
	for z := first.z; z <= last.z; z++ {
		for y := first.y; y <= last.y; y++ {
			for x := first.x; x <= last.x; x++ {
				dst = q.visit(dst, tier, key{x, y, z})
			}
		}
	}
	return dst
}

func (q *search) visit(dst []uint32, tier int, k key) []uint32 {
	if tier > 0 {
		return q.visitBlock(dst, tier, k)
	}
	if q.excludes && q.canSkip(0, k) {
		return dst
	}
	cell := q.cells.find(k)
	if cell == nil {
		return dst
	}
	return q.collect(dst, *cell)
}

func (q *search) visitBlock(dst []uint32, tier int, k key) []uint32 {
	children := q.blocks[tier-1].find(k)
	if children == nil || (tier > 1 || q.excludes) && q.canSkip(tier, k) {
		return dst
	}
	inRange := *children & childrenBetween(k, q.first.up(tier-1), q.last.up(tier-1))
	for ; inRange != 0; inRange &= inRange - 1 {
		dst = q.visit(dst, tier-1, k.child(bits.TrailingZeros64(inRange)))
	}
	return dst
}

// startTier returns the lowest tier in which a range of cells is at most three nodes wide, or one above the highest.
func startTier(first, last key) int {
	width := max(last.x-first.x, last.y-first.y, last.z-first.z)
	tier := 0
	for tier <= blockTiers && width > 2<<(2*tier) {
		tier++
	}
	return tier
}

// childrenBetween returns the bits of those children of a block that lie from first to last.
func childrenBetween(block, first, last key) uint64 {
	return (between(first.x, last.x, block.x, 1) * 0x1111111111111111) &
		(between(first.y, last.y, block.y, 4) * 0x0001000100010001) &
		between(first.z, last.z, block.z, 16)
}

// between sets a group of bits for each of a block's four children along one axis that lies from first to last.
func between(first, last, block int64, group uint) uint64 {
	from := uint(min(max(first-block<<2, 0), 4))
	to := uint(min(max(last+1-block<<2, 0), 4))
	return (uint64(1)<<(to*group) - 1) &^ (uint64(1)<<(from*group) - 1)
}

// canSkip reports whether a node is out of reach, or wholly within what is left out.
func (q *search) canSkip(tier int, k key) bool {
	var low, high geom.Vec3
	low.X, high.X = q.borders(tier, k.x, q.low.x, q.high.x)
	low.Y, high.Y = q.borders(tier, k.y, q.low.y, q.high.y)
	low.Z, high.Z = q.borders(tier, k.z, q.low.z, q.high.z)
	c := q.sphere.Center
	nearest := geom.Vec3{X: clamp(c.X, low.X, high.X), Y: clamp(c.Y, low.Y, high.Y), Z: clamp(c.Z, low.Z, high.Z)}
	// An infinite centre is no defined distance from an infinite border, though it touches what lies nearer.
	if nearest != c && isFinite(c) && !within(c, nearest, q.sphere.Radius+q.reach) {
		return true
	}
	if !q.excludes {
		return false
	}
	c = q.except.Center
	furthest := geom.Vec3{X: further(c.X, low.X, high.X), Y: further(c.Y, low.Y, high.Y), Z: further(c.Z, low.Z, high.Z)}
	return isFinite(c) && within(c, furthest, q.except.Radius)
}

// borders returns the range of the centres in a node, along an axis on which the layer's cells lie from lowest to highest.
func (l *layer) borders(tier int, node, lowest, highest int64) (low, high float64) {
	shift := uint(2*tier) & 63
	first, last := max(node<<shift, lowest), min((node+1)<<shift-1, highest)
	// A tiny negative coordinate can underflow into cell zero, hence the margin.
	low, high = float64(float64(first)*l.side)-0x1p-500, float64(float64(last+1)*l.side)
	if first == -maxCell {
		low = math.Inf(-1)
	}
	if last == maxCell {
		high = math.Inf(1)
	}
	return low, high
}

func isFinite(v geom.Vec3) bool { return math.Abs(v.X)+math.Abs(v.Y)+math.Abs(v.Z) <= math.MaxFloat64 }

func clamp(x, low, high float64) float64 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

func further(x, low, high float64) float64 {
	if x-low > high-x {
		return low
	}
	return high
}

// collect appends the results in one cell.
func (q *search) collect(dst []uint32, r run) []uint32 {
	entries := q.entries[r.start:][:r.length]
	if q.class != 0 || q.excludes {
		for n := range entries {
			s := q.layer.sphere(r.start + uint32(n))
			if within(s.Center, q.sphere.Center, s.Radius+q.sphere.Radius) &&
				!(q.excludes && within(s.Center, q.except.Center, s.Radius+q.except.Radius)) {
				dst = append(dst, entries[n].Slot)
			}
		}
		return dst
	}
	// The processor cannot guess which points are within, so each is written, and kept without a branch.
	center, radius := q.sphere.Center, q.sphere.Radius
	length := len(dst)
	dst = slices.Grow(dst, len(entries))[:length+len(entries)]
	for n := range entries {
		dst[length] = entries[n].Slot
		kept := 0
		if within(entries[n].Center, center, radius) {
			kept = 1
		}
		length += kept
	}
	return dst[:length]
}
