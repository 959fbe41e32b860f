package cargo

import (
	"github.com/orrery/orrery/internal/value/clone"
	"github.com/orrery/orrery/internal/world/mem"
)

// remapper finishes the values that have been copied bit for bit from a batch. It gives each its own maps,
// slices and pointers, and replaces the entities in it with their new ids.
type remapper struct {
	cloner clone.Cloner

	// The rest holds from begin to end.
	op   string
	from *Batch
	// ids has the new id of each member. If it is nil, they get their ordinals.
	ids            []Entity
	refuseExternal bool
	// members has one more than the position of each id of a batch with SourceIDs. It is made on first use.
	members map[Entity]int
	// dropped counts the references to living outsiders, and outsider is the highest of those in one value.
	dropped  int
	outsider Entity
}

func (m *remapper) begin(op string, from *Batch, ids []Entity, refuseExternal bool) {
	m.op, m.from, m.ids = op, from, ids
	m.refuseExternal, m.dropped = refuseExternal, 0
}

func (m *remapper) end() {
	m.cloner.Reset()
	m.from, m.ids, m.members = nil, nil, nil
}

// remap works on a copy of one of a member's values.
func (m *remapper) remap(member uint32, kind *Kind, value mem.Ptr) error {
	if kind.Plan == nil || m.from.Verbatim {
		return nil
	}
	if _, err := m.remapAll(kind, value, 1); err != nil {
		return kind.failure(m.op, m.from.IDs[member], err)
	}
	return nil
}

// remapAll is remap for an array of n values, of a kind that has a Plan. An error comes with the position of its value.
func (m *remapper) remapAll(kind *Kind, values mem.Ptr, n int) (failed int, err error) {
	offsets, size := kind.Plan.Offsets(), kind.Type.Size
	m.outsider = 0
	for row := range n {
		value := values.Add(uintptr(row) * size)
		for _, offset := range offsets {
			field := mem.As[Entity](value.Add(offset))
			*field = m.newID(*field)
		}
		if offsets == nil {
			if err := m.cloner.Apply(kind.Plan, kind.Type, value); err != nil {
				return row, err
			}
		}
		if m.outsider != 0 && m.refuseExternal {
			return row, externalError(m.outsider)
		}
	}
	return 0, nil
}

// newID returns what an entity field becomes, which is zero unless it names a member.
func (m *remapper) newID(e Entity) Entity {
	member := -1
	switch b := m.from; {
	case e == 0:
	case b.source != nil:
		member = b.source.position(e.Index())
		if member < 0 && b.source.world.Alive(e) {
			m.dropped++
			m.outsider = max(m.outsider, e) // the same one, in whatever order a map is walked
		}
		if member >= 0 && b.IDs[member] != e {
			return 0 // it has died, and a member has its slot
		}
	case b.SourceIDs:
		member = m.memberWithID(e)
	default:
		member = int(e.Index()) - 1
		if member >= len(b.IDs) || e != Ordinal(member) {
			return 0 // a file or a migration has made it up
		}
	}
	switch {
	case member < 0:
		return 0
	case m.ids == nil:
		return Ordinal(member)
	}
	return m.ids[member]
}

// memberWithID returns the position of an id in a batch with SourceIDs, or -1.
func (m *remapper) memberWithID(e Entity) int {
	if m.members == nil {
		m.members = make(map[Entity]int, len(m.from.IDs))
		for n, id := range m.from.IDs {
			m.members[id] = n + 1
		}
	}
	return m.members[e] - 1
}
