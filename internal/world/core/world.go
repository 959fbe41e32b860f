package core

import (
	"log/slog"

	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Entity is an entity id.
type Entity = entity.Entity

// defaultQueueLimit is how many changes may wait for one flush, unless a Config says.
const defaultQueueLimit = 1 << 22

// The flags of a slot. Destroy needs no scope if there are none.
const (
	flagKeyed         = entity.Revived << (iota + 1)
	flagDestroyQueued // a destroy is queued
	flagDestroying    // the destroy in progress takes it
	flagSorted        // that destroy has given it its turn
	flagHeld          // it will be destroyed when the tick ends
	flagTagged        // it may have a sparse tag
	flagInTransit     // a reserved id whose entity is on its way to another world

	// The bits from flagRelation up say which relations may have an edge at this entity.
	// Relations share bits when there are many.
	flagRelation  = 1 << relationShift
	relationShift = 8
	relationBits  = 32 - relationShift
)

// Config holds the settings of a world. Zero values mean the defaults.
type Config struct {
	EntityLimit int
	QueueLimit  int
	OnError     func(error)
}

// World holds entities. Its fields are unexported because ecs.World shares them.
type World struct {
	index  entity.Index
	tables tableSet
	scope  scope
	queue  queue

	clock               Clock
	tracking            tracking
	entityFeed, keyFeed feed
	// redefinitions counts the declarations that change which tables a filter matches.
	redefinitions int
	// version changes whenever a watcher, hook, tracker, rule or guard comes or goes. It is never zero.
	version             uint64
	tagsHaveRemoveHooks bool
	recipes             recipeCache

	registry  registry
	childOf   *Relation
	keys      keyIndex
	resources []*Resource
	extras    []any
	opaque    []*Exposure // those of the types that hold references
	// abandonedColumns has the guarded columns into which abandoned loops may still point.
	abandonedColumns []*mem.Column

	// cascading has the slot flags of the relations, other than ChildOf, that
	// destroy their sources.
	cascading uint32

	destroying, bottomUp []uint32 // scratch of destroy
	destroyingFlags      uint32   // the union of the slot flags of destroying
	dependents           []Entity // scratch of appendDependents
	sortStack            []uint32 // scratch of sortBottomUp
	shrinking            []uint32 // scratch of removeRowsOf
	orphans              []Entity // scratch of Relation.orphans
	spareEntities        []Entity // scratch of SetAll, which is nil while that has it
	held                 []Entity // see HoldDestroy

	lastTick LastTick
}

// NewWorld returns an empty world. ChildOf must be ecs.ChildOf, which this package cannot import.
func NewWorld[ChildOf any](config Config) *World {
	if config.EntityLimit == 0 {
		config.EntityLimit = entity.DefaultLimit
	}
	if config.QueueLimit == 0 {
		config.QueueLimit = defaultQueueLimit
	}
	if config.OnError == nil {
		config.OnError = func(err error) { slog.Error("orrery: a change failed", "error", err) }
	}
	w := &World{
		version:  1,
		index:    entity.NewIndex(config.EntityLimit),
		tables:   newTableSet(),
		scope:    scope{onError: config.OnError},
		queue:    queue{limit: config.QueueLimit},
		registry: newRegistry(),
		keys:     newKeyIndex(),
	}
	w.childOf = RelationOf[ChildOf](w)
	w.childOf.Declare(Exclusive | DestroySources)
	w.childOf.setName("ChildOf")
	return w
}

// Extra returns the state that another package keeps in w under the type T,
// and calls setUp the first time. Clear leaves it alone.
func Extra[T any](w *World, setUp func(*T, *World)) *T {
	for _, extra := range w.extras {
		if found, ok := extra.(*T); ok {
			return found
		}
	}
	w.MustNotBeFrozen()
	extra := new(T)
	w.extras = append(w.extras, extra)
	setUp(extra, w)
	return extra
}

// ChildOf returns the ownership relation.
func (w *World) ChildOf() *Relation { return w.childOf }

// Alive reports whether e exists.
func (w *World) Alive(e Entity) bool { return w.index.Find(e) != nil }

// Dying reports whether a destroy of e is queued, held or in progress.
func (w *World) Dying(e Entity) bool {
	return w.Addressable(e) && w.index.Slots()[e.Index()].Flags&(flagDestroyQueued|flagDestroying|flagHeld) != 0
}

// Addressable reports whether a change may name e: it lives, or will.
func (w *World) Addressable(e Entity) bool {
	return w.Alive(e) || w.index.State(e) == entity.Pending
}

// Len returns the number of living entities.
func (w *World) Len() int {
	n := 0
	for _, t := range w.tables.list {
		n += len(t.entities)
	}
	return n
}
