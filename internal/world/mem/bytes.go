package mem

import (
	"bytes"
	"unsafe"
)

// A plain value may be read and written as bytes: it has no pointer for the collector to miss.
// One of 16 bytes, the commonest size, is moved as an array, which needs no call.

func bytesAt(p unsafe.Pointer, n uintptr) []byte { return unsafe.Slice((*byte)(p), n) }

// AppendBytes appends the size bytes of a plain value.
func AppendBytes(dst []byte, p Ptr, size int) []byte {
	if n := len(dst); size == 16 && cap(dst)-n >= 16 {
		dst = dst[:n+16]
		*(*[16]byte)(dst[n:]) = *(*[16]byte)(p.p)
		return dst
	}
	return append(dst, bytesAt(p.p, uintptr(size))...)
}

// LoadBytes fills a plain value with all of src.
func LoadBytes(p Ptr, src []byte) {
	if len(src) == 16 {
		*(*[16]byte)(p.p) = [16]byte(src)
	} else {
		copy(bytesAt(p.p, uintptr(len(src))), src)
	}
}

// copyChunks copies 16 bytes or more, which hold no pointers, between two values that are the same or
// do not overlap. It makes no call, so its caller keeps its registers.
func copyChunks(dst, src unsafe.Pointer, size uintptr) {
	for size > 16 {
		size -= 16
		*(*[16]byte)(unsafe.Add(dst, size)) = *(*[16]byte)(unsafe.Add(src, size))
	}
	*(*[16]byte)(dst) = *(*[16]byte)(src)
}

// SameBytes reports whether two slices of integers are equal, faster than a loop does.
func SameBytes[T ~uint64](a, b []T) bool {
	return bytes.Equal(bytesAt(unsafe.Pointer(unsafe.SliceData(a)), 8*uintptr(len(a))), bytesAt(unsafe.Pointer(unsafe.SliceData(b)), 8*uintptr(len(b))))
}
