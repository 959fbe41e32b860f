//go:build !purego

package change

import "golang.org/x/sys/cpu"

// The assembly takes whole blocks, and only pays from a few of them on.
const blockSize, minBlocks = 256, 4

// sumBlocks continues a CRC-32C over as much of data as it is faster for than hash/crc32.
func sumBlocks(sum uint32, data []byte) (_ uint32, rest []byte) {
	blocks := len(data) / blockSize
	if blocks < minBlocks || !cpu.X86.HasAVX512VPCLMULQDQ || !cpu.X86.HasSSE42 {
		return sum, data
	}
	return ^foldAVX512(^sum, &data[0], blocks), data[blocks*blockSize:]
}

//go:noescape
func foldAVX512(state uint32, data *byte, blocks int) uint32
