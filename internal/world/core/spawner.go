package core

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/world/entity"

	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// maxArity is how many components a spawner or a query can name.
const maxArity = 8

// Columns is where a spawner's caller puts values: a column for each component that the spawner names,
// in that order. The caller writes only the rows that it has just been given.
type Columns [maxArity]*mem.Column

// Fill writes n rows of one of the columns from values, which has one for each, one for all, or none for zero.
func Fill[T any](c *Columns, field int, row uint32, n int, values []T) {
	rows := mem.Slice[T](c[field].At(row), n)
	switch len(values) {
	case n:
		copy(rows, values)
	case 0:
		clear(rows)
	default:
		value := values[0]
		for i := range rows {
			rows[i] = value
		}
	}
}

// Spawner makes entities with a fixed set of components.
type Spawner struct {
	world     *World
	archetype *Archetype
	// table is where TrySpawn adds rows. For an archetype with sparse tags it is table 0, which never takes any.
	table *table
	// guarded means that the world's guard is asked about some component.
	guarded      bool
	live, staged Columns
}

// NewSpawner returns a spawner for the given components.
func (w *World) NewSpawner(components ...*Component) Spawner {
	w.MustNotBeFrozen()
	mustDiffer("spawner", components)
	if err := Compatible(components); err != nil {
		panic(fmt.Sprintf("ecs: a spawner cannot work: %v; name other components", err))
	}
	a := w.ArchetypeOf(slices.Clone(components))
	s := w.spawnerOf(a)
	if len(a.tags) > 0 && !slices.Contains(w.tables.spawnedTogether, a) {
		w.tables.spawnedTogether = append(w.tables.spawnedTogether, a)
	}
	for i, c := range components {
		if c.base != nil {
			panic(fmt.Sprintf("ecs: a spawner names %s, which is derived; name %s only", c.name, c.base.name))
		}
		if c.readOnly {
			panic(fmt.Sprintf("ecs: a spawner names %s, which is a trait; spawn it in a reactor", c.name))
		}
		s.live[i], s.staged[i] = a.table.columnOf(c), a.table.stagingOf(c)
	}
	return s
}

func (w *World) spawnerOf(a *Archetype) Spawner {
	s := Spawner{world: w, archetype: a, table: a.table}
	s.guarded = slices.ContainsFunc(a.components, func(c *Component) bool { return c.afterSetup })
	if len(a.tags) > 0 {
		s.table = w.tables.list[0]
	}
	return s
}

func mustDiffer(what string, components []*Component) {
	for i, c := range components {
		if slices.Contains(components[:i], c) {
			panic(fmt.Sprintf("ecs: a %s names %s twice; name it once", what, c.name))
		}
	}
}

// Live returns the columns that TrySpawn adds a row to.
func (s *Spawner) Live() *Columns { return &s.live }

// TrySpawn spawns an entity if that takes no more than adding a row, which the caller then fills.
// Otherwise it returns zero, and the caller uses Begin. Like Find, it is generic so as to be inlined.
func TrySpawn[_ any](s *Spawner) (Entity, uint32) {
	return inline.Call(func() (Entity, uint32) {
		w, t := s.world, s.table
		if row := len(t.entities); w.scope.depth == 0 && t.plain && row < cap(t.entities) {
			if e := w.index.TrySpawn(t.id, uint32(row)); e != 0 {
				return e, t.appendRow(e)
			}
			return s.spawnPlain()
		}
		return 0, 0
	})
}

// spawnPlain is the rest of TrySpawn for when the index has to search, as it does once in 64 ids.
func (s *Spawner) spawnPlain() (Entity, uint32) {
	if s.world.index.Full() {
		return 0, 0
	}
	var id [1]Entity
	row := s.world.place(s.archetype, id[:], newIDs)
	return id[0], row
}

// TryQueue is TrySpawn for a world that is deferred. The row is one of Staged.
func (s *Spawner) TryQueue() (Entity, uint32) {
	w, t := s.world, s.table
	// The first row has to list the table with the queue. Table 0 has none.
	if row := t.stagedRows; row > 0 && row < t.stagingCap && w.canQueueAtOnce() && !s.guarded {
		if e := w.index.TryHold(entity.Pending); e != 0 {
			t.stagedRows++
			w.enqueue(opSpawn, t.id, uint32(row), e, 0)
			return e, uint32(row)
		}
	}
	return 0, 0
}

// Staged returns the columns that TryQueue adds a row to.
func (s *Spawner) Staged() *Columns { return &s.staged }

// Begin starts to spawn len(ids) entities and stores their ids. Unless it
// fails, the caller fills that many rows of the columns and calls End.
func (s *Spawner) Begin(op string, ids []Entity) (columns *Columns, row uint32, err error) {
	w := s.world
	for i := 0; s.guarded && i < len(s.archetype.components); i++ {
		if err := s.archetype.components[i].checkWrite(); err != nil {
			return nil, 0, err
		}
	}
	columns = &s.live
	if w.Deferred() {
		columns = &s.staged
	}
	row, err = w.beginSpawn(op, s.archetype, ids, newIDs)
	if err != nil {
		return nil, 0, err
	}
	return columns, row, nil
}

// End completes what Begin started at the given row.
func (s *Spawner) End(row uint32) { s.world.endSpawn(s.archetype, row) }
