//go:build !amd64 || purego

package column

func addScaled32(dst, src []float32, scale float32) { addScaledGo(dst, src, scale) }

func addScaled64(dst, src []float64, scale float64) { addScaledGo(dst, src, scale) }

func scale32(dst []float32, factor float32) { scaleGo(dst, factor) }

func scale64(dst []float64, factor float64) { scaleGo(dst, factor) }

func addTiled32(dst, tile []float32) { addTiledGo(dst, tile) }

func addTiled64(dst, tile []float64) { addTiledGo(dst, tile) }
