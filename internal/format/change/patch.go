package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
)

// Patches says how some entities' values differ from those before the change. The type decides the kind of patch:
// edits of edges for a relation, fields for a small value of a fixed size, and splices for any other.
type Patches struct {
	// Indexes ascends, and has the entity of each patch. In a relation it has a source once for each edit.
	Indexes []uint32
	// Edits says what each patch replaces, and Data has the new bytes. Kept apart, the edits of many
	// entities repeat each other and compress to almost nothing.
	Edits, Data []byte
}

// Reset empties the patches, and keeps their memory.
func (p *Patches) Reset() { p.Indexes, p.Edits, p.Data = p.Indexes[:0], p.Edits[:0], p.Data[:0] }

func (c *Column) appendPatches(dst []byte) []byte {
	p := &c.Patches
	dst = appendIndexes(dst, p.Indexes, c.Type.Role == Relation)
	if len(p.Indexes) == 0 {
		return dst
	}
	return wire.AppendString(wire.AppendString(dst, p.Edits), p.Data)
}

func (c *Column) readPatches(r *wire.Reader, run *[]uint32) {
	t := c.Type
	indexes := readIndexes(r, t, t.Role == Relation, run)
	if len(indexes) == 0 {
		return
	}
	c.Patches = Patches{indexes, r.Bytes(), r.Bytes()}
	edits, data := wire.NewReader(c.Patches.Edits), wire.NewReader(c.Patches.Data)
	for _, i := range indexes {
		_, removed := slices.BinarySearch(c.Removed, i)
		_, whole := slices.BinarySearch(c.Indexes, i)
		switch {
		case removed || whole:
			r.Damaged("slot %d has a patch of %q, and also loses or gets it whole", i, t.Name)
		case t.Role == Key:
			r.Damaged("a key has a patch")
		case t.Role == Relation:
			t.readEdgeEdit(i, edits, data)
		case t.fieldEnds != nil:
			t.applyFields(nil, edits, data)
		default:
			skipSplices(edits, data)
		}
		if cmp.Or(r.Err(), edits.Err(), data.Err()) != nil {
			break
		}
	}
	if err := cmp.Or(edits.End(), data.End()); err != nil {
		r.Fail(fmt.Errorf("the patches of the %v %q: %w", t.Role, t.Name, err))
	}
}
