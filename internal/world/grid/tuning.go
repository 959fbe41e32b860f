package grid

import (
	"math"
	"slices"

	"github.com/orrery/orrery/geom"
)

const (
	minSide, maxSide = 0x1p-200, 0x1p200
	// smallLayer is a count of entries up to which the side of the cells hardly matters.
	smallLayer = 32
	// A cell is made about as large as the cube round a typical entry that holds this many neighbours.
	neighbours = 8
	// probes is how many entries are measured to find a typical one.
	probes = 9
)

// tuning is what a layer keeps in order to notice that its cells no longer suit it.
type tuning struct {
	// pairs counts the pairs of entries that share a cell.
	pairs uint64
	// changes counts the entries that have entered or left a cell since the last review.
	changes int
	// tunedCrowding is the crowding when the side was last chosen, or zero if it never was.
	tunedCrowding float64
}

// crowding is how many entries the average entry finds in its cell, itself included.
func (l *layer) crowding() float64 { return 1 + 2*float64(l.pairs)/float64(max(l.count, 1)) }

// noteChange reviews the layer seldom enough that each change pays a constant share of a rebuild.
func (l *layer) noteChange() {
	l.changes++
	if l.changes > smallLayer+l.count/2 {
		l.review()
	}
}

// review rebuilds the layer if its cells are of the wrong size, or most of its memory is unused.
func (l *layer) review() {
	l.changes = 0
	side, tuned := l.side, l.tunedCrowding
	crowding := l.crowding()
	drifted := l.count > smallLayer && (crowding > 2*tuned || crowding < tuned/2)
	if drifted {
		side = l.bestSide()
	}
	if side != l.side || len(l.entries) > 8*l.count+4096 {
		l.rebuild(side)
	}
	if drifted {
		tuned = l.crowding()
	}
	l.tunedCrowding = tuned
}

// bestSide goes by the median of some probes, so that neither outliers nor one dense crowd decide it.
func (l *layer) bestSide() float64 {
	var distances [probes]float64
	found, passed := 0, 0
	for _, cell := range l.cells.nodes {
		r := cell.value
		for ; found < probes; found++ {
			n := int(int64(l.count)*int64(2*found+1)/(2*probes)) - passed
			if n >= int(r.length) {
				break
			}
			distances[found] = l.neighbourhood(l.entries[int(r.start)+n].Center)
		}
		passed += int(r.length)
	}
	slices.Sort(distances[:])
	// Cells much smaller than the radii would only be more to visit.
	side := min(max(float64(2*distances[probes/2]), float64(l.reach/2), minSide), maxSide)
	_, exponent := math.Frexp(side * math.Sqrt2)
	return math.Ldexp(1, exponent-1)
}

// neighbourhood returns half the side of the cube round a place that holds its nearest neighbours, or infinity if it has too few.
// Entries at the very place do not count, as no cell is small enough to part them.
func (l *layer) neighbourhood(at geom.Vec3) float64 {
	var nearest [neighbours]float64 // ascending
	for n := range nearest {
		nearest[n] = math.Inf(1)
	}
	for _, cell := range l.cells.nodes {
		for _, e := range l.entries[cell.value.start:][:cell.value.length] {
			d, limit := e.Center.Sub(at), nearest[neighbours-1]
			if math.Abs(d.X) < limit && math.Abs(d.Y) < limit && math.Abs(d.Z) < limit && d != (geom.Vec3{}) {
				distance := max(math.Abs(d.X), math.Abs(d.Y), math.Abs(d.Z))
				n, _ := slices.BinarySearch(nearest[:], distance)
				copy(nearest[n+1:], nearest[n:])
				nearest[n] = distance
			}
		}
	}
	return nearest[neighbours-1]
}

func (l *layer) rebuild(side float64) {
	old := *l
	l.reset(side)
	for _, cell := range old.cells.nodes {
		for n := range cell.value.length {
			entry := cell.value.start + n
			l.insert(old.entries[entry].Slot, old.entries[entry].Tag, old.sphere(entry))
		}
	}
}
