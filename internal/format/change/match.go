package change

import (
	"encoding/binary"
	"math/bits"
)

// This file finds the stretches that a value shares with the bytes before it.

const (
	// minStretch is how long a stretch must be to count as having moved. Elements of one slice are much
	// alike, so a shorter match is mostly chance.
	minStretch = 32
	// wordSize is how many bytes are compared at a time. It is also the least that is worth a splice.
	wordSize = 8
)

// matcher makes patches by splices, in time that is linear in the values. The zero value is ready.
type matcher struct {
	// blocks has, by a hash of their bytes, one more than the number of some blocks of minStretch bytes in
	// the old value. It is filled only if a patch needs it.
	blocks []uint32
}

// addSplices appends the patch from one value to another.
func (m *matcher) addSplices(p *Patches, before, after []byte) {
	s := splicer{Patches: p, after: after, spare: len(before)}
	m.blocks = m.blocks[:0]
	endShift := len(before) - len(after)
	for at := 0; at+minStretch <= len(after); {
		// Mostly the bytes go on as they did, or all that is left has moved by one insertion or removal.
		shift, n := s.shift, matchAt(before, after, at, s.shift)
		if shift != endShift {
			if other := matchAt(before, after, at, endShift); other > n {
				shift, n = endShift, other
			}
		}
		if n < minStretch && at-s.done >= 2*minStretch {
			shift = m.find(before, after[at:]) - at
			n = matchAt(before, after, at, shift)
		}
		if n < minStretch {
			at += 1 + (at-s.done)>>8<<1 // odd steps that grow, to get through a value that is all new
			continue
		}
		s.keepAround(before, at, shift, n)
		at += n
	}
	s.keepAround(before, len(after), endShift, 0)
	s.end()
}

// keepAround adds a stretch with as much before it as matches too. In the bytes that this leaves, it keeps those
// which have stayed in place, such as the other fields of an element.
func (s *splicer) keepAround(before []byte, at, shift, n int) {
	for at > s.done && at+shift > 0 && s.after[at-1] == before[at-1+shift] {
		at, n = at-1, n+1
	}
	for next := s.done; next+wordSize <= at; next += wordSize {
		if same := matchAt(before, s.after[:at], next, s.shift); same >= wordSize {
			s.keep(next, s.shift, same)
			next += same - wordSize
		}
	}
	if n >= wordSize/2 {
		s.keep(at, shift, n)
	}
}

// matchAt returns how many bytes from an offset in after are the same as those later by shift in before.
func matchAt(before, after []byte, at, shift int) (n int) {
	if at+shift < 0 || at+shift >= len(before) {
		return 0
	}
	a, b := before[at+shift:], after[at:]
	most := min(len(a), len(b))
	for ; n+wordSize <= most; n += wordSize {
		if differ := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

// find returns where before may have the first minStretch of some bytes, or a negative number.
func (m *matcher) find(before, wanted []byte) int {
	if len(m.blocks) == 0 {
		count := len(before) / minStretch
		m.blocks = append(m.blocks, make([]uint32, 2<<bits.Len(uint(count)))...)
		for n := range count {
			*m.bucket(before[n*minStretch:]) = uint32(n + 1)
		}
	}
	return (int(*m.bucket(wanted)) - 1) * minStretch
}

func (m *matcher) bucket(block []byte) *uint32 {
	var hash uint64
	for at := 0; at < minStretch; at += wordSize {
		high, low := bits.Mul64(hash^binary.LittleEndian.Uint64(block[at:]), 0x9e3779b97f4a7c15)
		hash = high ^ low
	}
	return &m.blocks[hash&uint64(len(m.blocks)-1)]
}
