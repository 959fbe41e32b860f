package mem

import (
	"unsafe"

	"github.com/orrery/orrery/internal/world/inline"
)

// Arrays has the addresses of some arrays.
type Arrays [8]Ptr

// Sizes has the size of a value in each of some Arrays.
type Sizes [len(Arrays{})]uintptr

// RowAt returns a struct whose fields are all pointers, each to value i of one of the arrays.
func RowAt[R any](arrays *Arrays, sizes *Sizes, i int) (row R) {
	inline.Inner(func() {
		// The compiler knows how many pointers there are, and drops the tests. It would not unroll a loop.
		count, at := PointerCount[R](), uintptr(i)
		if count > 0 {
			Pointer(&row, 0).p = unsafe.Add(arrays[0].p, at*sizes[0])
		}
		if count > 1 {
			Pointer(&row, 1).p = unsafe.Add(arrays[1].p, at*sizes[1])
		}
		if count > 2 {
			Pointer(&row, 2).p = unsafe.Add(arrays[2].p, at*sizes[2])
		}
		for n := 3; n < count; n++ {
			Pointer(&row, n).p = unsafe.Add(arrays[n].p, at*sizes[n])
		}
	})
	return row
}

// PointerCount returns how many fields there are in a struct whose fields are all pointers.
func PointerCount[T any]() int { return int(unsafe.Sizeof(*(*T)(nil)) / unsafe.Sizeof(Ptr{})) }

// Pointer returns the address of field i of such a struct.
func Pointer[T any](v *T, i int) *Ptr {
	return (*Ptr)(unsafe.Add(unsafe.Pointer(v), uintptr(i)*unsafe.Sizeof(Ptr{})))
}
