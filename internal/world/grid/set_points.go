package grid

import (
	"math"

	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

// MaxPoints is the most points that SetPoints takes.
const MaxPoints = 128

// SetPoints is SetTagged for points in different slots. Moving a point is mostly waiting for memory, so this goes
// in stages, each of which asks for all that the next will need.
func (x *Index) SetPoints(points []Entry) {
	l := x.layerOf(0)
	var places [MaxPoints]place
	for n := range points {
		places[n] = x.places.get(points[n].Slot)
	}
	for _, p := range places[:len(points)] {
		if p.layer == l.number {
			kernel.Fetch(mem.PtrOf(&l.entries[p.entry]), 1)
		}
	}

	// Most stay in their cells, which moves no entry.
	var rest [MaxPoints]int
	var keys [2 * MaxPoints]key
	leaving, touched := rest[:0], keys[:0]
	for n := range points {
		point := &points[n]
		if places[n].layer == l.number {
			entry := &l.entries[places[n].entry]
			if from, to := &entry.Center, &point.Center; l.together(from.X, to.X) && l.together(from.Y, to.Y) && l.together(from.Z, to.Z) {
				entry.Center = point.Center
				continue
			}
			touched = append(touched, l.keyOf(entry.Center), l.keyOf(point.Center))
		}
		leaving = append(leaving, n)
	}
	l.fetchEnds(touched)
	for _, n := range leaving {
		x.SetTagged(points[n].Slot, points[n].Tag, Sphere{Center: points[n].Center})
	}
}

// together is true only for two coordinates in one cell.
func (l *layer) together(a, b float64) bool {
	return a == b || math.Floor(a*l.perSide) == math.Floor(b*l.perSide)
}

// fetchEnds starts to load the ends of some cells, where entries are added and removed.
func (l *layer) fetchEnds(keys []key) {
	buckets := l.cells.buckets
	for _, k := range keys {
		kernel.Fetch(mem.PtrOf(&buckets[k.hash()&(len(buckets)-1)]), 1)
	}
	for _, k := range keys {
		if position := buckets[k.hash()&(len(buckets)-1)]; position != 0 {
			kernel.Fetch(mem.PtrOf(&l.cells.nodes[position-1]), mem.SizeOf[node[run]]())
		}
	}
	for _, k := range keys {
		if cell := l.cells.find(k); cell != nil {
			kernel.Fetch(mem.PtrOf(&l.entries[cell.start+cell.length-1]), 2*mem.SizeOf[Entry]())
		}
	}
}
