package grid

import "github.com/orrery/orrery/internal/world/kernel"

// Entry is the centre of a slot's sphere, with the tag that [Index.SetTagged] gave it.
type Entry = kernel.Point

// run is the part of a layer's entries that belongs to one cell.
type run struct {
	start, length uint32
	size          uint8 // the logarithm of its capacity
}

const minRunSize = 1

func (r run) capacity() uint32 { return 1 << r.size }

// runs is the memory of a layer's cells. They share one slice, so that a cell which fills takes the room that another has left.
type runs struct {
	entries []Entry
	// radii is parallel to entries, or empty in the layer of points.
	radii []float64
	// free has, for each size, one more than the start of an unused run, or zero. The slot of that run's first entry names the next in the same way.
	free [32]uint32
}

func (l *layer) allocate(size uint8) run {
	r := run{size: size}
	if l.free[size] != 0 {
		r.start = l.free[size] - 1
		l.free[size] = l.entries[r.start].Slot
		return r
	}
	r.start = uint32(len(l.entries))
	l.entries = append(l.entries, make([]Entry, r.capacity())...)
	if l.class != 0 {
		l.radii = append(l.radii, make([]float64, r.capacity())...)
	}
	return r
}

func (l *layer) release(r run) {
	l.entries[r.start].Slot = l.free[r.size]
	l.free[r.size] = r.start + 1
}

func (l *layer) resize(r *run, size uint8) {
	to := l.allocate(size)
	to.length = r.length
	for n := range r.length {
		l.copyEntry(to.start+n, r.start+n)
	}
	l.release(*r)
	*r = to
}

func (l *layer) copyEntry(to, from uint32) {
	l.entries[to] = l.entries[from]
	if l.class != 0 {
		l.radii[to] = l.radii[from]
	}
	l.places.setEntry(l.entries[to].Slot, to)
}
