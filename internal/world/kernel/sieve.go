package kernel

import "github.com/orrery/orrery/geom"

// Point is a place, with two numbers that say whose it is.
type Point struct {
	Center    geom.Vec3
	Slot, Tag uint32
}

// SieveSize is how many positions a [Sieve] holds.
const SieveSize = 64

// Sieve collects the points whose squared distance from Center is at most Square.
type Sieve struct {
	Center geom.Vec3
	Square float64
	Kept   Kept
}

// Kept is some points, as their positions in a slice.
type Kept struct {
	// Positions has three more than are used, as the assembly writes four at a time.
	Positions [SieveSize + 3]uint32
	Len       int
}

// keepGo writes each position, and keeps it without a branch, as the processor cannot guess which are within.
func (s *Sieve) keepGo(points []Point, first int) {
	center, square, length := s.Center, s.Square, s.Kept.Len
	for n := first; n < len(points); n++ {
		at := &points[n].Center
		x, y, z := at.X-center.X, at.Y-center.Y, at.Z-center.Z
		s.Kept.Positions[length&(SieveSize-1)] = uint32(n)
		kept := 0
		if float64(x*x)+float64(y*y)+float64(z*z) <= square {
			kept = 1
		}
		length += kept
	}
	s.Kept.Len = length
}
