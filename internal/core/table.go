package core

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/orrery/orrery/internal/entity"
	"github.com/orrery/orrery/internal/inline"
	"github.com/orrery/orrery/internal/mem"
)

// Table holds the entities that have exactly one set of components. Tables are
// never removed, so their ids are stable and queries only ever gain tables.
type Table struct {
	id uint32
	// quiet means that no code runs when an entity is spawned here or destroyed.
	quiet bool
	// bare means that it is quiet, and that no component is watched or derived.
	bare bool
	// entities has the capacity of every column.
	entities []Entity
	// columns has one column for each component in stored.
	columns []*mem.Column
	// components is sorted by id. stored is those of them that take space.
	components, stored []*Component

	derived  []*Component
	watchers []*Watcher // of any of the components
	hooks    [hookKinds][]*hook
	trackers []*Tracker // those that an entity of this table may match

	// staging holds the values of queued spawns, in columns like the table's.
	staging    []*mem.Column
	stagedRows int
}

// ID returns the table's number, which entity.Slot.Table holds.
func (t *Table) ID() int { return int(t.id) }

// Entities returns the entity of each row.
func (t *Table) Entities() []Entity { return t.entities }

// Components returns the table's components, by ID.
func (t *Table) Components() []*Component { return t.components }

// Stored returns the components that take space, and their columns.
func (t *Table) Stored() ([]*Component, []*mem.Column) { return t.stored, t.columns }

// reserve makes room for n more rows.
func (t *Table) reserve(n int) {
	if n > cap(t.entities)-len(t.entities) {
		t.grow(n)
	}
}

func (t *Table) grow(n int) {
	capacity := max(len(t.entities)+n, 2*cap(t.entities), 4)
	t.entities = append(make([]Entity, 0, capacity), t.entities...)
	for _, column := range t.columns {
		column.Resize(capacity)
	}
}

// push adds a row, for which there must be room. The caller fills its columns.
func (t *Table) push(e Entity) uint32 {
	row := len(t.entities)
	t.entities = t.entities[:row+1]
	t.entities[row] = e
	return uint32(row)
}

// remove fills a row from the last one, whose entity follows it.
func (t *Table) remove(row uint32, slots []entity.Slot) {
	inline.Do(func() {
		last := len(t.entities) - 1
		moved := t.entities[last]
		mem.RemoveRow(t.columns, row, uint32(last))
		t.entities[row] = moved
		t.entities = t.entities[:last]
		slots[moved.Index()].Row = row
	})
}

// removeAll removes the rows of the entities at some indexes, the last of them first.
func (t *Table) removeAll(indexes []uint32, slots []entity.Slot) {
	var buffer [32]uint32
	for len(indexes) > 0 {
		rows, entities := buffer[:min(len(buffer), len(indexes))], t.entities
		for n := range rows {
			row, moved := slots[indexes[len(indexes)-1-n]].Row, entities[len(entities)-1-n]
			entities[row], slots[moved.Index()].Row, rows[n] = moved, row, row
		}
		for _, column := range t.columns {
			column.RemoveRows(rows, uint32(len(entities)-1))
		}
		t.entities = t.entities[:len(entities)-len(rows)]
		indexes = indexes[:len(indexes)-len(rows)]
	}
}

// initDerived gives the derived components of n new rows their first value.
func (t *Table) initDerived(row uint32, n int) {
	for _, c := range t.derived {
		for i := range uint32(n) {
			c.mem.Copy(c.columns[t.id].At(row+i), c.initial)
		}
	}
}

// adopt gives the table a column for c, which must be in t.components.
func (t *Table) adopt(c *Component) {
	column := mem.NewColumn(c.mem, cap(t.entities))
	c.columns[t.id] = column
	if c.mem.Size > 0 {
		t.stored = append(t.stored, c)
		t.columns = append(t.columns, column)
		t.staging = append(t.staging, mem.NewColumn(c.mem, 0))
	}
	if c.base != nil {
		t.derived = append(t.derived, c)
	}
}

// refresh recomputes what the table caches about its components' listeners.
// It makes new slices, since a hook that registers a hook is ranging over one.
func (t *Table) refresh(trackers []*Tracker) {
	t.watchers, t.hooks = nil, [hookKinds][]*hook{}
	for _, c := range t.components {
		for _, watcher := range c.watchers {
			if !slices.Contains(t.watchers, watcher) {
				t.watchers = append(t.watchers, watcher)
			}
		}
	}
	t.trackers = slices.DeleteFunc(slices.Clone(trackers), func(k *Tracker) bool { return k.filter.judge(t) == never })
	t.quiet = len(t.trackers) == 0
	for kind := range t.hooks {
		t.hooks[kind] = hooksOf(t.components, HookKind(kind))
		t.quiet = t.quiet && len(t.hooks[kind]) == 0
	}
	t.bare = t.quiet && len(t.watchers)+len(t.derived) == 0
}

// tableSet finds the table for a set of components.
type tableSet struct {
	list   []*Table // table 0 stands for "not alive", and never has rows
	byKey  map[string]*Table
	key    []byte
	recent *Table // that of the last entity destroyed
}

func newTableSet() tableSet {
	none := &Table{}
	return tableSet{list: []*Table{none}, recent: none, byKey: map[string]*Table{}}
}

// keyOf returns a map key, valid until the next call, for sorted components.
func (s *tableSet) keyOf(components []*Component) []byte {
	s.key = s.key[:0]
	for _, c := range components {
		s.key = binary.AppendUvarint(s.key, uint64(c.id))
	}
	return s.key
}

func byID(a, b *Component) int { return cmp.Compare(a.id, b.id) }

// Tables returns every table, by ID. The first is always empty.
func (w *World) Tables() []*Table { return w.tables.list }

// TableOf returns the table for the given components and what derives from
// them. It reorders and overwrites the slice.
func (w *World) TableOf(components []*Component) *Table {
	components = slices.DeleteFunc(components, func(c *Component) bool { return c.base != nil })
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
	t := &Table{id: uint32(len(w.tables.list)), components: append([]*Component(nil), components...)}
	for _, c := range w.Components() {
		c.columns = append(c.columns, nil)
	}
	for _, c := range t.components {
		t.adopt(c)
	}
	t.refresh(w.tracking.trackers)
	w.tables.list = append(w.tables.list, t)
	w.tables.byKey[string(key)] = t
	return t
}

// refresh recomputes the caches that depend on who listens.
func (w *World) refresh() {
	w.plantProbes()
	for _, r := range w.Relations() {
		r.refresh()
	}
	for _, t := range w.Tables()[1:] {
		t.refresh(w.tracking.trackers)
	}
	for _, c := range w.Components() {
		c.forgetSteps()
	}
}
