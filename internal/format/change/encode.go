package change

import (
	"encoding/binary"
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// A slot is stored as the gap from the one before, and then a head: its generation, shifted past these bits.
const (
	stateBits = 0b011
	hasFloor  = 0b100
	slotShift = 3

	storedAlive = 1
)

// storedStates has each state at its stored number.
func storedStates() [4]entity.State {
	return [...]entity.State{entity.Free, entity.Alive, entity.Reserved, entity.Retired}
}

// Size returns about how many bytes Append takes, and mostly a few more.
func (c *Change) Size() int {
	size := 32 + 3*len(c.Slots)
	for n := range c.Columns {
		column := &c.Columns[n]
		size += 32 + len(column.Type.encoded) + len(column.Removed) + len(column.Indexes) + len(column.Targets) + len(column.Values)
	}
	return size
}

// Append appends the change's encoding, with a description of each type. It must have no patches.
func (c *Change) Append(dst []byte) []byte {
	dst = slices.Grow(dst, c.Size())
	dst = wire.AppendUvarint(dst, c.Tick)
	dst = binary.AppendVarint(dst, int64(c.Time))
	dst = wire.AppendCount(dst, len(c.Columns))
	for n := range c.Columns {
		dst = wire.AppendString(dst, c.Columns[n].Type.encoded)
	}
	dst = appendSlots(dst, c.Slots)
	for n := range c.Columns {
		dst = c.Columns[n].append(dst)
	}
	return dst
}

func (c *Column) append(dst []byte) []byte {
	dst = appendIndexes(dst, c.Removed, false)
	dst = appendIndexes(dst, c.Indexes, c.Type.Role == Relation)
	return wire.AppendString(c.appendTargets(dst), c.Values)
}

func (c *Column) appendTargets(dst []byte) []byte {
	for n, target := range c.Targets {
		dst = binary.AppendVarint(dst, int64(target)-int64(c.Indexes[n]))
	}
	return dst
}

func appendSlots(dst []byte, slots []entity.SlotState) []byte {
	dst = wire.AppendCount(dst, len(slots))
	var last uint32
	for _, s := range slots {
		dst = appendSlot(dst, s.ID.Index()-last, s)
		last = s.ID.Index()
	}
	return dst
}

func appendSlot(dst []byte, gap uint32, s entity.SlotState) []byte {
	head := uint64(s.ID.Generation())<<slotShift | storedAlive
	if s.State != entity.Alive {
		states := storedStates()
		head = head&^stateBits | uint64(max(slices.Index(states[:], s.State), 0))
	}
	dst = wire.AppendUvarint(dst, uint64(gap))
	if s.Floor == 0 {
		return wire.AppendUvarint(dst, head)
	}
	return wire.AppendUvarint(wire.AppendUvarint(dst, head|hasFloor), uint64(s.Floor))
}

// appendOnes appends the gaps between n+1 consecutive indexes.
func appendOnes(dst []byte, n int) []byte {
	const ones = "\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01"
	start := len(dst)
	dst = append(dst, ones[:min(n, len(ones))]...)
	for len(dst)-start < n { // doubling
		dst = append(dst, dst[start:min(len(dst), 2*start+n-len(dst))]...)
	}
	return dst
}

func appendIndexes(dst []byte, indexes []uint32, repeats bool) []byte {
	dst = wire.AppendCount(dst, len(indexes))
	if n := len(indexes) - 1; n >= 64 && !repeats && indexes[n]-indexes[0] == uint32(n) {
		return appendOnes(wire.AppendUvarint(dst, uint64(indexes[0])), n)
	}
	var last uint32
	for _, i := range indexes {
		dst = wire.AppendUvarint(dst, uint64(i-last))
		last = i
	}
	return dst
}
