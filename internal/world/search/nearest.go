package search

import (
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/grid"
)

// nearest is Nearest for one index, in no order. The hits from first on are those that it has found in others.
func nearest(v View, dst []Hit, first int, center geom.Vec3, radius float64, count int, filters []Filter) []Hit {
	if !v.open(filters) || !finite(center) || !(radius >= 0) || count <= 0 {
		return dst
	}
	// Once count hits have been appended they are a heap with the worst on top, and the radius is its distance.
	var cache kindCache
	if len(dst)-first == count {
		radius = dst[first].Distance
	}
	region := around(center, radius)
	enter := func(box geom.Box) bool { return !(clamp(center, box).Sub(center).Length() > widen(radius)) }
	near := func(s grid.Sphere) bool { return mayTouch(s, center, radius) }
	v.walk(&region, enter, near, func(e core.Entity, s shape) {
		at, distance := s.closest(center)
		hit, full := Hit{Entity: e, Point: at, Distance: distance}, len(dst)-first == count
		if !(distance <= radius) {
			return
		}
		if v.neighbour != nil {
			hit = v.neighbour.asGhost(hit)
		}
		if full && compare(hit, dst[first]) > 0 || !v.accepts(e, filters, &cache) {
			return
		}
		if full {
			dst[first] = hit
			siftDown(dst[first:], 0)
		} else {
			dst = append(dst, hit)
			if len(dst)-first < count {
				return
			}
			for n := count/2 - 1; n >= 0; n-- {
				siftDown(dst[first:], n)
			}
		}
		radius = dst[first].Distance
	})
	return dst
}

// siftDown moves the nth hit of a heap down to where none below it is worse.
func siftDown(heap []Hit, n int) {
	for child := 2*n + 1; child < len(heap); n, child = child, 2*child+1 {
		if child+1 < len(heap) && compare(heap[child+1], heap[child]) > 0 {
			child++
		}
		if compare(heap[child], heap[n]) < 0 {
			return
		}
		heap[n], heap[child] = heap[child], heap[n]
	}
}
