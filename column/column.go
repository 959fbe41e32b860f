package column

import (
	"fmt"

	"github.com/orrery/orrery/internal/world/mem"
)

// Scalar is the type of a factor, which is first rounded to the width of the column's floats. It includes int so that
// a constant such as -1 needs no conversion.
type Scalar interface{ ~float32 | ~float64 | int }

// AddScaled does dst[i] += src[i] × scale for each float of each element, as in position += velocity × time.
//
// dst and src may be the very same elements. It panics, and changes nothing, if they overlap in any other way, if their
// lengths differ, or if D and S do not have the same number of floats of the same width.
func AddScaled[D, S any, F Scalar](dst []D, src []S, scale F) {
	width := widths.peek((*D)(nil))
	if width == 0 || width != widths.peek((*S)(nil)) || mem.SizeOf[D]() != mem.SizeOf[S]() {
		width = sharedWidth((*D)(nil), (*S)(nil))
	}
	if len(dst) != len(src) {
		panic(fmt.Sprintf("column: dst has %d elements and src has %d; give slices of one length", len(dst), len(src)))
	}
	to, from := mem.SpanOf(dst), mem.SpanOf(src)
	if to.Straddles(from) {
		panic("column: dst and src overlap in part; copy one of them first")
	}
	if width == single {
		addScaled32(mem.View[float32](to), mem.View[float32](from), float32(scale))
	} else {
		addScaled64(mem.View[float64](to), mem.View[float64](from), float64(scale))
	}
}

// Scale does dst[i] ×= factor for each float of each element, as drag does to velocities.
func Scale[D any, F Scalar](dst []D, factor F) {
	to := mem.SpanOf(dst)
	if widths.of((*D)(nil)) == single {
		scale32(mem.View[float32](to), float32(factor))
	} else {
		scale64(mem.View[float64](to), float64(factor))
	}
}

// Add does dst[i] += value, float by float, as gravity does to velocities.
func Add[D any](dst []D, value D) {
	width := widths.of((*D)(nil))
	// Eight elements of any size fill a whole number of 32-byte vectors.
	tile := [8]D{value, value, value, value, value, value, value, value}
	to, from := mem.SpanOf(dst), mem.SpanOf(tile[:])
	if width == single {
		addTiled32(mem.View[float32](to), mem.View[float32](from))
	} else {
		addTiled64(mem.View[float64](to), mem.View[float64](from))
	}
}
