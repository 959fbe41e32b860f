package change

import (
	"math"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/entity"
	"github.com/orrery/orrery/internal/wire"
)

// Types reads changes, and parses each type only once. The zero value is ready.
type Types struct{ known map[string]*Type }

// maxKnown bounds the memory of a Types that is fed ever new types.
const maxKnown = 1 << 12

// Read reads a change, whose values stay in the reader's memory. It checks all that
// Change and Column promise, and that each value is whole. The caller checks r.Err.
func (t *Types) Read(r *wire.Reader) *Change {
	c := &Change{Tick: r.Uvarint(), Time: time.Duration(r.Varint())}
	n := r.Count(1)
	for c.Columns = slices.Grow(c.Columns, min(n, 32)); n > 0 && r.Err() == nil; n-- {
		typ := t.ReadType(r)
		if last := len(c.Columns) - 1; typ != nil && last >= 0 && Compare(c.Columns[last].Type, typ) >= 0 {
			r.Damaged("the %v %q is out of order", typ.Role, typ.Name)
		}
		c.Columns = append(c.Columns, Column{Type: typ})
	}
	c.Slots = readSlots(r)
	for n := 0; n < len(c.Columns) && r.Err() == nil; n++ {
		c.Columns[n].read(r)
	}
	return c
}

// ReadType reads a Type's Encoded, as a string. It returns nil after a failure.
func (t *Types) ReadType(r *wire.Reader) *Type {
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
	for n := range slots {
		gap, ok := r.Short()
		if !ok {
			gap = r.Uvarint()
		}
		head, ok := r.Short()
		if !ok {
			head = r.Uvarint()
		}
		if index += gap; gap == 0 || gap > math.MaxUint32 || index > math.MaxUint32 || head>>slotShift > entity.MaxGeneration {
			r.Damaged("slot %d is out of order or range", index)
			return nil
		}
		s := &slots[n]
		s.ID, s.State = entity.New(uint32(index), uint32(head>>slotShift)), states[head&stateBits]
		if head&hasFloor != 0 {
			if s.Floor = uint32(r.UpTo(entity.MaxGeneration + 1)); s.Floor <= s.ID.Generation() || !s.Held() {
				r.Damaged("slot %d has a floor that it cannot have", index)
			}
		}
	}
	return slots
}

func (c *Column) read(r *wire.Reader) {
	c.Removed = readIndexes(r, c.Type, false)
	c.Indexes = readIndexes(r, c.Type, c.Type.Role == Relation)
	for _, i := range c.Removed {
		if _, both := slices.BinarySearch(c.Indexes, i); both {
			r.Damaged("slot %d both has and lacks %q", i, c.Type.Name)
		}
	}
	if c.Type.Role == Relation {
		c.readTargets(r)
	}
	c.Values = r.Bytes()
	values := wire.NewReader(c.Values)
	if c.Type.Schema.Skip(values, len(c.Indexes)); values.End() != nil {
		r.Fail(values.Err())
	}
}

func readIndexes(r *wire.Reader, t *Type, repeats bool) []uint32 {
	indexes := make([]uint32, r.Count(1))
	var index uint64
	for n := range indexes {
		gap, ok := r.Short()
		if !ok {
			gap = r.Uvarint()
		}
		index += gap
		if gap > math.MaxUint32 || index > math.MaxUint32 || gap == 0 && n > 0 && !repeats || (index == 0) != (t.Role == Resource) {
			r.Damaged("an index of the %v %q is out of order or range", t.Role, t.Name)
			return nil
		}
		indexes[n] = uint32(index)
		if rest := indexes[1:]; n == 0 && t.Role != Resource && index+uint64(len(rest)) <= math.MaxUint32 && r.Ones(len(rest)) {
			for k := range rest { // no gaps, as is usual
				rest[k] = uint32(index) + 1 + uint32(k)
			}
			break
		}
	}
	return indexes
}

func (c *Column) readTargets(r *wire.Reader) {
	c.Targets = make([]uint32, len(c.Indexes))
	var sorted []uint32
	for n, first := 0, 0; n < len(c.Indexes); n++ {
		target := int64(c.Indexes[n]) + r.Varint()
		if c.Targets[n] = uint32(target); target <= 0 || target > math.MaxUint32 {
			r.Damaged("a target of %q is out of range", c.Type.Name)
		}
		if n+1 < len(c.Indexes) && c.Indexes[n+1] == c.Indexes[n] {
			continue
		}
		if n > first {
			sorted = append(sorted[:0], c.Targets[first:n+1]...)
			if slices.Sort(sorted); len(slices.Compact(sorted)) != n+1-first {
				r.Damaged("slot %d has an edge of %q twice", c.Indexes[n], c.Type.Name)
			}
		}
		first = n + 1
	}
}
