package search

// extents has the shapes that are more than a point, by slot. The grid has all that there is to know of a point.
type extents struct {
	// positions has for each slot one more than the position of its shape, or zero.
	positions []uint32
	shapes    []shape
	slots     []uint32 // parallel to shapes
}

// get returns the shape of a slot, or nil. The pointer is good until the next set or remove.
func (x *extents) get(slot uint32) *shape {
	if int(slot) >= len(x.positions) || x.positions[slot] == 0 {
		return nil
	}
	return &x.shapes[x.positions[slot]-1]
}

func (x *extents) set(slot uint32, s *shape) {
	if s.kind == point {
		x.remove(slot)
		return
	}
	if known := x.get(slot); known != nil {
		*known = *s
		return
	}
	x.shapes = append(x.shapes, *s)
	x.slots = append(x.slots, slot)
	x.positions = withSlot(x.positions, slot)
	x.positions[slot] = uint32(len(x.shapes))
}

func (x *extents) remove(slot uint32) {
	if x.get(slot) == nil {
		return
	}
	hole, last := x.positions[slot]-1, len(x.shapes)-1
	x.shapes[hole], x.slots[hole] = x.shapes[last], x.slots[last]
	x.positions[x.slots[hole]] = hole + 1
	x.positions[slot] = 0
	x.shapes, x.slots = x.shapes[:last], x.slots[:last]
}

// withSlot lengthens a slice with zeros, if need be, so that a slot can index it.
func withSlot[T any](bySlot []T, slot uint32) []T {
	if int(slot) < len(bySlot) {
		return bySlot
	}
	return append(bySlot, make([]T, int(slot)+1-len(bySlot))...)
}
