package mem

import (
	"unsafe"

	"github.com/orrery/orrery/internal/inline"
)

// copyChunks copies 16 bytes or more, which hold no pointers, between two values that are the same or
// do not overlap. It makes no call, so its caller keeps its registers.
func copyChunks(dst, src unsafe.Pointer, size uintptr) {
	for size > 16 {
		size -= 16
		*(*[16]byte)(unsafe.Add(dst, size)) = *(*[16]byte)(unsafe.Add(src, size))
	}
	*(*[16]byte)(dst) = *(*[16]byte)(src)
}

// Transit is a column of a table that a row leaves, with its counterpart, or nil, in the other.
type Transit struct{ From, To *Column }

// Small reports whether a column suits MovePlain.
func (c *Column) Small() bool { return c.raw >= 16 && c.raw <= 128 || c.raw == 8 || c.raw == 4 }

// MovePlain copies a row of small columns to their counterparts, and fills it from the last row.
func MovePlain(transits []Transit, to, row, last uint32) {
	inline.Inner(func() {
		for _, t := range transits {
			size := t.From.raw
			hole, tail := unsafe.Add(t.From.base, uintptr(row)*size), unsafe.Add(t.From.base, uintptr(last)*size)
			dst := hole
			if t.To != nil {
				dst = unsafe.Add(t.To.base, uintptr(to)*size)
			}
			switch {
			case size >= 16:
				copyChunks(dst, hole, size)
				copyChunks(hole, tail, size)
			case size == 8:
				*(*[8]byte)(dst) = *(*[8]byte)(hole)
				*(*[8]byte)(hole) = *(*[8]byte)(tail)
			default:
				*(*[4]byte)(dst) = *(*[4]byte)(hole)
				*(*[4]byte)(hole) = *(*[4]byte)(tail)
			}
		}
	})
}

// Place is a row in one of several groups of columns.
type Place struct{ Group, Row uint32 }

// Gather fills the rows of dst from first on with the rows of src that some places name.
func Gather(dst *Column, first uint32, src *Column, places []Place) {
	to, from, size := dst.At(first).p, src.base, src.size
	switch {
	case src.raw == 16:
		for n, at := range places {
			*(*[16]byte)(unsafe.Add(to, 16*n)) = *(*[16]byte)(unsafe.Add(from, 16*uintptr(at.Row)))
		}
	case src.raw > 16 && src.Small():
		for n, at := range places {
			copyChunks(unsafe.Add(to, uintptr(n)*size), unsafe.Add(from, uintptr(at.Row)*size), size)
		}
	default:
		for n, at := range places {
			src.assign(unsafe.Add(to, uintptr(n)*size), src.At(at.Row).p)
		}
	}
}
