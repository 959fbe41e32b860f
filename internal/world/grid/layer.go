package grid

import (
	"math"

	"github.com/orrery/orrery/geom"
)

const (
	// blockTiers is how many tiers of blocks stand above the cells. A block of the last is 16,384 cells wide.
	blockTiers = 7
	// maxCell is the furthest cell along each axis. It also holds all that lies beyond it.
	maxCell = 1 << 52
)

// layer holds the spheres of one class of radius, each in the cell of its centre.
type layer struct {
	class  int    // zero for points
	number uint32 // as a place has it
	places *places
	count  int
	// side is that of a cell. It is a power of two, so that the borders of cells are exact.
	side, perSide float64
	// reach is no less than any radius, and every cell is within low and high. They shrink only in a rebuild.
	reach     float64
	low, high key

	cells tier[run]
	// blocks[n] is tier n+1. The value of a block has a bit for each of its children, and is never zero.
	blocks [blockTiers]tier[uint64]
	runs
	tuning
}

func newLayer(class int, number uint32, places *places) *layer {
	l := &layer{class: class, number: number, places: places}
	l.reset(maxSide)
	return l
}

// reset empties the layer, and gives up its memory.
func (l *layer) reset(side float64) {
	*l = layer{
		class: l.class, number: l.number, places: l.places, side: side, perSide: 1 / side,
		low: key{maxCell, maxCell, maxCell}, high: key{-maxCell, -maxCell, -maxCell},
	}
}

// along returns the cell of a coordinate. That of NaN is the lowest.
func (l *layer) along(x float64) int64 {
	c := math.Floor(x * l.perSide)
	if c >= maxCell {
		return maxCell
	}
	if c > -maxCell {
		return int64(c)
	}
	return -maxCell
}

func (l *layer) keyOf(at geom.Vec3) key { return key{l.along(at.X), l.along(at.Y), l.along(at.Z)} }

func (l *layer) sphere(entry uint32) Sphere {
	s := Sphere{Center: l.entries[entry].Center}
	if l.class != 0 {
		s.Radius = l.radii[entry]
	}
	return s
}

func (l *layer) setSphere(entry uint32, s Sphere) {
	l.entries[entry].Center = s.Center
	if l.class != 0 {
		l.radii[entry] = s.Radius
		l.reach = max(l.reach, s.Radius)
	}
}

func (l *layer) move(entry uint32, to Sphere) {
	from := &l.entries[entry]
	if l.keyOf(from.Center) == l.keyOf(to.Center) {
		l.setSphere(entry, to)
		return
	}
	slot, tag := from.Slot, from.Tag
	l.remove(entry)
	l.insert(slot, tag, to)
	l.noteChange()
}

func (l *layer) insert(slot, tag uint32, s Sphere) {
	k := l.keyOf(s.Center)
	cell := l.cells.find(k)
	if cell == nil {
		cell = l.addCell(k)
	} else if cell.length == cell.capacity() {
		l.resize(cell, cell.size+1)
	}
	entry := cell.start + cell.length
	l.pairs += uint64(cell.length)
	cell.length++
	l.count++
	l.entries[entry].Slot, l.entries[entry].Tag = slot, tag
	l.setSphere(entry, s)
	l.places.setEntry(slot, entry)
}

func (l *layer) remove(entry uint32) {
	k := l.keyOf(l.entries[entry].Center)
	cell := l.cells.find(k)
	l.count--
	cell.length--
	l.pairs -= uint64(cell.length)
	l.copyEntry(entry, cell.start+cell.length)
	if cell.length == 0 {
		l.release(*cell)
		l.removeCell(k)
	} else if cell.length <= cell.capacity()/4 && cell.size > minRunSize {
		l.resize(cell, cell.size-1)
	}
}

func (l *layer) addCell(k key) *run {
	l.low, l.high = l.low.min(k), l.high.max(k)
	for n := range l.blocks {
		bit := k.up(n).bit()
		if children := l.blocks[n].find(k.up(n + 1)); children != nil {
			*children |= bit
			break
		}
		l.blocks[n].add(k.up(n+1), bit)
	}
	return l.cells.add(k, l.allocate(minRunSize))
}

func (l *layer) removeCell(k key) {
	l.cells.remove(k)
	for n := range l.blocks {
		children := l.blocks[n].find(k.up(n + 1))
		*children &^= k.up(n).bit()
		if *children != 0 {
			return
		}
		l.blocks[n].remove(k.up(n + 1))
	}
}
