package delta

import (
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Delta is the state that some of a world is to have. It leaves alone whatever it does not mention.
type Delta struct {
	// Destroy has living entities, each once.
	Destroy []core.Entity
	// Slots has the new state of some slots, in which nothing lives once Destroy is done. One whose state
	// is Alive is spawned with the components that Columns gives it.
	Slots []entity.SlotState
	// Columns has the values. Hooks run in this order, after those of the spawns.
	Columns []Column

	// Survives reports whether the author has decided the fate of the entity at index i. One that is not in
	// Destroy then only loses its edges to those that are: it neither dies with them nor is compensated.
	// All others follow the rules of their relations.
	Survives func(i uint32) bool
	// Placed, if not nil, is called when the new state is in place and no add or set hook has run.
	Placed func()
}

// Column is what some entities are to have of one type.
type Column struct {
	// At most one of these is set. With none, the values are keys, of type string.
	Component *core.Component
	Relation  *core.Relation
	Resource  *core.Resource

	// Rows has each entity once at most.
	Rows []Row
	// Same, if not nil, reports whether a value in the world is as good as the wanted one. It is then not
	// written, so no hook runs and no watcher sees a change.
	Same func(have, want mem.Ptr) bool
}

// Row is all that an entity is to have of a type. With no Value and no Edges, that is nothing.
type Row struct {
	// Entity lives once the delta is applied. It is zero for a resource.
	Entity core.Entity
	Value  mem.Ptr
	// Edges is for a relation, oldest first.
	Edges []Edge
	// Partial means that the entity keeps its other edges, but for those to the slots in Unlink. Those go
	// first, so one that is also in Edges becomes the newest.
	Partial bool
	Unlink  []uint32
}

// Edge leads to an entity that lives once the delta is applied.
type Edge struct {
	Target core.Entity
	Data   mem.Ptr
}
