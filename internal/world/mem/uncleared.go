package mem

import (
	"strings"
	"unsafe"
)

// Uncleared returns an empty slice with room for n bytes. Unlike make it does not clear them, so its cost does not grow
// with n. They may hold anything that the process has freed, so the caller may only append.
func Uncleared(n int) []byte {
	// A builder is the one way that the standard library offers to get such memory.
	var b strings.Builder
	b.Grow(max(n, 1))
	b.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(b.String()), b.Cap())[:0:n]
}
