// Package column does arithmetic on whole columns of components, with the vector instructions that the Go compiler
// does not use. A column is any slice, such as those of a query's Chunks:
//
//	for _, chunk := range moving.Chunks() {
//		positions, velocities := chunk.Get()
//		column.AddScaled(positions, velocities, dt)
//	}
//
// # Types
//
// An element may be a float32 or a float64, or any struct or array that is made only of one of the two, nested to any
// depth. A kernel treats it as its floats in the order of their declaration, whatever their names. Any other type
// is a mistake in setting up, and panics with the field that is at fault, even if the column is empty.
//
// A type is examined on its first use. After that a call costs a few nanoseconds beyond its arithmetic, and
// allocates nothing. Goroutines may run kernels at once, if none writes memory that another uses.
//
// # Results
//
// The kernels use AVX2 where the processor has it, and plain Go elsewhere or under the build tag purego. Every platform
// gives the same bits:
//
//   - Each product and each sum is rounded to the column's width. They are never fused, as the compiler may do to a loop
//     of your own.
//   - Infinities, signed zeros and denormals follow IEEE 754.
//   - A result that is not a number is always the NaN that has every bit set, since processors disagree on its sign and payload.
package column
