package protocol

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// sequence is the encoded elements of a container, or the edges of a source.
type sequence struct {
	data  []byte
	count int
	// Either all elements have one size, or offsets has where each starts in data, and where the last ends.
	size    int
	offsets []int32
}

func (s *sequence) offset(n int) int {
	if s.size != 0 {
		return n * s.size
	}
	return int(s.offsets[n])
}

// run returns the bytes of some elements in a row.
func (s *sequence) run(first, count int) []byte { return s.data[s.offset(first):s.offset(first+count)] }

// match counts the leading elements that are alike in s from i up to endI, and in t from j up to endJ.
// An element's bytes say where it ends, so alike bytes are alike elements.
func (s *sequence) match(i, endI int, t *sequence, j, endJ int) int {
	alike := commonPrefix(s.run(i, endI-i), t.run(j, endJ-j))
	if s.size != 0 {
		return alike / s.size
	}
	ends := s.offsets[i+1 : min(endI, i+alike)+1]
	count, _ := slices.BinarySearch(ends, s.offsets[i]+int32(alike)+1)
	return count
}

// matchBack is match for the trailing elements.
func (s *sequence) matchBack(i, endI int, t *sequence, j, endJ int) int {
	most, count := min(endI-i, endJ-j), 0
	// The stride doubles while elements are alike, and halves when they are not.
	for stride := 1; stride > 0 && count < most; {
		stride = min(stride, most-count)
		if s.size == 0 {
			stride = 1 // alike bytes that end alike need not start an element alike
		}
		if bytes.Equal(s.run(endI-count-stride, stride), t.run(endJ-count-stride, stride)) {
			count += stride
			stride *= 2
		} else {
			stride /= 2
		}
	}
	return count
}

// find returns the position of an element among those from i up to end, or end.
func (s *sequence) find(element []byte, i, end int) int {
	for i < end && !bytes.Equal(s.run(i, 1), element) {
		i++
	}
	return i
}

func commonPrefix(a, b []byte) int {
	size, n := min(len(a), len(b)), 0
	for ; n+8 <= size; n += 8 {
		if unlike := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); unlike != 0 {
			return n + bits.TrailingZeros64(unlike)/8
		}
	}
	for n < size && a[n] == b[n] {
		n++
	}
	return n
}
