//go:build !purego

package column

import "golang.org/x/sys/cpu"

func addScaled32(dst, src []float32, scale float32) {
	if cpu.X86.HasAVX2 {
		addScaled32AVX2(dst, src, scale)
	} else {
		addScaledGo(dst, src, scale)
	}
}

func addScaled64(dst, src []float64, scale float64) {
	if cpu.X86.HasAVX2 {
		addScaled64AVX2(dst, src, scale)
	} else {
		addScaledGo(dst, src, scale)
	}
}

func scale32(dst []float32, factor float32) {
	if cpu.X86.HasAVX2 {
		scale32AVX2(dst, factor)
	} else {
		scaleGo(dst, factor)
	}
}

func scale64(dst []float64, factor float64) {
	if cpu.X86.HasAVX2 {
		scale64AVX2(dst, factor)
	} else {
		scaleGo(dst, factor)
	}
}

func addTiled32(dst, tile []float32) {
	if cpu.X86.HasAVX2 {
		addTiled32AVX2(dst, tile)
	} else {
		addTiledGo(dst, tile)
	}
}

func addTiled64(dst, tile []float64) {
	if cpu.X86.HasAVX2 {
		addTiled64AVX2(dst, tile)
	} else {
		addTiledGo(dst, tile)
	}
}

// Each of these does what its namesake in portable.go does. A tile must be a multiple of 32 bytes.

//go:noescape
func addScaled32AVX2(dst, src []float32, scale float32)

//go:noescape
func addScaled64AVX2(dst, src []float64, scale float64)

//go:noescape
func scale32AVX2(dst []float32, factor float32)

//go:noescape
func scale64AVX2(dst []float64, factor float64)

//go:noescape
func addTiled32AVX2(dst, tile []float32)

//go:noescape
func addTiled64AVX2(dst, tile []float64)
