package column

import "github.com/orrery/orrery/internal/world/mem"

// This file has the kernels in plain Go. They define the results, which the assembly must match bit for bit.

type float interface{ float32 | float64 }

// store writes a result, with every NaN made the one that has all bits set.
func store[F float](to *F, result F) {
	if result != result { //nolint:gocritic // only a NaN differs from itself
		ones := ^uint64(0)
		result = *mem.As[F](mem.PtrOf(&ones))
	}
	*to = result
}

func addScaledGo[F float](dst, src []F, scale F) {
	for i, s := range src[:len(dst)] {
		// The conversion rounds the product, which forbids the compiler to fuse it with the sum.
		store(&dst[i], dst[i]+F(s*scale)) //nolint:unconvert // see above
	}
}

func scaleGo[F float](dst []F, factor F) {
	for i, d := range dst {
		store(&dst[i], d*factor)
	}
}

// addTiledGo adds tile to dst again and again, end to end. The last time may be cut short.
func addTiledGo[F float](dst, tile []F) {
	for len(dst) > 0 {
		part := dst[:min(len(dst), len(tile))]
		for i, t := range tile[:len(part)] {
			store(&part[i], part[i]+t)
		}
		dst = dst[len(part):]
	}
}
