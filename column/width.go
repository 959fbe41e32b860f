package column

import (
	"fmt"
	"reflect"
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

const (
	slotBits  = 12
	slotCount = 1 << slotBits
)

// widthCache is a hash table, with linear probing, of the types that have passed examination. An entry is the type
// word of a pointer to the type, plus the width. A type argument lives as long as the program, so an entry never changes.
type widthCache [slotCount]atomic.Uintptr

var widths widthCache

func homeSlot(word mem.TypeWord) uint64 { return uint64(word) * 0x9e3779b97f4a7c15 >> (64 - slotBits) }

// peek is [widthCache.of] for a type that is in its home slot, and gives zero for any other. It is small enough to be inlined.
func (c *widthCache) peek(pointer any) width {
	word := mem.TypeWordOf(pointer)
	entry := c[homeSlot(word)].Load()
	if entry&^widthMask != uintptr(word) {
		return 0
	}
	return width(entry & widthMask)
}

// of takes a nil pointer to an element. It panics unless the element is made only of floats of one width.
// Once the cache is full, a new type is examined on every call.
func (c *widthCache) of(pointer any) width {
	word := mem.TypeWordOf(pointer)
	for probe := range uint64(slotCount) {
		slot := &c[(homeSlot(word)+probe)%slotCount]
		if slot.Load() == 0 {
			// If another type takes the slot first, the search goes on.
			slot.CompareAndSwap(0, uintptr(word)|uintptr(examine(reflect.TypeOf(pointer).Elem())))
		}
		if entry := slot.Load(); entry&^widthMask == uintptr(word) {
			return width(entry & widthMask)
		}
	}
	return examine(reflect.TypeOf(pointer).Elem())
}

// examine is [widthCache.of] without the cache.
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

// sharedWidth is [widthCache.of] for two elements, which must also have the same number of the same floats.
func sharedWidth(dstPointer, srcPointer any) width {
	dst, dstWidth := reflect.TypeOf(dstPointer).Elem(), widths.of(dstPointer)
	src, srcWidth := reflect.TypeOf(srcPointer).Elem(), widths.of(srcPointer)
	if dstWidth != srcWidth || dst.Size() != src.Size() {
		panic(fmt.Sprintf("column: %v is %d × %v but %v is %d × %v; dst and src must have the same floats",
			dst, dst.Size()/dstWidth.bytes(), dstWidth, src, src.Size()/srcWidth.bytes(), srcWidth))
	}
	return dstWidth
}
