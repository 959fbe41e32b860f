package rules

import (
	"fmt"
	"reflect"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/spatial"
	"github.com/orrery/orrery/transform"
)

// This file is how a Scope reads poses and changes attachments.

// reparented has the types that an attachment may write.
var reparented = []reflect.Type{
	reflect.TypeFor[ecs.ChildOf](), reflect.TypeFor[transform.AttachedTo](),
	reflect.TypeFor[transform.Local](), reflect.TypeFor[transform.Offset](), reflect.TypeFor[transform.Socket](),
}

// Pose returns the world pose of e, and whether it has a local one.
func (s *Scope) Pose(e Entity) (geom.Affine, bool) {
	if ghosts := s.ghosts("Pose", e); ghosts != nil {
		return ghosts.Pose(e, s.stepper != nil)
	}
	if st := s.Stepper(); st != nil {
		return st.pose(e)
	}
	h := s.use("Pose", reflect.TypeFor[transform.Local](), Component, false)
	local, _ := s.tx.Get(h.component, e)
	return spatial.Of(s.tx.World).Pose(&s.tx.Overlay, e), !local.IsNil()
}

func (st *Stepper) pose(e Entity) (geom.Affine, bool) {
	if !st.has(reflect.TypeFor[transform.Local](), e) {
		return geom.Identity(), false
	}
	return spatial.Of(st.engine.World).Pose(&st.draft, e), true
}

// Attach changes an entity's spatial parent.
func (s *Scope) Attach(a spatial.Attachment) {
	s.mustNotBeStep(a.Op)
	s.mustDeclare(a.Op, a.Entity, s.reactor.Reparents, "Reparents")
	s.mustBeAlive(a.Op, a.Entity, "")
	if (a.Parent != 0 || a.Socket != nil) && !s.tx.Alive(a.Parent) {
		s.Must(a.Op, a.Entity, "", fmt.Errorf("parent %v: %w", a.Parent, core.ErrDead))
	}
	patches, err := s.tx.Attach(a)
	if err != nil {
		s.fail(err)
	}
	for _, p := range patches {
		s.tx.noteWrite(Write{Entity: p.Entity, Component: p.Component, Value: p.Value})
	}
}

// NoteRead is told of each of the world's values that goes into a pose which a reactor uses.
func (tx *Tx) NoteRead(c *core.Component, e Entity) {
	if tx.engine.Game.Durability(c.Type().Go) == Checkpointed {
		tx.ReadEntities = append(tx.ReadEntities, e)
	}
}
