package grid

import (
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

// fewCells is how many cells are sooner looked up one by one than through their blocks.
const fewCells = 36

// Batch is some points that a search has found, as their positions in a slice of entries. It is passed by value, as
// the compiler would move whatever a callback gets a pointer to onto the heap.
type Batch = kernel.Kept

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
	s := kernel.Sieve{Center: center, Square: float64(radius*radius) + 0x1p-1000}
	var cells [fewCells]run
	if count, few := w.gather(&cells); few {
		sift(&s, l.entries, cells[:count], visit)
	} else {
		w.run(nil, func(cell run) { sift(&s, l.entries, []run{cell}, visit) })
	}
	if s.Kept.Len > 0 {
		visit(l.entries, s.Kept)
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

// sift puts some cells through a sieve, which is never full between calls.
func sift(s *kernel.Sieve, entries []Entry, cells []run, visit func([]Entry, Batch)) {
	for _, cell := range cells {
		for next, end := cell.start, cell.start+cell.length; next < end; {
			stop := min(end, next+uint32(kernel.SieveSize-s.Kept.Len))
			s.Keep(entries[:stop], int(next))
			next = stop
			if s.Kept.Len > kernel.SieveSize*3/4 {
				visit(entries, s.Kept)
				s.Kept.Len = 0
			}
		}
	}
}
