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

// small reports whether a column's values are plain, and quicker to copy without a call.
func (c *Column) small() bool { return c.raw >= 16 && c.raw <= 128 || c.raw == 8 || c.raw == 4 }

// Transits has the columns of a table that a row leaves, with their counterparts in the other.
type Transits struct {
	columns [8]struct{ from, to *Column }
	count   int
}

// Add adds a column with its counterpart or nil, unless there are too many or its values take a
// call to copy.
func (t *Transits) Add(from, to *Column) bool {
	if !from.small() || t.count == len(t.columns) {
		return false
	}
	t.columns[t.count].from, t.columns[t.count].to = from, to
	t.count++
	return true
}

// Move copies a row of the columns to their counterparts, and fills it from the last row.
func (t *Transits) Move(to, row, last uint32) {
	inline.Inner(func() {
		for _, c := range t.columns[:t.count] {
			if c.from.raw == 16 {
				hole, tail := At[[16]byte](c.from, row), At[[16]byte](c.from, last)
				if c.to != nil {
					*At[[16]byte](c.to, to) = *hole
				}
				*hole = *tail
				continue
			}
			size := c.from.raw
			hole, tail := unsafe.Add(c.from.base, uintptr(row)*size), unsafe.Add(c.from.base, uintptr(last)*size)
			dst := hole
			if c.to != nil {
				dst = unsafe.Add(c.to.base, uintptr(to)*size)
			}
			switch {
			case size > 16:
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

// RemoveRows is RemoveRow for one row after another, with last going down by one each time.
func (c *Column) RemoveRows(rows []uint32, last uint32) {
	base, size := c.base, c.size
	switch {
	case c.raw == 16:
		for n, row := range rows {
			*(*[16]byte)(unsafe.Add(base, 16*uintptr(row))) = *(*[16]byte)(unsafe.Add(base, 16*uintptr(last-uint32(n))))
		}
	case c.raw > 16 && c.small():
		for n, row := range rows {
			copyChunks(unsafe.Add(base, size*uintptr(row)), unsafe.Add(base, size*uintptr(last-uint32(n))), size)
		}
	default:
		for n, row := range rows {
			c.remove(row, last-uint32(n))
		}
	}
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
	case src.raw > 16 && src.small():
		for n, at := range places {
			copyChunks(unsafe.Add(to, uintptr(n)*size), unsafe.Add(from, uintptr(at.Row)*size), size)
		}
	default:
		for n, at := range places {
			src.assign(unsafe.Add(to, uintptr(n)*size), src.At(at.Row).p)
		}
	}
}
