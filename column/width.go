package column

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/orrery/orrery/internal/world/mem"
)

// width says which floats a type is made of. It is zero for a type that has none.
type width uintptr

const (
	single width = 1
	double width = 2

	// widthMask covers the low bits of a type word, which are zero because it is an aligned address.
	widthMask = 3
)

func (w width) bytes() uintptr { return 4 * uintptr(w) }

func (w width) String() string { return fmt.Sprint("float", 8*w.bytes()) }

const slotBits = 10

// The widths of the types that have passed examination, by the type word of a pointer to each. A type argument lives
// as long as the program, so an entry never changes once it is made.
var (
	// slots is indexed by a hash of the word, and holds the word plus the width. The first type to come keeps a slot.
	slots [1 << slotBits]atomic.Uintptr
	// overflow has the types whose slot was taken.
	overflow sync.Map
)

func slotOf(word mem.TypeWord) *atomic.Uintptr {
	return &slots[uint64(word)*0x9e3779b97f4a7c15>>(64-slotBits)]
}

// widthOf takes a nil pointer to an element. It panics unless the element is made only of floats of one width.
func widthOf(pointer any) width {
	word := mem.TypeWordOf(pointer)
	entry := slotOf(word).Load()
	if entry&^widthMask == uintptr(word) {
		return width(entry & widthMask)
	}
	return widthOfUnslotted(pointer)
}

func widthOfUnslotted(pointer any) width {
	word := mem.TypeWordOf(pointer)
	if known, ok := overflow.Load(word); ok {
		return known.(width)
	}
	w := examine(reflect.TypeOf(pointer).Elem())
	slotted := slotOf(word).CompareAndSwap(0, uintptr(word)|uintptr(w))
	if !slotted {
		overflow.Store(word, w)
	}
	return w
}

// examine is widthOf without the cache.
func examine(t reflect.Type) width {
	c := census{element: t}
	floats := c.count(t, "")
	if floats == 0 {
		panic(fmt.Sprintf("column: %v has no floats; give a column of float32s or float64s, or of structs of them", t))
	}
	if floats*c.width.bytes() != t.Size() {
		panic(fmt.Sprintf("column: %v has padding; remove its fields of size zero, or put them first", t))
	}
	return c.width
}

// census walks the fields of an element.
type census struct {
	element reflect.Type
	// width and first are the width and the path of the first float that was met.
	width width
	first string
}

// count returns the number of floats in t, which lies at a path such as ".Min.X" within the element.
func (c *census) count(t reflect.Type, path string) (floats uintptr) {
	switch t.Kind() {
	case reflect.Float32:
		c.meet(single, path)
		return 1
	case reflect.Float64:
		c.meet(double, path)
		return 1
	case reflect.Array:
		if t.Len() == 0 {
			return 0
		}
		return uintptr(t.Len()) * c.count(t.Elem(), path+"[0]")
	case reflect.Struct:
		for field := range t.Fields() {
			floats += c.count(field.Type, path+"."+field.Name)
		}
		return floats
	}
	panic(fmt.Sprintf("column: %v%s is of kind %v; an element must be made only of float32s or only of float64s", c.element, path, t.Kind()))
}

func (c *census) meet(w width, path string) {
	if c.width == 0 {
		c.width, c.first = w, path
	}
	if w != c.width {
		panic(fmt.Sprintf("column: %v has a %v at %s and a %v at %s; give its floats one width", c.element, c.width, c.first, w, path))
	}
}

// mismatch explains why two element types, each of them valid, cannot be used together.
func mismatch(dst, src reflect.Type) string {
	describe := func(t reflect.Type) string {
		w := examine(t)
		return fmt.Sprintf("%v is %d × %v", t, t.Size()/w.bytes(), w)
	}
	return fmt.Sprintf("column: %s but %s; dst and src must have the same floats", describe(dst), describe(src))
}
