//go:build !amd64 || purego

package column

// Inlined into another package, a call of a generic kernel can lose its escape analysis, and Add would then allocate its tile.

//go:noinline
func addScaled32(dst, src []float32, scale float32) { addScaledGo(dst, src, scale) }

//go:noinline
func addScaled64(dst, src []float64, scale float64) { addScaledGo(dst, src, scale) }

//go:noinline
func scale32(dst []float32, factor float32) { scaleGo(dst, factor) }

//go:noinline
func scale64(dst []float64, factor float64) { scaleGo(dst, factor) }

//go:noinline
func addTiled32(dst, tile []float32) { addTiledGo(dst, tile) }

//go:noinline
func addTiled64(dst, tile []float64) { addTiledGo(dst, tile) }
