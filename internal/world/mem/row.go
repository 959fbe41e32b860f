package mem

import (
	"unsafe"

	"github.com/orrery/orrery/internal/world/inline"
)

// The row operations do 16-byte values, the commonest, themselves, and so have
// no call to spill registers around. They view a value as bytes only if its column's
// raw is not 0, which means that it holds no pointer.

// RemoveRow fills a row of every column from the last row, which falls out of
// use.
func RemoveRow(columns []*Column, row, last uint32) {
	inline.Inner(func() {
		for _, c := range columns {
			if c.raw == 16 {
				*At[[16]byte](c, row) = *At[[16]byte](c, last)
			} else {
				c.remove(row, last)
			}
		}
	})
}

func (c *Column) remove(row, last uint32) {
	c.assign(c.At(row).p, c.At(last).p)
	if c.raw == 0 {
		c.Type.clear(c.At(last).p)
	}
}

// CopyRow copies a row of each column of src to the column at the same place
// in dst, unless that is nil.
func CopyRow(dst []*Column, dstRow uint32, src []*Column, srcRow uint32) {
	inline.Inner(func() {
		for i, d := range dst[:len(src)] {
			switch c := src[i]; {
			case d == nil:
			case c.raw == 16:
				*At[[16]byte](d, dstRow) = *At[[16]byte](c, srcRow)
			default:
				c.assign(d.At(dstRow).p, c.At(srcRow).p)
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
	case c.raw == 8:
		for n, row := range rows {
			*(*[8]byte)(unsafe.Add(base, 8*uintptr(row))) = *(*[8]byte)(unsafe.Add(base, 8*uintptr(last-uint32(n))))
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

// Array returns the column's rows, valid until it grows.
func (c *Column) Array() Array { return Array{c.At(0), c.size} }

// Place is a row in one of several groups of columns.
type Place struct{ Group, Row uint32 }

// Gather fills the array at dst with the rows of src that some places name.
func Gather(dst Ptr, src *Column, places []Place) {
	to, from := dst.p, src.base
	switch src.raw {
	case 16:
		for n, at := range places {
			*(*[16]byte)(unsafe.Add(to, 16*n)) = *(*[16]byte)(unsafe.Add(from, 16*uintptr(at.Row)))
		}
	case 8:
		for n, at := range places {
			*(*[8]byte)(unsafe.Add(to, 8*n)) = *(*[8]byte)(unsafe.Add(from, 8*uintptr(at.Row)))
		}
	case 4:
		for n, at := range places {
			*(*[4]byte)(unsafe.Add(to, 4*n)) = *(*[4]byte)(unsafe.Add(from, 4*uintptr(at.Row)))
		}
	default:
		for len(places) > 0 {
			first, n := places[0].Row, 1
			for n < len(places) && places[n].Row == first+uint32(n) {
				n++
			}
			src.copyRows(to, first, n)
			places = places[n:]
			if len(places) > 0 { // a pointer past the end would belong to another allocation
				to = unsafe.Add(to, uintptr(n)*src.size)
			}
		}
	}
}

// copyRows copies n rows, from first on, to the array at dst.
func (c *Column) copyRows(dst unsafe.Pointer, first uint32, n int) {
	if size := uintptr(n) * c.raw; size > 0 {
		copy(bytesAt(dst, size), bytesAt(c.At(first).p, size))
	} else {
		c.Type.copyAll(dst, c.At(first).p, n)
	}
}
