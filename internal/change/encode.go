package change

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/orrery/orrery/internal/entity"
	"github.com/orrery/orrery/internal/wire"
)

// The second number of a slot is its generation above these bits.
const (
	stateBits = 0b011
	hasFloor  = 0b100
	slotShift = 3
)

// storedStates has each state at its stored number.
func storedStates() [4]entity.State {
	return [...]entity.State{entity.Free, entity.Alive, entity.Reserved, entity.Retired}
}

// Pieces is some bytes, cut up so that large runs of them need not be copied.
type Pieces [][]byte

// Len returns the number of bytes.
func (p Pieces) Len() (n int) {
	for _, piece := range p {
		n += len(piece)
	}
	return n
}

func (p Pieces) joined() []byte {
	if len(p) == 1 {
		return p[0]
	}
	return bytes.Join(p, nil)
}

// minPiece is the size from which a column's values are a piece of their own.
const minPiece = 16 << 10

// Size returns about how many bytes Append takes, and mostly a few more.
func (c *Change) Size() int { return c.sizeBelow(math.MaxInt) }

func (c *Change) sizeBelow(large int) int {
	size := 32 + 3*len(c.Slots)
	for n := range c.Columns {
		column := &c.Columns[n]
		size += 32 + len(column.Type.encoded) + len(column.Removed) + len(column.Indexes) + len(column.Targets)
		if len(column.Values) < large {
			size += len(column.Values)
		}
	}
	return size
}

// Append appends the change's encoding.
func (c *Change) Append(dst []byte) []byte {
	_, dst = c.encode(dst, math.MaxInt)
	return dst
}

// Pieces returns the change's encoding, which shares memory with its values.
func (c *Change) Pieces() Pieces {
	pieces, last := c.encode(nil, minPiece)
	return append(pieces, last)
}

// encode appends to dst, and cuts it wherever a column has at least large bytes of values.
func (c *Change) encode(dst []byte, large int) (pieces Pieces, last []byte) {
	dst = slices.Grow(dst, c.sizeBelow(large))
	dst = binary.AppendVarint(wire.AppendUvarint(dst, c.Tick), int64(c.Time))
	dst = wire.AppendCount(dst, len(c.Columns))
	for _, column := range c.Columns {
		dst = wire.AppendString(dst, column.Type.encoded)
	}
	dst = appendSlots(dst, c.Slots)
	for _, column := range c.Columns {
		dst = appendIndexes(appendIndexes(dst, column.Removed, false), column.Indexes, column.Type.Role == Relation)
		for n, target := range column.Targets {
			dst = binary.AppendVarint(dst, int64(target)-int64(column.Indexes[n]))
		}
		if dst = wire.AppendCount(dst, len(column.Values)); len(column.Values) < large {
			dst = append(dst, column.Values...)
		} else {
			pieces, dst = append(pieces, dst, column.Values), dst[len(dst):]
		}
	}
	return pieces, dst
}

func appendSlots(dst []byte, slots []entity.SlotState) []byte {
	var numbers [entity.Retired + 1]uint64
	for number, state := range storedStates() {
		numbers[state] = uint64(number)
	}
	dst = wire.AppendCount(dst, len(slots))
	var last uint32
	for _, s := range slots {
		head := uint64(s.ID.Generation())<<slotShift | numbers[s.State]
		dst, last = wire.AppendUvarint(dst, uint64(s.ID.Index()-last)), s.ID.Index()
		if s.Floor == 0 {
			dst = wire.AppendUvarint(dst, head)
		} else {
			dst = wire.AppendUvarint(wire.AppendUvarint(dst, head|hasFloor), uint64(s.Floor))
		}
	}
	return dst
}

func appendIndexes(dst []byte, indexes []uint32, repeats bool) []byte {
	dst = wire.AppendCount(dst, len(indexes))
	if n := len(indexes) - 1; n >= 64 && !repeats && indexes[n]-indexes[0] == uint32(n) {
		return append(wire.AppendUvarint(dst, uint64(indexes[0])), bytes.Repeat([]byte{1}, n)...)
	}
	var last uint32
	for _, i := range indexes {
		dst, last = wire.AppendUvarint(dst, uint64(i-last)), i
	}
	return dst
}
