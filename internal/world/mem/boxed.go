package mem

import "unsafe"

// This file reads interface values without reflection. One is two words: its type, and then the address of its
// value, or the value itself if that is a single pointer. Package reflect relies on the same layout.

type boxed struct{ typ, data unsafe.Pointer }

// TypeWord stands for a Go type for as long as something else keeps that type alive. It is 0 for nil.
type TypeWord uintptr

// TypeWordOf returns the TypeWord of the dynamic type of v.
func TypeWordOf(v any) TypeWord { return TypeWord((*boxed)(unsafe.Pointer(&v)).typ) }

// Elements returns the address and the number of the elements of a slice.
func Elements(slice any) (Ptr, int) {
	header := *(*[]byte)((*boxed)(unsafe.Pointer(&slice)).data)
	return Ptr{unsafe.Pointer(unsafe.SliceData(header))}, len(header)
}

// StoreRow assigns each value, which must have the very type of its column, to a row.
func StoreRow(columns []*Column, row uint32, values []any) {
	for i, c := range columns[:len(values)] {
		// A plain value is never a pointer, so data is its address.
		switch data := (*boxed)(unsafe.Pointer(&values[i])).data; {
		case c.raw == 16:
			*At[[16]byte](c, row) = *(*[16]byte)(data)
		case c.raw != 0:
			c.assign(c.At(row).p, data)
		case c.size != 0:
			c.Type.Store(c.At(row), values[i])
		}
	}
}
