package search

import (
	"math"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/grid"
)

// within is Within for one index, in no order.
func within(v View, dst []Hit, center geom.Vec3, radius float64, filters []Filter) []Hit {
	if !v.open(filters) || !finite(center) || !(radius >= 0) {
		return dst
	}
	var cache kindCache
	// Points are most of most worlds, so they have a way of their own.
	unfiltered := len(filters) == 0 && v.allow == nil && !v.past && v.neighbour == nil
	v.index.grid.WalkPoints(center, widen(radius), func(entries []grid.Entry, near grid.Batch) {
		positions := near.Positions[:near.Len]
		if unfiltered && len(positions) <= cap(dst)-len(dst) {
			if count := fillHits(dst[len(dst):cap(dst)], entries, positions, center, radius); count >= 0 {
				dst = dst[:len(dst)+count]
				return
			}
		}
		for _, n := range positions {
			entry := &entries[n]
			if !v.inPlace(entry) {
				continue
			}
			if distance := center.Sub(entry.Center).Length(); distance <= radius && v.accepts(entityOf(entry), filters, &cache) {
				dst = append(dst, Hit{Entity: entityOf(entry), Point: entry.Center, Distance: distance})
			}
		}
	})
	if v.past || len(v.index.extents.shapes) > 0 {
		region := around(center, radius)
		region.NoPoints = true
		near := func(s grid.Sphere) bool { return mayTouch(s, center, radius) }
		v.walk(&region, nil, near, func(e core.Entity, s shape) {
			if at, distance := s.closest(center); distance <= radius && v.accepts(e, filters, &cache) {
				dst = append(dst, Hit{Entity: e, Point: at, Distance: distance})
			}
		})
	}
	return dst
}

// fillHits stores a hit for each of the points at some positions that is within a radius, and returns how many that is.
// It makes no call, and so gives up, with -1, at a distance whose square overflows or underflows.
func fillHits(hits []Hit, entries []grid.Entry, positions []uint32, center geom.Vec3, radius float64) (count int) {
	for _, n := range positions {
		entry := &entries[n]
		x, y, z := center.X-entry.Center.X, center.Y-entry.Center.Y, center.Z-entry.Center.Z
		square := float64(x*x) + float64(y*y) + float64(z*z)
		if !(square > 0x1p-900 && square < 0x1p900) && entry.Center != center {
			return -1
		}
		if distance := math.Sqrt(square); distance <= radius {
			hit := &hits[count]
			hit.Entity, hit.Distance, hit.Ghost = entityOf(entry), distance, false
			hit.Point.X, hit.Point.Y, hit.Point.Z = entry.Center.X, entry.Center.Y, entry.Center.Z
			count++
		}
	}
	return count
}

// inBox is InBox for one index, in no order.
func inBox(v View, dst []Hit, box geom.Box, filters []Filter) []Hit {
	if !v.open(filters) || !holdsFinitePoint(box) {
		return dst
	}
	var cache kindCache
	near := func(s grid.Sphere) bool { return mayTouch(s, clamp(s.Center, box), 0) }
	v.walk(&grid.Region{Bounds: box}, nil, near, func(e core.Entity, s shape) {
		if s.overlaps(box) && v.accepts(e, filters, &cache) {
			dst = append(dst, Hit{Entity: e, Point: s.origin})
		}
	})
	return dst
}

// mayTouch is false only if a sphere is clearly further than a distance from a point, however their squares round.
func mayTouch(s grid.Sphere, at geom.Vec3, distance float64) bool {
	offset, reach := s.Center.Sub(at), widen(s.Radius+distance)+0x1p-500
	return !(offset.Dot(offset) > reach*reach)
}

// around returns the region that holds a sphere.
func around(center geom.Vec3, radius float64) grid.Region {
	return grid.Region{Bounds: grow(geom.Box{Min: center, Max: center}, widen(radius)), From: center}
}
