package mem

import (
	"bytes"
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/internal/world/inline"
)

// Column is an array of values of one type. Its owner keeps track of how many
// rows are in use; if the type has pointers, the rest must be zero.
type Column struct {
	// base points at an array that reflect has made with the real type. Rows are found by
	// arithmetic, since a reflect.Value would cost a call and its checks for each.
	base unsafe.Pointer
	size uintptr
	// raw is size for plain types and 0 for the rest, so that one switch picks
	// the way to copy.
	raw  uintptr
	cap  int
	Type *Type
	// spare is nil, or one zero value through which SwapRows passes others.
	spare Ptr
}

// NewColumn returns a column with the given capacity. A column of a zero-size
// type has room for any number of rows.
func NewColumn(t *Type, capacity int) *Column {
	c := &Column{size: t.Size, Type: t}
	if t.Plain {
		c.raw = t.Size
	}
	c.Resize(max(capacity, 1))
	return c
}

// Cap returns how many rows fit.
func (c *Column) Cap() int { return c.cap }

// Resize moves the column to a new array, which is no smaller.
func (c *Column) Resize(capacity int) {
	array := reflect.MakeSlice(reflect.SliceOf(c.Type.Go), capacity, capacity)
	if c.cap > 0 {
		reflect.Copy(array, reflect.SliceAt(c.Type.Go, c.base, c.cap))
	}
	c.base, c.cap = array.UnsafePointer(), capacity
}

// Reserve makes room for n rows, at least doubling the capacity if it grows.
func (c *Column) Reserve(n int) {
	if n > c.cap {
		c.Resize(max(n, 2*c.cap))
	}
}

// At returns the address of a row, valid until the column grows.
func (c *Column) At(row uint32) Ptr { return Ptr{unsafe.Add(c.base, uintptr(row)*c.size)} }

// At returns a typed pointer to a row. It takes the size from T, which makes that a constant.
func At[T any](c *Column, row uint32) *T {
	return (*T)(unsafe.Add(c.base, uintptr(row)*unsafe.Sizeof(*(*T)(nil))))
}

// Zero clears n rows, starting at the given one.
func (c *Column) Zero(row uint32, n int) {
	switch {
	case n == 0:
	case c.Type.Plain:
		clear(bytesAt(c.At(row).p, uintptr(n)*c.size))
	default:
		c.Type.clearAll(c.At(row).p, n)
	}
}

// Forget lets the collector free what n rows point to.
func (c *Column) Forget(row uint32, n int) {
	if !c.Type.Plain {
		c.Zero(row, n)
	}
}

// Load fills n rows, starting at the given one, from the values at src.
func (c *Column) Load(row uint32, src Ptr, n int) {
	if c.Type.Plain {
		size := uintptr(n) * c.size
		copy(bytesAt(c.At(row).p, size), bytesAt(src.p, size))
		return
	}
	c.Type.copyAll(c.At(row).p, src.p, n)
}

// Put fills one row from the value at src.
func (c *Column) Put(row uint32, src Ptr) {
	inline.Innermost(func() {
		if c.raw == 16 {
			*At[[16]byte](c, row) = *(*[16]byte)(src.p)
		} else if c.size != 0 {
			c.assign(c.At(row).p, src.p)
		}
	})
}

// Fill gives n rows, starting at the given one, the value at src.
func (c *Column) Fill(row uint32, n int, src Ptr) {
	if n == 0 || c.size == 0 {
		return
	}
	c.Put(row, src)
	// The filled part doubles until it is a page long, and then stays in the cache.
	for done, most := 1, max(1, 4096/int(c.size)); done < n; {
		step := min(done, most, n-done)
		c.Load(row+uint32(done), c.At(row), step)
		done += step
	}
}

// Swap trades arrays with another column of the same type.
func (c *Column) Swap(other *Column) {
	c.base, other.base = other.base, c.base
	c.cap, other.cap = other.cap, c.cap
}

// Array is some values that lie next to each other. It does not refer to their Type, which its world may yet change.
type Array struct {
	first Ptr
	size  uintptr
}

// At returns the address of a value.
func (a Array) At(i uint32) Ptr { return a.first.Add(uintptr(i) * a.size) }

// Clone returns a copy of the first n rows.
func (c *Column) Clone(n int) Array {
	if size := uintptr(n) * c.raw; size > 0 { // these bytes are not zeroed first, as a new column is
		return Array{PtrOf(&bytes.Clone(bytesAt(c.base, size))[0]), c.size}
	}
	own := NewColumn(c.Type, n)
	own.Load(0, c.At(0), n)
	return Array{own.At(0), c.size}
}

// assign copies one value. The usual sizes of plain types compile to a few
// moves, far cheaper than a call to memmove.
func (c *Column) assign(dst, src unsafe.Pointer) {
	switch c.raw {
	case 0:
		c.Type.copy(dst, src)
	case 4:
		*(*[4]byte)(dst) = *(*[4]byte)(src)
	case 8:
		*(*[8]byte)(dst) = *(*[8]byte)(src)
	case 16:
		*(*[16]byte)(dst) = *(*[16]byte)(src)
	default:
		copy(bytesAt(dst, c.raw), bytesAt(src, c.raw))
	}
}

// small reports whether a column's values are plain, and quicker to copy without a call.
func (c *Column) small() bool { return c.raw >= 16 && c.raw <= 128 || c.raw == 8 || c.raw == 4 }
