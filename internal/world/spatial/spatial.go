// Package spatial lends the arithmetic of package transform to a game's transactions, which
// work on a draft of the world, and its pass to the spatial index.
package spatial

import (
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
)

// Attachment is a change of an entity's spatial parent.
type Attachment struct {
	Op string
	// Parent is zero for none.
	Entity, Parent core.Entity
	// Socket is the name of a socket or bone of Parent, or nil.
	Socket *string
	// KeepWorld keeps the entity's world pose rather than its local one.
	KeepWorld bool
	// Owned makes Parent the owner too.
	Owned bool
}

// Solver is what package transform lends. A nil draft stands for the world itself.
type Solver struct {
	// Attached is the relation transform.AttachedTo. It is nil in a world with no transforms.
	Attached *core.Relation
	// Propagate runs the pass, and Stale has the slots of the entities whose own changes wait for it.
	Propagate func() int
	Stale     *bitset.Set
	// Pose returns the world pose of e.
	Pose func(d core.Draft, e core.Entity) geom.Affine
	// Plan checks an attachment of a living entity, and changes nothing. It returns it with a bone in place of
	// a socket that names one, and the changes that it makes to components.
	Plan func(d core.Draft, a Attachment) (Attachment, []core.Patch, error)
	// Make changes the world by an attachment that its relations allow, and by its patches.
	Make func(a Attachment, patches []core.Patch)
}

// Of returns the solver of a world.
func Of(w *core.World) *Solver { return core.Extra(w, func(*Solver, *core.World) {}) }
