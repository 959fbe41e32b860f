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
		pointers, at := Pointers(&row), uintptr(i)
		if len(pointers) > 0 {
			pointers[0].p = unsafe.Add(arrays[0].p, at*sizes[0])
		}
		if len(pointers) > 1 {
			pointers[1].p = unsafe.Add(arrays[1].p, at*sizes[1])
		}
		if len(pointers) > 2 {
			pointers[2].p = unsafe.Add(arrays[2].p, at*sizes[2])
		}
		for n := 3; n < len(pointers); n++ {
			pointers[n].p = unsafe.Add(arrays[n].p, at*sizes[n])
		}
	})
	return row
}

// FirstRow is RowAt for value 0. It also works where an array is nil.
func FirstRow[R any](arrays *Arrays) R { return *(*R)(unsafe.Pointer(arrays)) }
