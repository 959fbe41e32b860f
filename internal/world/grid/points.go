package grid

import (
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

const (
	// fewCells is how many cells are sooner looked up one by one than through their blocks.
	fewCells = 36
	// batchSize is a power of two.
	batchSize = 64
)

// Batch is some points that a search has found, as their positions in a slice of entries. It is passed by value, as
// the compiler would move whatever a callback gets a pointer to onto the heap.
type Batch struct {
	Positions [batchSize]uint32
	Len       int
}

// WalkPoints calls visit with the points that touch a sphere, a batch at a time. The centre must be finite.
func (x *Index) WalkPoints(center geom.Vec3, radius float64, visit func([]Entry, Batch)) {
	for _, l := range x.layers {
		if l.class == 0 && l.count > 0 {
			l.walkPoints(center, radius, visit)
		}
	}
}

func (l *layer) walkPoints(center geom.Vec3, radius float64, visit func([]Entry, Batch)) {
	corner := geom.Vec3{X: radius, Y: radius, Z: radius}
	w := walk{layer: l}
	if !w.cover(center.Sub(corner), center.Add(corner)) {
		return
	}
	// The addend covers squares that underflow.
	s := sieve{center: center, square: float64(radius*radius) + 0x1p-1000}
	var cells [fewCells]run
	if count, few := w.gather(&cells); few {
		s.sift(l.entries, cells[:count], visit)
	} else {
		w.run(nil, func(cell run) { s.sift(l.entries, []run{cell}, visit) })
	}
	if s.batch.Len > 0 {
		visit(l.entries, s.batch)
	}
}

// gather stores the cells of the range if they are few, and starts to load their entries. No lookup waits for another.
func (w *walk) gather(cells *[fewCells]run) (count int, few bool) {
	x, y, z := w.last.x-w.first.x+1, w.last.y-w.first.y+1, w.last.z-w.first.z+1
	if max(x, y, z) > fewCells || x*y*z > fewCells {
		return 0, false
	}
	for z := w.first.z; z <= w.last.z; z++ {
		for y := w.first.y; y <= w.last.y; y++ {
			for x := w.first.x; x <= w.last.x; x++ {
				if cell := w.cells.find(key{x, y, z}); cell != nil {
					cells[count] = *cell
					count++
				}
			}
		}
	}
	for _, cell := range cells[:count] {
		kernel.Fetch(mem.PtrOf(&w.entries[cell.start]), uintptr(min(cell.length, 32))*mem.SizeOf[Entry]())
	}
	return count, true
}

// sieve keeps the points whose squared distance from a centre is at most square.
type sieve struct {
	center geom.Vec3
	square float64
	batch  Batch // never full between calls
}

func (s *sieve) sift(entries []Entry, cells []run, visit func([]Entry, Batch)) {
	for _, cell := range cells {
		for next, end := cell.start, cell.start+cell.length; next < end; {
			stop := min(end, next+uint32(batchSize-s.batch.Len))
			s.keep(entries[:stop], int(next))
			next = stop
			if s.batch.Len > batchSize*3/4 {
				visit(entries, s.batch)
				s.batch.Len = 0
			}
		}
	}
}

// keep tests the entries from first on, for all of which the batch has room. The processor cannot guess which
// are within, so each is written, and kept without a branch.
func (s *sieve) keep(entries []Entry, first int) {
	center, square, length := s.center, s.square, s.batch.Len
	for n := first; n < len(entries); n++ {
		at := &entries[n].Center
		x, y, z := at.X-center.X, at.Y-center.Y, at.Z-center.Z
		s.batch.Positions[length&(batchSize-1)] = uint32(n)
		kept := 0
		if float64(x*x)+float64(y*y)+float64(z*z) <= square {
			kept = 1
		}
		length += kept
	}
	s.batch.Len = length
}
