package core

import (
	"encoding/binary"
	"slices"
)

// Archetype is a set of components: those of a table, and any sparse tags.
type Archetype struct {
	table      *table
	components []*Component // by ID
	tags       []*Component // those of them that are sparse
	// group is its position in the Groups of the Located that was filled last. It counts only if that group agrees.
	group uint32
}

// maxTaggedArchetypes bounds the cache of archetypes with sparse tags, of which there may be one for each entity.
const maxTaggedArchetypes = 4096

// ArchetypeOf returns the archetype with the given components and what derives from them. It overwrites the slice.
func (w *World) ArchetypeOf(components []*Component) *Archetype {
	var tags []*Component
	for _, c := range components {
		if c.sparse {
			tags = append(tags, c)
		}
	}
	slices.SortFunc(tags, byID)
	return w.withTags(w.tableOf(components), tags)
}

// archetypeAt returns the archetype of the living entity in slot i.
func (w *World) archetypeAt(i uint32) *Archetype {
	var room [16]*Component
	return w.withTags(w.tables.list[w.index.Slots()[i].Table], w.appendTags(room[:0], i))
}

// withTags returns the archetype of a table and some sparse tags, which are sorted by ID.
func (w *World) withTags(t *table, tags []*Component) *Archetype {
	if len(tags) == 0 {
		return &t.archetype
	}
	var room [64]byte
	key := binary.AppendUvarint(room[:0], uint64(t.id))
	key = appendKey(key, tags)
	if a := w.tables.tagged[string(key)]; a != nil {
		return a
	}
	a := &Archetype{table: t, tags: append([]*Component(nil), tags...)}
	a.components = slices.SortedFunc(slices.Values(slices.Concat(t.components, a.tags)), byID)
	if w.scope.frozen {
		return a
	}
	if len(w.tables.tagged) == maxTaggedArchetypes {
		clear(w.tables.tagged)
	}
	w.tables.tagged[string(key)] = a
	return a
}

// ID returns a small number that is unique among the world's archetypes and lasts, unless the archetype has sparse tags.
func (a *Archetype) ID() (id int, ok bool) { return int(a.table.id), len(a.tags) == 0 }

// Components returns the components, by ID.
func (a *Archetype) Components() []*Component { return a.components }
