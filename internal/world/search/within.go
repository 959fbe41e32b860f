package search

import (
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/grid"
)

// Within is spatial.View.Within.
func Within[H Result](v View, dst []H, center geom.Vec3, radius float64, filters []Filter) []H {
	if !v.open() || !finite(center) || !(radius >= 0) {
		return dst
	}
	var cache kindCache
	first, region := len(dst), around(center, radius)
	v.walk(&region, nil, func(e core.Entity, s shape) {
		if at, distance := s.closest(center); distance <= radius && v.accepts(e, filters, &cache) {
			dst = append(dst, H{Entity: e, Point: at, Distance: distance})
		}
	})
	if v.sorted {
		sortHits(dst[first:])
	}
	return dst
}

// InBox is spatial.View.InBox.
func InBox[H Result](v View, dst []H, box geom.Box, filters []Filter) []H {
	if !v.open() || !holdsFinitePoint(box) {
		return dst
	}
	var cache kindCache
	first := len(dst)
	v.walk(&grid.Region{Bounds: box}, nil, func(e core.Entity, s shape) {
		if s.overlaps(box) && v.accepts(e, filters, &cache) {
			dst = append(dst, H{Entity: e, Point: s.origin})
		}
	})
	if v.sorted {
		sortHits(dst[first:])
	}
	return dst
}

// around returns the region that holds a sphere.
func around(center geom.Vec3, radius float64) grid.Region {
	return grid.Region{Bounds: grow(geom.Box{Min: center, Max: center}, widen(radius)), From: center}
}
