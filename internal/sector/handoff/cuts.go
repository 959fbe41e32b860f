package handoff

import (
	"encoding/binary"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// CutEdges returns the edges between the members of a tree and outsiders.
func (c Contents) CutEdges() (cuts []record.Cut) {
	ids := c.Original.IDs
	if len(ids) == c.Members {
		return nil
	}
	for _, column := range c.Original.Change.Columns {
		for n, target := range column.Targets {
			source := column.Indexes[n]
			if int(max(source, target)) > c.Members {
				cuts = append(cuts, record.Cut{Edge: true, Type: column.Type.Name, From: ids[source-1], To: ids[target-1]})
			}
		}
	}
	return cuts
}

// CutFinder finds the cuts of many trees. The zero value is ready.
type CutFinder struct {
	fields map[*change.Type]entityFields
}

// entityFields is where the values of a type name entities.
type entityFields struct {
	exist bool
	// size is that of each value, or zero if they differ. offsets is where such a value has its entities.
	size    int
	offsets []int
}

func (f *CutFinder) fieldsOf(t *change.Type) entityFields {
	fields, known := f.fields[t]
	if known {
		return fields
	}
	fields.exist = t.Schema.HasEntities()
	if size, fixed := t.Schema.FixedSize(); fixed && fields.exist {
		fields.size, fields.offsets = size, t.Schema.Entities(wire.NewReader(make([]byte, size)))
	}
	if f.fields == nil {
		f.fields = map[*change.Type]entityFields{}
	}
	f.fields[t] = fields
	return fields
}

// Cuts returns the tree's CutEdges, and its references to the outsiders for which exists holds.
func (f *CutFinder) Cuts(tree Contents, exists func(entity.Entity) bool) []record.Cut {
	cuts, ids := tree.CutEdges(), tree.Original.IDs
	members := memberSet{list: ids[:tree.Members]}
	check := func(t *change.Type, holder entity.Entity, data []byte, offsets []int) {
		for _, at := range offsets {
			named := entity.Entity(binary.LittleEndian.Uint64(data[at:]))
			if named != 0 && !members.has(named) && exists(named) {
				cuts = append(cuts, record.Cut{Type: t.Name, From: holder, To: named})
			}
		}
	}
	for _, column := range tree.Original.Change.Columns {
		fields := f.fieldsOf(column.Type)
		if !fields.exist {
			continue
		}
		r := wire.NewReader(column.Values)
		for n, source := range column.Indexes {
			data, offsets := column.Values[n*fields.size:], fields.offsets
			if fields.size == 0 {
				offsets = column.Type.Schema.Entities(r)
			}
			// A value that does not travel is lost anyway.
			if int(source) <= tree.Members && (len(column.Targets) == 0 || int(column.Targets[n]) <= tree.Members) {
				check(column.Type, ids[source-1], data, offsets)
			}
		}
	}
	for _, t := range tree.Timers {
		check(t.Event.Type, 0, t.Event.Data, t.Event.Type.Schema.Entities(wire.NewReader(t.Event.Data)))
	}
	return cuts
}

// memberSet searches a short list, and indexes a longer one when it is first asked.
type memberSet struct {
	list  []entity.Entity
	index map[entity.Entity]bool
}

func (s *memberSet) has(e entity.Entity) bool {
	const longestSearched = 64
	if len(s.list) <= longestSearched {
		return slices.Contains(s.list, e)
	}
	if s.index == nil {
		s.index = make(map[entity.Entity]bool, len(s.list))
		for _, member := range s.list {
			s.index[member] = true
		}
	}
	return s.index[e]
}
