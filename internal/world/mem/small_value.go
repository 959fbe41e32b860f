package mem

import (
	"unsafe"

	"github.com/orrery/orrery/internal/world/inline"
)

// These handle one small plain value with no call, for callers to whom a call would be most of the cost. Such a value
// is covered by its first and its last few bytes, which may overlap.

// PutSmall is Put, and is quicker for the plain values of 4 to 32 bytes.
func (c *Column) PutSmall(row uint32, src Ptr) {
	inline.Innermost(func() {
		switch dst, size := c.At(row).p, c.raw; {
		case size-4 <= 4:
			*(*[4]byte)(dst) = *(*[4]byte)(src.p)
			*(*[4]byte)(unsafe.Add(dst, size-4)) = *(*[4]byte)(unsafe.Add(src.p, size-4))
		case size-8 <= 8:
			*(*[8]byte)(dst) = *(*[8]byte)(src.p)
			*(*[8]byte)(unsafe.Add(dst, size-8)) = *(*[8]byte)(unsafe.Add(src.p, size-8))
		case size-16 <= 16:
			*(*[16]byte)(dst) = *(*[16]byte)(src.p)
			*(*[16]byte)(unsafe.Add(dst, size-16)) = *(*[16]byte)(unsafe.Add(src.p, size-16))
		case c.size != 0:
			c.assign(dst, src.p)
		}
	})
}

// StartsWith reports whether the column's first value is plain and has the same bytes as that at p, padding included.
func (c *Column) StartsWith(p Ptr) (same bool) {
	inline.Innermost(func() {
		switch first, size := c.base, c.raw; {
		case size-4 <= 4:
			same = *(*[4]byte)(first) == *(*[4]byte)(p.p) && *(*[4]byte)(unsafe.Add(first, size-4)) == *(*[4]byte)(unsafe.Add(p.p, size-4))
		case size-8 <= 8:
			same = *(*[8]byte)(first) == *(*[8]byte)(p.p) && *(*[8]byte)(unsafe.Add(first, size-8)) == *(*[8]byte)(unsafe.Add(p.p, size-8))
		case size != 0:
			same = unsafe.String((*byte)(first), size) == unsafe.String((*byte)(p.p), size)
		}
	})
	return same
}
