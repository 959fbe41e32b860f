package replicator

import (
	"encoding/binary"
	"slices"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file takes the entities that a player does not see out of values and rows.

// Mask returns a value in which each entity that is not seen is none.
func Mask(schema *codec.Schema, value []byte, sees func(Entity) bool) []byte {
	return schema.Renamed(value, func(e Entity) Entity {
		if e != 0 && sees(e) {
			return e
		}
		return 0
	})
}

// masked returns a row with no entity in it that is not seen, or nil if no edge is left.
func (c *column) masked(row []byte, m moment) []byte {
	p := c.planner
	p.references = c.appendReferences(p.references[:0], row, true)
	if !slices.ContainsFunc(p.references, func(e Entity) bool { return !m.sees(e) }) {
		return row
	}
	if c.relation == nil {
		return Mask(c.Schema, row, m.sees)
	}
	var edges []byte
	r, count := wire.NewReader(row), 0
	for range r.Int() {
		if target, data := r.Uvarint(), protocol.TakeValue(c.Schema, r); m.sees(Entity(target)) {
			edges, count = append(wire.AppendUvarint(edges, target), Mask(c.Schema, data, m.sees)...), count+1
		}
	}
	if count == 0 {
		return nil
	}
	return slices.Concat(wire.AppendCount(nil, count), edges)
}

// appendReferences appends the entities, other than none, that a row names in its fields and, if asked, as the
// targets of its edges. The row may be nil.
func (c *column) appendReferences(dst []Entity, row []byte, targets bool) []Entity {
	if row == nil {
		return dst
	}
	r, values := wire.NewReader(row), 1
	if c.relation != nil {
		values = r.Int()
	}
	for range values {
		if c.relation != nil {
			target := Entity(r.Uvarint())
			if targets {
				dst = append(dst, target)
			}
		}
		if c.entityOffsets == nil {
			dst = c.Schema.AppendEntities(dst, r, row)
			continue
		}
		size, _ := c.Schema.FixedSize()
		value := r.Take(size)
		for _, offset := range c.entityOffsets {
			if e := Entity(binary.LittleEndian.Uint64(value[offset:])); e != 0 {
				dst = append(dst, e)
			}
		}
	}
	return dst
}
