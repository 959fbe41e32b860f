package transform

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/mem"
	"github.com/orrery/orrery/internal/spell"
)

// The causes of an ecs.Error that this package adds to those of package ecs.
var (
	// ErrSingular means that a parent's pose cannot be inverted, as when it has a
	// scale of zero, so no local pose can give the wanted world pose.
	ErrSingular = errors.New("the parent's pose cannot be inverted")
	// ErrNoSocket means that a parent has no socket or descendant of that name.
	ErrNoSocket = errors.New("no such socket")
)

// Keep says which of an entity's poses stays as it is when its spatial parent changes.
type Keep uint8

const (
	// KeepLocal leaves the entity's [Local] and [Offset], so it jumps.
	KeepLocal Keep = iota
	// KeepWorld rewrites them so that it stays where it is, shear included, going by
	// [Space.Pose]. It costs in proportion to the depth of the old and the new parent,
	// and can fail with [ErrSingular], or ecs.ErrValue if they would not be finite.
	KeepWorld
)

// Reparent makes parent both the owner and the spatial parent of e, or makes e a root
// if parent is zero. Its subtree goes along. Remove hooks run before anything has
// changed, and add and set hooks after everything has.
//
// It changes nothing if it fails, with ecs.ErrDead, ecs.ErrCycle or ecs.ErrRule.
// While the world is deferred it is queued, like all of this package's changes.
func (s *Space) Reparent(e, parent ecs.Entity, keep Keep) error {
	return s.request(attachment{op: "Reparent", e: e, parent: parent, keep: keep, owned: true})
}

// Attach is [Space.Reparent] that leaves e's owner as it is.
func (s *Space) Attach(e, parent ecs.Entity, keep Keep) error {
	return s.request(attachment{op: "Attach", e: e, parent: parent, keep: keep})
}

// Detach is [Space.Attach] to no parent.
func (s *Space) Detach(e ecs.Entity, keep Keep) error {
	return s.request(attachment{op: "Detach", e: e, keep: keep})
}

// AttachToSocket is [Space.Attach] to a named place on parent: one of its [Sockets]
// or, failing that, the nearest entity attached below it that has that
// hierarchy.Name, such as a bone. It also fails with [ErrNoSocket].
func (s *Space) AttachToSocket(e, parent ecs.Entity, name string, keep Keep) error {
	return s.request(attachment{op: "AttachToSocket", e: e, parent: parent, keep: keep, socket: &name})
}

// SetPose gives e the [Local], and [Offset] if it needs one, that put it at a world
// pose. It fails with ecs.ErrDead, [ErrSingular], or ecs.ErrValue if the pose or that Local
// is not finite. While the world is deferred it is queued, unlike a Set of the Local.
func (s *Space) SetPose(e ecs.Entity, pose geom.Affine) error {
	const op = "SetPose"
	if err := checkFinite(op, e, "the pose", pose); err != nil {
		return err
	}
	return s.world.Do(op, e, func() error {
		parent := s.attached.Target(e.Index())
		inverse, err := s.invert(op, e, parent, s.place(parent, s.socketOf(e.Index())))
		if err != nil {
			return err
		}
		relative := inverse.Mul(pose)
		if err = checkFinite(op, e, relativePose, relative); err == nil {
			s.world.PatchNow(s.appendPose(nil, e, relative), func() {})
		}
		return err
	})
}

const relativePose = "the pose relative to the parent"

func checkFinite(op string, e ecs.Entity, what string, m geom.Affine) error {
	for _, row := range m {
		for _, x := range row {
			if math.IsNaN(x) || math.IsInf(x, 0) {
				return &ecs.Error{Op: op, Entity: e, Err: fmt.Errorf("%w: %s is not finite", ecs.ErrValue, what)}
			}
		}
	}
	return nil
}

type attachment struct {
	op        string
	e, parent ecs.Entity
	socket    *string
	keep      Keep
	owned     bool // parent becomes the owner too
}

func (s *Space) request(a attachment) error {
	if (a.parent != 0 || a.socket != nil) && !s.world.Addressable(a.parent) {
		return &ecs.Error{Op: a.op, Entity: a.e, Err: fmt.Errorf("parent %v: %w", a.parent, ecs.ErrDead)}
	}
	return s.world.Do(a.op, a.e, func() error { return s.apply(a) })
}

func (s *Space) apply(a attachment) error {
	if a.socket != nil && s.world.Alive(a.parent) {
		if err := s.resolve(&a); err != nil {
			return err
		}
	}
	relations := []*core.Relation{s.world.ChildOf(), s.attached}
	if !a.owned {
		relations = relations[1:]
	}
	for _, r := range relations {
		if err := r.CanRetarget(a.op, a.e, a.parent); err != nil {
			return err
		}
	}
	patches, err := s.patchesFor(a)
	if err != nil {
		return err
	}
	for _, r := range relations {
		r.Forewarn(a.e, a.parent)
	}
	s.world.PatchNow(patches, func() {
		if a.owned {
			s.world.RetargetBothNow(s.world.ChildOf(), s.attached, a.e, a.parent)
		} else {
			s.attached.RetargetNow(a.e, a.parent)
		}
	})
	return nil
}

// resolve turns an attachment to a bone into a plain one.
func (s *Space) resolve(a *attachment) error {
	sockets := s.socketsAt(a.parent.Index())
	if _, ok := sockets[*a.socket]; ok {
		return nil
	}
	known, names := slices.Sorted(maps.Keys(sockets)), core.ComponentOf[hierarchy.Name](s.world)
	queue := s.attached.AppendSources(nil, a.parent.Index())
	for n := 0; n < len(queue); n++ {
		i := queue[n]
		if i == a.e.Index() {
			continue // it may be attached already, and have a part of that name
		}
		if name := valueAt[hierarchy.Name](names, i); name != nil && *name != "" {
			if string(*name) == *a.socket {
				a.parent, a.socket = s.world.Index().At(i), nil
				return nil
			}
			known = append(known, string(*name))
		}
		queue = s.attached.AppendSources(queue, i)
	}
	hint := spell.Hint(*a.socket, slices.Values(known))
	return &ecs.Error{Op: a.op, Entity: a.e, Err: fmt.Errorf("%w: entity %v has nothing named %q%s", ErrNoSocket, a.parent, *a.socket, hint)}
}

// patchesFor returns the changes that an attachment makes to components.
func (s *Space) patchesFor(a attachment) (patches []core.Patch, err error) {
	i, parent := a.e.Index(), a.parent.Index()
	old := s.socketOf(i)
	sameSocket := old == a.socket || old != nil && a.socket != nil && *old == *a.socket
	if sameSocket && s.attached.Target(i) == parent {
		return nil, nil
	}
	if a.keep == KeepWorld && valueAt[Local](s.local, i) != nil {
		place := s.place(parent, a.socket)
		inverse, err := s.invert(a.op, a.e, parent, place)
		if err != nil {
			return nil, err
		}
		// Between equal places, rewriting the Local would only add rounding.
		if place != s.place(s.attached.Target(i), old) {
			relative := inverse.Mul(s.current(i, nil))
			if err := checkFinite(a.op, a.e, relativePose, relative); err != nil {
				return nil, err
			}
			patches = s.appendPose(nil, a.e, relative)
		}
	}
	if !sameSocket {
		patches = append(patches, core.Patch{Entity: a.e, Component: s.socket, Value: mem.PtrOf(a.socket)})
	}
	return patches, nil
}

// socketOf returns the name of the socket that slot i sits in, or nil.
func (s *Space) socketOf(i uint32) *string { return (*string)(valueAt[Socket](s.socket, i)) }

// place returns the pose of the parent in a slot, which may be 0, or of its socket
// unless that is nil.
func (s *Space) place(parent uint32, socket *string) geom.Affine {
	if socket != nil {
		return s.inSocket(parent, *socket, s.current(parent, nil))
	}
	return s.current(parent, nil)
}

// invert returns the inverse of a place on the parent of e.
func (s *Space) invert(op string, e ecs.Entity, parent uint32, place geom.Affine) (geom.Affine, error) {
	inverse, ok := place.Inverse()
	if !ok {
		return inverse, &ecs.Error{Op: op, Entity: e, Err: fmt.Errorf("parent %v: %w", s.world.Index().At(parent), ErrSingular)}
	}
	return inverse, nil
}

// appendPose appends the patches that give e a matrix relative to its parent.
func (s *Space) appendPose(patches []core.Patch, e ecs.Entity, m geom.Affine) []core.Patch {
	local, offset, sheared := Split(m)
	var rest *Offset
	if sheared {
		rest = &offset
	}
	return append(patches,
		core.Patch{Entity: e, Component: s.local, Value: mem.PtrOf(&local)},
		core.Patch{Entity: e, Component: s.offset, Value: mem.PtrOf(rest)})
}

// orphanPatches keeps the world poses of entities that are about to become roots.
func (s *Space) orphanPatches(sources []uint32) (patches []core.Patch) {
	known := make(map[uint32]*geom.Affine, len(sources))
	for _, i := range sources {
		e := s.world.Index().At(i)
		if valueAt[Local](s.local, i) != nil {
			// Under a parent at the origin, the Local is right as it is.
			if s.current(s.attached.Target(i), known) != s.identity || valueAt[Socket](s.socket, i) != nil {
				patches = s.appendPose(patches, e, s.current(i, known))
			}
		}
		if valueAt[Socket](s.socket, i) != nil {
			patches = append(patches, core.Patch{Entity: e, Component: s.socket})
		}
	}
	return patches
}

// rejoinPatches puts an orphan whose parent has come back in its old socket, and keeps its
// world pose if it can.
func (s *Space) rejoinPatches(source, target ecs.Entity, had func(*core.Component) mem.Ptr) []core.Patch {
	socket := (*string)(mem.As[Socket](had(s.socket)))
	patches, _ := s.patchesFor(attachment{e: source, parent: target, keep: KeepWorld, socket: socket})
	return patches
}
