package change

import (
	"encoding/binary"
	"math/bits"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
)

// A patch by fields is a mask with a bit for each scalar of a value, and the new bytes of those that are set.

// maxFields is how many bits a mask has.
const maxFields = 64

// fieldEndsOf returns where each scalar of a value ends, or nil if the values vary in size or have too many.
func fieldEndsOf(s *codec.Schema) []int {
	if size, fixed := s.FixedSize(); !fixed || size == 0 {
		return nil
	}
	ends := appendFieldEnds([]int{0}, s)[1:]
	if len(ends) > maxFields {
		return nil
	}
	return ends
}

// appendFieldEnds goes on from the last of ends, and stops once there are too many.
func appendFieldEnds(ends []int, s *codec.Schema) []int {
	switch {
	case s.Kind == codec.Struct && len(s.Fields) > 0:
		for n := 0; n < len(s.Fields) && len(ends) <= maxFields+1; n++ {
			ends = appendFieldEnds(ends, s.Fields[n].Schema)
		}
	case s.Kind == codec.Array && s.Len > 0:
		for n := 0; n < s.Len && len(ends) <= maxFields+1; n++ {
			ends = appendFieldEnds(ends, s.Elem)
		}
	default:
		ends = append(ends, ends[len(ends)-1]+max(s.Least(), 1))
	}
	return ends
}

// addFields appends the patch from one value to another.
func (p *Patches) addFields(t *Type, before, after []byte) {
	var mask uint64
	data, start := p.Data, 0
	for n, end := range t.fieldEnds {
		if end-start == 8 { // the usual size, which needs no call
			if word := binary.LittleEndian.Uint64(after[start:]); word != binary.LittleEndian.Uint64(before[start:]) {
				mask |= 1 << n
				data = binary.LittleEndian.AppendUint64(data, word)
			}
		} else if string(before[start:end]) != string(after[start:end]) {
			mask |= 1 << n
			data = append(data, after[start:end]...)
		}
		start = end
	}
	p.Edits, p.Data = wire.AppendUvarint(p.Edits, mask), data
}

// applyFields reads one patch, and writes it to a value unless that is nil.
func (t *Type) applyFields(value []byte, edits, data *wire.Reader) {
	mask := edits.Uvarint()
	if bits.Len64(mask) > len(t.fieldEnds) {
		edits.Damaged("a patch sets field %d of %d", bits.Len64(mask), len(t.fieldEnds))
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		n, start := bits.TrailingZeros64(mask), 0
		if n > 0 {
			start = t.fieldEnds[n-1]
		}
		field := data.Take(t.fieldEnds[n] - start)
		if value != nil {
			copy(value[start:], field)
		}
	}
}
