package transform

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/mem"
)

// This file computes poses from the present local ones, with the bits that the next
// pass will give.

// valueAt returns the component c of the living entity in slot i, or nil.
func valueAt[T any](c *core.Component, i uint32) *T {
	return mem.As[T](c.Get(c.World().Index().At(i)))
}

// framed reports whether anything lies between a table's entities and their parents.
func (s *Space) framed(table uint32) bool {
	return s.offset.Column(table) != nil || s.socket.Column(table) != nil
}

// frame returns what the Local in slot i is relative to, given its parent's pose.
func (s *Space) frame(i uint32, above geom.Affine) geom.Affine {
	if socket := valueAt[Socket](s.socket, i); socket != nil {
		above = s.inSocket(s.attached.Target(i), string(*socket), above)
	}
	if offset := valueAt[Offset](s.offset, i); offset != nil {
		above = above.Mul(offset.Affine)
	}
	return above
}

// inSocket returns the pose of a socket of the entity in slot i, given its own.
func (s *Space) inSocket(i uint32, name string, pose geom.Affine) geom.Affine {
	if place, ok := s.socketsAt(i)[name]; ok {
		return pose.Mul(place.Matrix())
	}
	return pose
}

func (s *Space) socketsAt(i uint32) Sockets {
	if sockets := valueAt[Sockets](s.sockets, i); sockets != nil {
		return *sockets
	}
	return nil
}

// below returns the pose of slot i, given its parent's.
func (s *Space) below(i uint32, above geom.Affine) geom.Affine {
	if local := valueAt[Local](s.local, i); local != nil {
		return s.frame(i, above).Mul(local.Matrix())
	}
	return s.identity
}

// current returns the pose of slot i, which may be 0 for the world itself. If known
// is not nil, it remembers the poses along the way for the next call.
func (s *Space) current(i uint32, known map[uint32]*geom.Affine) geom.Affine {
	var buffer [32]uint32
	path, pose := buffer[:0], s.identity
	for ; valueAt[Local](s.local, i) != nil; i = s.attached.Target(i) {
		if found, ok := known[i]; ok {
			pose = *found
			break
		}
		path = append(path, i)
	}
	for _, at := range slices.Backward(path) {
		if pose = s.below(at, pose); known != nil {
			known[at] = new(pose)
		}
	}
	return pose
}

// Pose returns the world pose of e as it is at this moment, whether or not a pass
// has run. It costs in proportion to e's depth. An entity without a [Local] has the
// identity. It fails with ecs.ErrDead.
func (s *Space) Pose(e ecs.Entity) (geom.Affine, error) {
	if !s.world.Alive(e) {
		return s.identity, &ecs.Error{Op: "Pose", Entity: e, Err: ecs.ErrDead}
	}
	return s.current(e.Index(), nil), nil
}

// Bounds returns the box, in world space, around the [Bounds] of e and of everything
// attached below it, as they are at this moment. It is empty if none has any. It
// fails with ecs.ErrDead.
func (s *Space) Bounds(e ecs.Entity) (geom.Box, error) {
	box := geom.EmptyBox()
	if !s.world.Alive(e) {
		return box, &ecs.Error{Op: "Bounds", Entity: e, Err: ecs.ErrDead}
	}
	type node struct {
		index uint32
		pose  geom.Affine
	}
	for stack := []node{{e.Index(), s.current(e.Index(), nil)}}; len(stack) > 0; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if own := valueAt[Bounds](s.bounds, at.index); own != nil {
			box = box.Union(own.Transform(at.pose))
		}
		for child := range s.attached.Sources(at.index) {
			stack = append(stack, node{child, s.below(child, at.pose)})
		}
	}
	return box, nil
}
