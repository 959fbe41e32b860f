package mem

import (
	"reflect"
	"unsafe"
)

// Type knows how to copy, clear and compare the values of one Go type.
type Type struct {
	Go   reflect.Type
	Size uintptr
	// Plain types hold no pointers, not even strings.
	Plain bool
	// Opaque types reach memory that can change while their own bytes do not,
	// so comparing two copies proves nothing.
	Opaque bool

	spans   []span    // the bytes that are neither padding nor strings
	strings []uintptr // the offsets of the strings

	specialized bool
	copy        func(dst, src unsafe.Pointer)
	clear       func(p unsafe.Pointer)
	copyAll     func(dst, src unsafe.Pointer, n int)
	clearAll    func(p unsafe.Pointer, n int)
	store       func(dst unsafe.Pointer, v any)
}

type span struct{ offset, size uintptr }

// TypeOf describes a Go type. Its operations use reflection until Specialize.
func TypeOf(goType reflect.Type) *Type {
	t := &Type{Go: goType, Size: goType.Size()}
	t.scan(goType, 0)
	t.Plain = !t.Opaque && len(t.strings) == 0
	t.copy = func(dst, src unsafe.Pointer) { t.Value(Ptr{dst}).Set(t.Value(Ptr{src})) }
	t.clear = func(p unsafe.Pointer) { t.Value(Ptr{p}).SetZero() }
	t.copyAll = func(dst, src unsafe.Pointer, n int) {
		for i := range uintptr(n) {
			t.Value(Ptr{dst}.Add(i * t.Size)).Set(t.Value(Ptr{src}.Add(i * t.Size)))
		}
	}
	t.clearAll = func(p unsafe.Pointer, n int) {
		for i := range uintptr(n) {
			t.Value(Ptr{p}.Add(i * t.Size)).SetZero()
		}
	}
	t.store = func(dst unsafe.Pointer, v any) { t.Value(Ptr{dst}).Set(reflect.ValueOf(v)) }
	return t
}

// Specialize replaces t's reflection with code compiled for T, which must be t.Go. The
// assignments are typed, so they have their write barriers.
func Specialize[T any](t *Type) {
	if t.specialized {
		return
	}
	t.specialized = true
	t.copy = func(dst, src unsafe.Pointer) { *(*T)(dst) = *(*T)(src) }
	t.clear = func(p unsafe.Pointer) { *(*T)(p) = *new(T) }
	t.copyAll = func(dst, src unsafe.Pointer, n int) { copy(Slice[T](Ptr{dst}, n), Slice[T](Ptr{src}, n)) }
	t.clearAll = func(p unsafe.Pointer, n int) { clear(Slice[T](Ptr{p}, n)) }
	t.store = func(dst unsafe.Pointer, v any) { *(*T)(dst) = v.(T) }
}

func (t *Type) scan(part reflect.Type, offset uintptr) {
	switch part.Kind() {
	case reflect.Struct:
		for i := range part.NumField() {
			t.scan(part.Field(i).Type, offset+part.Field(i).Offset)
		}
	case reflect.Array:
		for i := 0; i < part.Len() && !t.Opaque && part.Size() > 0; i++ {
			t.scan(part.Elem(), offset+uintptr(i)*part.Elem().Size())
		}
	case reflect.String:
		t.strings = append(t.strings, offset)
	case reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface:
		t.Opaque = true
	default:
		if n := len(t.spans) - 1; n >= 0 && t.spans[n].offset+t.spans[n].size == offset {
			t.spans[n].size += part.Size()
		} else {
			t.spans = append(t.spans, span{offset, part.Size()})
		}
	}
}

// Copied returns a Type that a later Specialize of t does not write, so that other
// goroutines may use it.
func (t *Type) Copied() *Type { return new(*t) }

// New allocates one zero value.
func (t *Type) New() Ptr { return Ptr{reflect.New(t.Go).UnsafePointer()} }

// Value returns the addressable value at p.
func (t *Type) Value(p Ptr) reflect.Value { return ValueAt(t.Go, p) }

// Store assigns v, which must be assignable to the type and not nil, to dst.
func (t *Type) Store(dst Ptr, v any) { t.store(dst.p, v) }

// Copy assigns the value at src to dst.
func (t *Type) Copy(dst, src Ptr) {
	if t.Plain {
		copy(bytesAt(dst.p, t.Size), bytesAt(src.p, t.Size))
	} else {
		t.copy(dst.p, src.p)
	}
}

// Clear makes the value at p zero.
func (t *Type) Clear(p Ptr) {
	if t.Plain {
		clear(bytesAt(p.p, t.Size))
	} else {
		t.clear(p.p)
	}
}
