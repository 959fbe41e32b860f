package search

import (
	"math"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/grid"
)

// Within is spatial.View.Within.
func Within(v View, dst []Hit, center geom.Vec3, radius float64, filters []Filter) []Hit {
	if !v.open() || !finite(center) || !(radius >= 0) {
		return dst
	}
	var cache kindCache
	first := len(dst)
	// Points are most of most worlds, so they have a way of their own.
	unfiltered := len(filters) == 0 && v.allow == nil && !v.past
	v.index.grid.WalkPoints(center, widen(radius), func(entries []grid.Entry, near grid.Batch) {
		hits := dst
		for _, n := range near.Positions[:near.Len] {
			entry := &entries[n]
			offset := center.Sub(entry.Center)
			square := offset.Dot(offset)
			distance := math.Sqrt(square)
			if !(square > 0x1p-900 && square < 0x1p900) { // Length is not inlined, and differs only here
				distance = offset.Length()
			}
			if distance <= radius && (unfiltered || v.inPlace(entry) && v.accepts(entityOf(entry), filters, &cache)) {
				// A literal would be built on the stack and then copied, which stalls.
				hits = append(hits, Hit{})
				hit := &hits[len(hits)-1]
				hit.Entity, hit.Point, hit.Distance = entityOf(entry), entry.Center, distance
			}
		}
		dst = hits
	})
	if v.past || len(v.index.extents.shapes) > 0 {
		region := around(center, radius)
		region.NoPoints = true
		v.walk(&region, nil, func(e core.Entity, s shape) {
			if at, distance := s.closest(center); distance <= radius && v.accepts(e, filters, &cache) {
				dst = append(dst, Hit{Entity: e, Point: at, Distance: distance})
			}
		})
	}
	if v.sorted {
		sortHits(dst[first:])
	}
	return dst
}

// InBox is spatial.View.InBox.
func InBox(v View, dst []Hit, box geom.Box, filters []Filter) []Hit {
	if !v.open() || !holdsFinitePoint(box) {
		return dst
	}
	var cache kindCache
	first := len(dst)
	v.walk(&grid.Region{Bounds: box}, nil, func(e core.Entity, s shape) {
		if s.overlaps(box) && v.accepts(e, filters, &cache) {
			dst = append(dst, Hit{Entity: e, Point: s.origin})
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
