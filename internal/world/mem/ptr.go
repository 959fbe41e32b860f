package mem

import (
	"reflect"
	"unsafe"
)

// Ptr is the address of a value of some Type. It is a real pointer, so it keeps the value
// alive, and it lets other packages pass values of any type about with no allocation.
type Ptr struct{ p unsafe.Pointer }

// IsNil reports whether p points nowhere.
func (p Ptr) IsNil() bool { return p.p == nil }

// Add returns the address of a field of the value. The offset must stay within its allocation.
func (p Ptr) Add(offset uintptr) Ptr { return Ptr{unsafe.Add(p.p, offset)} }

// PtrOf erases the type of a pointer.
func PtrOf[T any](v *T) Ptr { return Ptr{unsafe.Pointer(v)} }

// As restores the type of a pointer.
func As[T any](p Ptr) *T { return (*T)(p.p) }

// Comparison erases the type of a comparison. A Ptr is passed just as any pointer is, so the function is
// used as it is, which spares a sort one call in three.
func Comparison[T any](compare func(a, b *T) int) func(a, b Ptr) int {
	return *(*func(a, b Ptr) int)(unsafe.Pointer(&compare))
}

// Slice returns the n values that start at p.
func Slice[T any](p Ptr, n int) []T { return unsafe.Slice((*T)(p.p), n) }

// SliceFrom returns n values of the array at p, starting at value i.
func SliceFrom[T any](p Ptr, i, n int) []T {
	return unsafe.Slice((*T)(unsafe.Add(p.p, uintptr(i)*unsafe.Sizeof(*(*T)(nil)))), n)
}

// IsTag reports whether T takes no space. The compiler knows the answer, even in generic code.
func IsTag[T any]() bool { return unsafe.Sizeof(*(*T)(nil)) == 0 }

// Element is &s[i] for an index that an invariant keeps in range, where the check would cost too much.
func Element[T any](s []T, i uint32) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(i)*unsafe.Sizeof(*(*T)(nil))))
}

// Index returns a typed pointer to value i of the array at p, or nil if p is.
func Index[T any](p Ptr, i int) *T {
	if p.p == nil {
		return nil
	}
	return (*T)(unsafe.Add(p.p, uintptr(i)*unsafe.Sizeof(*(*T)(nil))))
}

// Extend returns s, with zeros added if it has fewer than n elements.
func Extend[S ~[]T, T any](s S, n int) S {
	if n > len(s) {
		return append(s, make(S, n-len(s))...)
	}
	return s
}

// Target returns the address that a pointer, slice or map refers to.
func Target(v reflect.Value) Ptr { return Ptr{v.UnsafePointer()} }

// ValueAt returns the addressable value of a Go type at p.
func ValueAt(t reflect.Type, p Ptr) reflect.Value { return reflect.NewAt(t, p.p).Elem() }

// Writable returns an addressable value that reflection may read and set, even
// if v was reached through an unexported field. Copies and files include those fields.
func Writable(v reflect.Value) reflect.Value {
	if v.CanSet() {
		return v
	}
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}

// Addressable returns a copy of v that reflection may set.
func Addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
