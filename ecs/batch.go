package ecs

import (
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// SetAll is [Component.Set] for every entity that matches the query at the time of the call. They then share the
// value's maps, slices and pointers.
//
// It changes a table at a time: remove hooks run for all of a table's matches, then they all move, and then their add
// and set hooks run. It fails with [ErrDerived] or [ErrTrait].
//
// While deferred it counts as one queued change, until the calls that wait have listed 16 times as many entities as the
// world has. Each further entity then counts towards [QueueLimit], which stops hooks that feed each other.
func SetAll[T, R any](q Rows[R], value T) error {
	query := core.PartsOf(q).Query
	set, err := core.ComponentOf[T](query.World()).BeginSetAll(query)
	if err != nil {
		return err
	}
	*mem.As[T](set.Value) = value
	set.End()
	return nil
}

// RemoveAll is [Component.Remove] for every entity that matches the query at the time of the call, in the manner
// of [SetAll].
func RemoveAll[T, R any](q Rows[R]) error {
	query := core.PartsOf(q).Query
	return core.ComponentOf[T](query.World()).RemoveAll(query)
}

// DestroyAll is [World.Destroy] for every entity that matches the query at the time of the call. They die together, with
// their subtrees, so each remove hook can still read them all. It is queued as [SetAll] is.
func DestroyAll[R any](q Rows[R]) error { return core.PartsOf(q).Query.DestroyAll() }
