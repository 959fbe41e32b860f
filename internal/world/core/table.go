package core

import (
	"slices"

	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// table holds the entities that have exactly one set of components. Tables are
// never removed, so their ids are stable and queries only ever gain tables.
type table struct {
	id uint32
	// quietSpawn and quietDestroy mean that no hook or tracker is concerned with a spawn here, or with a destroy,
	// sparse tags aside.
	quietSpawn, quietDestroy bool
	// plain means quietSpawn, and that there are no spawnFeeds or derived components: a spawn only adds a row.
	plain bool
	// entities has the capacity of every column.
	entities []Entity
	// columns has one column for each component in stored.
	columns []*mem.Column
	// components is sorted by id. stored is those of them that take space.
	components, stored []*Component

	derived    []*Component
	spawnFeeds []*feed // those that want to hear of a spawn here
	// hooks has those of the components, and of every sparse tag.
	hooks    [hookKinds][]*hook
	trackers []tableTracker // those that an entity of this table may match

	leaving rowSpan // scratch of removeRowsOf, outside which its count is 0

	archetype Archetype // that of the entities with no sparse tag

	// staging holds the values of queued spawns, in columns like the table's.
	staging                []*mem.Column
	stagedRows, stagingCap int
	// unstageTo is columns with nil for each derived component, which a spawn does not give.
	unstageTo []*mem.Column
}

// reserve makes room for n more rows.
func (t *table) reserve(n int) {
	if n > cap(t.entities)-len(t.entities) {
		t.grow(n)
	}
}

func (t *table) grow(n int) {
	capacity := max(len(t.entities)+n, 2*cap(t.entities), 4)
	t.entities = append(make([]Entity, 0, capacity), t.entities...)
	for _, column := range t.columns {
		column.Resize(capacity)
	}
}

// appendRow adds a row, for which there must be room. The caller fills its columns.
func (t *table) appendRow(e Entity) uint32 {
	row := len(t.entities)
	t.entities = t.entities[:row+1]
	t.entities[row] = e
	return uint32(row)
}

// removeRow fills a row from the last one, whose entity follows it.
func (t *table) removeRow(row uint32, slots []entity.Slot) {
	inline.Do(func() {
		last := t.removeEntity(row, slots) // first, so that little stays in registers across the loop
		mem.RemoveRow(t.columns, row, last)
	})
}

// removeEntity is removeRow without the columns. It returns the number that the last row had.
func (t *table) removeEntity(row uint32, slots []entity.Slot) uint32 {
	last := len(t.entities) - 1
	moved := t.entities[last]
	t.entities[row] = moved
	t.entities = t.entities[:last]
	slots[moved.Index()].Row = row
	return uint32(last)
}

// removeRows removes the rows of the last few entities of a list of slots, the last of them first. It stops
// at one of another table, and returns the rest of the list.
func (t *table) removeRows(indexes []uint32, slots []entity.Slot) []uint32 {
	var rows [32]uint32
	n, entities := 0, t.entities
	for n < len(indexes) && n < len(entities) && indexes[len(indexes)-1-n] == entities[len(entities)-1-n].Index() {
		n++
	}
	if n > 0 { // they are the last rows, so none has to be filled
		t.truncate(len(entities) - n)
		return indexes[:len(indexes)-n]
	}
	for ; n < len(rows) && n < len(indexes); n++ {
		slot := &slots[indexes[len(indexes)-1-n]]
		if slot.Table != t.id {
			break
		}
		row, moved := slot.Row, entities[len(entities)-1-n]
		entities[row], slots[moved.Index()].Row, rows[n] = moved, row, row
	}
	for _, column := range t.columns {
		column.RemoveRows(rows[:n], uint32(len(entities)-1))
	}
	t.entities = t.entities[:len(entities)-n]
	return indexes[:len(indexes)-n]
}

// addColumn gives the table a column for c, which must be in t.components.
func (t *table) addColumn(c *Component) {
	column := mem.NewColumn(c.mem, cap(t.entities))
	c.columns[t.id] = column
	if c.mem.Size > 0 {
		t.stored = append(t.stored, c)
		t.columns = append(t.columns, column)
		t.staging = append(t.staging, mem.NewColumn(c.mem, 0))
		if c.base != nil {
			column = nil
		}
		t.unstageTo = append(t.unstageTo, column)
	}
	if c.base != nil {
		t.derived = append(t.derived, c)
	}
}

func (t *table) stagingOf(c *Component) *mem.Column {
	if i := slices.Index(t.stored, c); i >= 0 {
		return t.staging[i]
	}
	return c.staged.column // a tag: any row will do
}

func (t *table) columnOf(c *Component) *mem.Column {
	if column := c.columns[t.id]; column != nil {
		return column
	}
	return c.staged.column // a sparse tag
}

// truncate drops the rows from the given one on.
func (t *table) truncate(rows int) {
	for _, column := range t.columns {
		column.Forget(uint32(rows), len(t.entities)-rows)
	}
	t.entities = t.entities[:rows]
}

// fitColumns gives every column the capacity of entities.
func (t *table) fitColumns() {
	for _, column := range t.columns {
		if column.Cap() < cap(t.entities) {
			column.Resize(cap(t.entities))
		}
	}
}

// leads reports whether a list starts with all of the table's entities, in their order.
func (t *table) leads(entities []Entity) bool {
	return len(entities) >= len(t.entities) && mem.SameBytes(t.entities, entities[:len(t.entities)])
}

// refresh recomputes what the table caches about hooks, trackers and feeds. It makes new slices,
// since a hook that registers a hook is ranging over an old one.
func (t *table) refresh(w *World) {
	feeds := []*feed{&w.entityFeed}
	for _, c := range t.components {
		feeds = append(feeds, &c.feed)
	}
	t.spawnFeeds = slices.DeleteFunc(feeds, func(f *feed) bool { return !f.wants(Spawned) })
	t.trackers = w.trackersOf(t)
	var hooked [hookKinds]bool
	for kind := range hookKinds {
		t.hooks[kind] = hooksOf(slices.Concat(t.components, w.registry.sparse), kind)
		hooked[kind] = slices.ContainsFunc(t.hooks[kind], func(h *hook) bool { return !h.component.sparse })
	}
	t.quietSpawn = len(t.trackers) == 0 && !hooked[OnAdd] && !hooked[OnSet]
	t.quietDestroy = len(t.trackers) == 0 && !hooked[OnRemove]
	t.plain = t.quietSpawn && len(t.spawnFeeds)+len(t.derived) == 0
}
