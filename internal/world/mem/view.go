package mem

import "unsafe"

// Span is the memory of a slice's elements, which must hold no pointers.
type Span struct {
	p    unsafe.Pointer
	size uintptr
}

// SpanOf erases the type of a slice.
func SpanOf[T any](s []T) Span {
	return Span{unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s)) * unsafe.Sizeof(*(*T)(nil))}
}

// View returns the memory as a slice of T, whose size must divide it and whose alignment it must have.
func View[T any](s Span) []T { return unsafe.Slice((*T)(s.p), s.size/unsafe.Sizeof(*(*T)(nil))) }

// Straddles reports whether two spans share some memory but do not start at the same address.
func (s Span) Straddles(other Span) bool {
	a, b := uintptr(s.p), uintptr(other.p)
	return a != b && a < b+other.size && b < a+s.size
}

// SizeOf returns the size of a T in bytes. The compiler knows the answer, even in generic code.
func SizeOf[T any]() uintptr { return unsafe.Sizeof(*(*T)(nil)) }
