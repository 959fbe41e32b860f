package change

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// A TypeCache reads changes, and keeps the types that it has parsed, so that it parses each only once. The zero value is ready.
type TypeCache struct{ known map[string]*Type }

// maxKnown is how many types are kept, which bounds the memory when bad data has ever new ones.
const maxKnown = 1 << 12

// Read reads a change, whose values stay in the reader's memory. It checks all that
// Change and Column promise, and that each value is whole. The caller checks r.Err.
func (t *TypeCache) Read(r *wire.Reader) *Change {
	c := readFront(r, t.ReadType)
	var run []uint32
	for n := 0; n < len(c.Columns) && r.Err() == nil; n++ {
		c.Columns[n].read(r, &run)
	}
	return c
}

// readFront reads a change up to the contents of its columns.
func readFront(r *wire.Reader, readType func(*wire.Reader) *Type) *Change {
	c := &Change{Tick: r.Uvarint(), Time: time.Duration(r.Varint())}
	n := r.Count(1)
	c.Columns = slices.Grow(c.Columns, min(n, 32))
	for ; n > 0 && r.Err() == nil; n-- {
		typ := readType(r)
		if last := len(c.Columns) - 1; typ != nil && last >= 0 && Compare(c.Columns[last].Type, typ) >= 0 {
			r.Damaged("the %v %q is out of order", typ.Role, typ.Name)
		}
		c.Columns = append(c.Columns, Column{Type: typ})
	}
	c.Slots = readSlots(r)
	return c
}

// ReadType reads a Type's Encoded, as a string. It returns nil after a failure.
func (t *TypeCache) ReadType(r *wire.Reader) *Type {
	encoded := r.Bytes()
	if typ := t.known[string(encoded)]; typ != nil {
		return typ
	}
	inner := wire.NewReader(encoded)
	role, name, version, data := Role(inner.UpTo(uint64(Key))), inner.Text(), inner.Int(), inner.Bytes()
	schema, err := codec.ParseSchema(data)
	switch {
	case inner.End() != nil:
		r.Fail(inner.Err())
	case err != nil:
		r.Fail(err)
	case version == 0 || (role == Key) != (name == "") || role == Key && schema.Kind != codec.String:
		r.Damaged("the %v %q of version %d cannot exist", role, name, version)
	default:
		if t.known == nil || len(t.known) >= maxKnown {
			t.known = map[string]*Type{}
		}
		t.known[string(encoded)] = NewType(role, name, version, schema)
	}
	return t.known[string(encoded)]
}

func readSlots(r *wire.Reader) []entity.SlotState {
	slots := make([]entity.SlotState, r.Count(2))
	var index uint64
	states := storedStates()
	for n := 0; n < len(slots); n++ {
		if index+uint64(len(slots)-n) <= math.MaxUint32 {
			short := readShortSlots(slots[n:], uint32(index), r.Rest())
			r.Take(2 * short)
			n, index = n+short, index+uint64(short)
			if n == len(slots) {
				break
			}
		}
		gap, ok := r.Short()
		if !ok {
			gap = r.Uvarint()
		}
		head, ok := r.Short()
		if !ok {
			head = r.Uvarint()
		}
		index += gap
		if gap == 0 || gap > math.MaxUint32 || index > math.MaxUint32 || head>>slotShift > entity.MaxGeneration {
			r.Damaged("slot %d is out of order or range", index)
			return nil
		}
		s := &slots[n]
		s.ID, s.State = entity.New(uint32(index), uint32(head>>slotShift)), states[head&stateBits]
		if head&hasFloor != 0 {
			s.Floor = uint32(r.UpTo(entity.MaxGeneration + 1))
			if s.Floor <= s.ID.Generation() || !s.Held() {
				r.Damaged("slot %d has a floor that it cannot have", index)
			}
		}
	}
	return slots
}

// readShortSlots is the fast path for the usual slot, which is alive, comes right after the one before, and takes
// two bytes. It reads those that follow an index, up to the first of another kind, and returns their number.
func readShortSlots(slots []entity.SlotState, index uint32, data []byte) int {
	slots = slots[:min(len(slots), len(data)/2)]
	for n := range slots {
		both := binary.LittleEndian.Uint16(data[2*n : 2*n+2])
		if both&((0x80|hasFloor|stateBits)<<8|0xff) != storedAlive<<8|1 {
			return n
		}
		index++
		slots[n] = entity.SlotState{ID: entity.New(index, uint32(both>>(8+slotShift))), State: entity.Alive}
	}
	return len(slots)
}

func (c *Column) read(r *wire.Reader, run *[]uint32) {
	c.Removed = readIndexes(r, c.Type, false, run)
	c.Indexes = readIndexes(r, c.Type, c.Type.Role == Relation, run)
	for _, i := range c.Removed {
		if _, both := slices.BinarySearch(c.Indexes, i); both {
			r.Damaged("slot %d both has and lacks %q", i, c.Type.Name)
		}
	}
	if c.Type.Role == Relation {
		c.readTargets(r)
	}
	c.Values = c.Type.ReadValues(r, len(c.Indexes))
}

// ReadValues reads a byte string that must hold exactly n values of the type.
func (t *Type) ReadValues(r *wire.Reader, n int) []byte {
	data := r.Bytes()
	if r.Err() == nil {
		values := wire.NewReader(data)
		t.Schema.Skip(values, n)
		if values.End() != nil {
			r.Fail(values.Err())
		}
	}
	return data
}

// readIndexes reads a list of indexes, in which one may come twice if repeats is set. Most columns have the same
// consecutive indexes, so such lists share the memory of run, which is the longest so far.
func readIndexes(r *wire.Reader, t *Type, repeats bool, run *[]uint32) []uint32 {
	count := r.Count(1)
	if count == 0 {
		return []uint32{}
	}
	outOfRange := func() []uint32 {
		r.Damaged("an index of the %v %q is out of order or range", t.Role, t.Name)
		return nil
	}
	index := r.Uvarint()
	if index > math.MaxUint32 || (index == 0) != (t.Role == Resource) {
		return outOfRange()
	}
	if t.Role != Resource && index+uint64(count-1) <= math.MaxUint32 && r.Ones(count-1) {
		return consecutive(uint32(index), count, run)
	}
	indexes, data, at := make([]uint32, count), r.Rest(), 0
	indexes[0] = uint32(index)
	for n := 1; n < len(indexes); n++ {
		var gap uint64
		if at < len(data) && data[at] < 0x80 {
			gap, at = uint64(data[at]), at+1
		} else {
			r.Take(at)
			gap = r.Uvarint()
			data, at = r.Rest(), 0
		}
		index += gap
		if gap|index > math.MaxUint32 || gap == 0 && !repeats || gap != 0 && t.Role == Resource {
			return outOfRange()
		}
		indexes[n] = uint32(index)
	}
	r.Take(at)
	return indexes
}

// consecutive returns count indexes from first on, as a part of run if that has them.
func consecutive(first uint32, count int, run *[]uint32) []uint32 {
	if known := *run; len(known) > 0 && first >= known[0] && first+uint32(count-1) <= known[len(known)-1] {
		return known[first-known[0]:][:count:count]
	}
	indexes := make([]uint32, count)
	for n := range indexes {
		indexes[n] = first + uint32(n)
	}
	if count > len(*run) {
		*run = indexes
	}
	return indexes
}

// readTargets reads the target of each edge, which is stored as its distance from the source.
func (c *Column) readTargets(r *wire.Reader) {
	indexes, targets, data, at := c.Indexes, make([]uint32, len(c.Indexes)), r.Rest(), 0
	c.Targets = targets
	var last uint32
	repeats := false
	for n, source := range indexes {
		target := int64(source)
		if at < len(data) && data[at] < 0x80 {
			target, at = target+(int64(data[at]>>1)^-int64(data[at]&1)), at+1
		} else {
			r.Take(at)
			target += r.Varint()
			data, at = r.Rest(), 0
		}
		if target <= 0 || target > math.MaxUint32 {
			r.Damaged("a target of %q is out of range", c.Type.Name)
			return
		}
		targets[n] = uint32(target)
		repeats = repeats || source == last
		last = source
	}
	r.Take(at)
	if repeats {
		c.refuseDoubleEdges(r)
	}
}

func (c *Column) refuseDoubleEdges(r *wire.Reader) {
	var sorted []uint32
	for n, first := 0, 0; n < len(c.Indexes); n++ {
		if n+1 < len(c.Indexes) && c.Indexes[n+1] == c.Indexes[n] {
			continue
		}
		if n > first {
			sorted = append(sorted[:0], c.Targets[first:n+1]...)
			slices.Sort(sorted)
			if len(slices.Compact(sorted)) != n+1-first {
				r.Damaged("slot %d has an edge of %q twice", c.Indexes[n], c.Type.Name)
			}
		}
		first = n + 1
	}
}
