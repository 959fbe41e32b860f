package change

import (
	"encoding/binary"
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
)

// AppendLogged appends the change as a record has it: with its patches, and with a number for each type.
func (c *Change) AppendLogged(dst []byte, number func(*Type) int) []byte {
	dst = slices.Grow(dst, c.Size())
	dst = binary.AppendVarint(wire.AppendUvarint(dst, c.Tick), int64(c.Time))
	dst = wire.AppendCount(dst, len(c.Columns))
	for n := range c.Columns {
		dst = wire.AppendCount(dst, number(c.Columns[n].Type))
	}
	dst = appendSlots(dst, c.Slots)
	for n := range c.Columns {
		column := &c.Columns[n]
		dst = column.appendPatches(column.append(dst))
	}
	return dst
}

// ReadLogged is [TypeCache.Read] for what AppendLogged wrote. readType reads a type's number, and returns nil
// after a failure. Whether a patch fits the value before it is left to [State.Apply].
func ReadLogged(r *wire.Reader, readType func(*wire.Reader) *Type) *Change {
	c := readFront(r, readType)
	var run []uint32
	for n := 0; n < len(c.Columns) && r.Err() == nil; n++ {
		c.Columns[n].read(r, &run)
		c.Columns[n].readPatches(r, &run)
	}
	return c
}
