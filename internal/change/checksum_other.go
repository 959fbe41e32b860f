//go:build !amd64 || purego

package change

func sumBlocks(sum uint32, data []byte) (_ uint32, rest []byte) { return sum, data }
