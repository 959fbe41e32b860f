package core

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// tableSet finds the table for a set of components.
type tableSet struct {
	list  []*table // table 0 stands for "not alive", and never has rows
	byKey map[string]*table
	key   []byte
	// tagged caches the archetypes that have sparse tags, by the same keys.
	tagged map[string]*Archetype
	// spawnedTogether has those of them that spawners use, which the cache may have dropped.
	spawnedTogether []*Archetype
	recent          *table // that of the last entity destroyed
}

func newTableSet() tableSet {
	none := &table{}
	return tableSet{list: []*table{none}, recent: none, byKey: map[string]*table{}, tagged: map[string]*Archetype{}}
}

// keyOf returns a map key, valid until the next call, for sorted components.
func (s *tableSet) keyOf(components []*Component) []byte {
	s.key = appendKey(s.key[:0], components)
	return s.key
}

func appendKey(key []byte, components []*Component) []byte {
	for _, c := range components {
		key = binary.AppendUvarint(key, uint64(c.id))
	}
	return key
}

func byID(a, b *Component) int { return cmp.Compare(a.id, b.id) }

// tableOf returns the table for the given components and what derives from
// them, sparse tags aside. It reorders and overwrites the slice.
func (w *World) tableOf(components []*Component) *table {
	components = slices.DeleteFunc(components, func(c *Component) bool { return c.base != nil || c.sparse })
	for _, c := range components {
		if c.derived != nil {
			components = append(components, c.derived)
		}
	}
	slices.SortFunc(components, byID)
	components = slices.Compact(components)
	key := w.tables.keyOf(components)
	if t := w.tables.byKey[string(key)]; t != nil {
		return t
	}
	t := &table{id: uint32(len(w.tables.list)), components: append([]*Component(nil), components...)}
	t.archetype = Archetype{table: t, components: t.components}
	for _, c := range w.Components() {
		c.columns = append(c.columns, nil)
	}
	for _, c := range t.components {
		t.addColumn(c)
	}
	t.refresh(w)
	w.tables.list = append(w.tables.list, t)
	w.tables.byKey[string(key)] = t
	return t
}

// refresh recomputes the caches that depend on the hooks, trackers, watchers and rules that there are.
func (w *World) refresh() {
	w.version++
	w.recipes = recipeCache{}
	w.index.Observe(nil)
	if w.entityFeed.wants(IDChanged) {
		w.index.Observe(func(i uint32) { w.entityFeed.publish(IDChanged, w.index.At(i)) })
	}
	w.findDependencies()
	w.refreshTags()
	for _, r := range w.Relations() {
		r.refresh()
	}
	for _, t := range w.tables.list[1:] {
		t.refresh(w)
	}
	for _, c := range w.Components() {
		c.checksNothing = !c.isAlias && !c.sparse && len(c.excludes) == 0 && !c.afterSetup
		c.transitions, c.clearings, c.recent.table = nil, nil, 0
	}
}
