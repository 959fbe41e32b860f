package grid

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/geom"
)

// Region is where [Index.Walk] looks.
type Region struct {
	// Bounds holds all that is wanted. Its sides may be infinite, and must not be NaN.
	Bounds geom.Box
	// From is the place from which a walk that prunes works outwards.
	From geom.Vec3
	// NoPoints leaves out the spheres whose radius is zero.
	NoPoints bool
}

// Walk calls visit with the entries of each cell that may have a sphere which touches the region's bounds, and with
// their radii, of which there are none if they are points. It is for the caller to test them. Neither function may change the index.
//
// If enter is not nil, it is asked about a box round all the spheres of each block and cell, and false skips these.
// Nodes near the region's From then tend to come first, so that a search for the closest thing soon narrows.
func (x *Index) Walk(r *Region, enter func(geom.Box) bool, visit func(entries []Entry, radii []float64)) {
	for _, l := range x.layers {
		if l.count == 0 || r.NoPoints && l.class == 0 {
			continue
		}
		w := walk{layer: l}
		if !w.cover(r.Bounds.Min, r.Bounds.Max) {
			continue
		}
		if enter != nil {
			w.from = l.keyOf(r.From).max(w.first).min(w.last)
		}
		w.run(enter, func(cell run) {
			var radii []float64
			if l.class != 0 {
				radii = l.radii[cell.start:][:cell.length]
			}
			visit(l.entries[cell.start:][:cell.length], radii)
		})
	}
}

// walk is a Walk through the cells of one layer from first to last. The functions are not among its fields, or
// the compiler would move them to the heap.
type walk struct {
	*layer
	first, last, from key
}

// cover sets the range to the cells whose spheres may touch the box from low to high, and reports whether there are any.
func (w *walk) cover(low, high geom.Vec3) bool {
	reach := geom.Vec3{X: w.reach, Y: w.reach, Z: w.reach}
	w.first = w.low.max(w.keyOf(low.Sub(reach)))
	w.last = w.high.min(w.keyOf(high.Add(reach)))
	return w.first.min(w.last) == w.first
}

func (w *walk) run(enter func(geom.Box) bool, visit func(run)) {
	start := startTier(w.first, w.last)
	tier := min(start, blockTiers)
	home := w.from.up(tier)
	if enter != nil {
		w.descend(tier, home, enter, visit)
	}
	if start > blockTiers {
		for _, top := range w.blocks[blockTiers-1].nodes {
			if enter == nil || top.key != home {
				w.descend(tier, top.key, enter, visit)
			}
		}
		return
	}
	first, last := w.first.up(tier), w.last.up(tier)
	for z := first.z; z <= last.z; z++ {
		for y := first.y; y <= last.y; y++ {
			for x := first.x; x <= last.x; x++ {
				if k := (key{x, y, z}); enter == nil || k != home {
					w.descend(tier, k, enter, visit)
				}
			}
		}
	}
}

func (w *walk) descend(tier int, k key, enter func(geom.Box) bool, visit func(run)) {
	if enter != nil && !enter(w.around(tier, k)) {
		return
	}
	if tier == 0 {
		if cell := w.cells.find(k); cell != nil {
			visit(*cell)
		}
		return
	}
	block := w.blocks[tier-1].find(k)
	if block == nil {
		return
	}
	children := *block & childrenBetween(k, w.first.up(tier-1), w.last.up(tier-1))
	if enter == nil {
		for ; children != 0; children &= children - 1 {
			w.descend(tier-1, k.child(bits.TrailingZeros64(children)), nil, visit)
		}
		return
	}
	var buffer [64]uint16
	for _, child := range nearestFirst(buffer[:0], k, children, w.from.up(tier-1)) {
		w.descend(tier-1, k.child(int(child&63)), enter, visit)
	}
}

// nearestFirst appends a number for each of some children of a block, in the order of their distance from a node of their
// own tier. The low six bits of a number say which child it is.
func nearestFirst(dst []uint16, block key, children uint64, from key) []uint16 {
	from = from.max(block.child(0)).min(block.child(63))
	for ; children != 0; children &= children - 1 {
		n := bits.TrailingZeros64(children)
		child := block.child(n)
		x, y, z := child.x-from.x, child.y-from.y, child.z-from.z
		dst = append(dst, uint16(x*x+y*y+z*z)<<6|uint16(n))
	}
	slices.Sort(dst)
	return dst
}

// around returns a box that holds every sphere of a node.
func (l *layer) around(tier int, k key) (box geom.Box) {
	box.Min.X, box.Max.X = l.borders(tier, k.x, l.low.x, l.high.x)
	box.Min.Y, box.Max.Y = l.borders(tier, k.y, l.low.y, l.high.y)
	box.Min.Z, box.Max.Z = l.borders(tier, k.z, l.low.z, l.high.z)
	reach := geom.Vec3{X: l.reach, Y: l.reach, Z: l.reach}
	return geom.Box{Min: box.Min.Sub(reach), Max: box.Max.Add(reach)}
}
