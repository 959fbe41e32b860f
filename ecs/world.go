package ecs

import (
	"errors"

	"github.com/orrery/orrery/internal/world/core"
)

// World holds entities with their components and edges. Make one with [NewWorld].
type World core.World

func (w *World) core() *core.World { return (*core.World)(w) }

// NewWorld returns an empty world.
func NewWorld(options ...WorldOption) *World {
	var config core.Config
	for _, option := range options {
		if option.apply != nil {
			option.apply(&config)
		}
	}
	return (*World)(core.NewWorld[ChildOf](config))
}

// Spawn makes an entity with the given components, and registers their types if
// need be. While deferred it returns the id at once: later changes can name it,
// and it is alive once the spawn is applied.
//
// If it fails ([ErrEntityLimit], [ErrValue], [ErrDerived]) it returns zero and
// tells the error handler. A spawner, such as [Spawner2], returns its error and
// is several times faster.
func (w *World) Spawn(components ...any) Entity {
	e, err := w.core().Spawn(components)
	if err != nil && !errors.Is(err, ErrQueueFull) { // the handler has been told of that
		w.core().Report(err)
	}
	return e
}

// SpawnBatch spawns len(ids) entities, or none if it fails, and stores their ids, which ascend, in ids.
//
// Each column is a []T that gives them the component T, of which there may be any number. It has a value for each entity,
// one value for all of them (which then share its maps, slices and pointers), or none for zero:
//
//	err := w.SpawnBatch(ids, positions, []Health{{100}}, []Hostile{})
//
// It fails with [ErrEntityLimit], [ErrValue] or [ErrDerived].
func (w *World) SpawnBatch(ids []Entity, columns ...any) error {
	return w.core().SpawnBatch(ids, columns)
}

// AllocateID reserves a fresh id for [World.SpawnAt]. It fails with
// [ErrEntityLimit].
func (w *World) AllocateID() (Entity, error) { return w.core().AllocateID() }

// ReserveIDs keeps the slots of the given ids free for [World.SpawnAt], as a new
// world must for entities that will keep their ids when they come from another.
// A dead id may be reserved, which lets snapshot.Transfer bring it back.
// It reserves all or none, and fails with [ErrIDInUse], [ErrInvalidID] or
// [ErrEntityLimit].
func (w *World) ReserveIDs(ids ...Entity) error { return w.core().ReserveIDs(ids) }

// ReleaseID gives up a reserved id, which is then dead. It fails with
// [ErrNotReserved].
func (w *World) ReleaseID(id Entity) error { return w.core().ReleaseID(id) }

// SpawnAt is [World.Spawn] with a chosen id: a reserved one, or any whose slot
// is free. It can bring a dead id back, and ids issued later never
// repeat an earlier one. It also fails with [ErrIDInUse] or [ErrInvalidID].
func (w *World) SpawnAt(id Entity, components ...any) error {
	return w.core().SpawnAt(id, components)
}

// Destroy removes e with its edges, its whole subtree and whatever else
// [DestroySources] takes. Remove hooks run first, bottom up, while all of it
// can still be read. It costs in proportion to what it removes, and fails with
// [ErrDead].
func (w *World) Destroy(e Entity) error { return w.core().Destroy(e) }

// Alive reports whether e has been spawned and not destroyed.
func (w *World) Alive(e Entity) bool { return w.core().Alive(e) }

// Dying reports whether a Destroy of e itself is queued, or e is being destroyed
// and its hooks are running. Check it before claiming something that another
// part of the same loop may have claimed.
func (w *World) Dying(e Entity) bool { return w.core().Dying(e) }

// Len returns the number of living entities.
func (w *World) Len() int { return w.core().Len() }

// Clear destroys every entity, running remove hooks, and drops reserved ids,
// resources and any change that those hooks queue. Registrations, hooks, queries
// and memory stay. It fails with [ErrDeferred].
func (w *World) Clear() error { return w.core().Clear() }

// SetKey gives e a key, in place of any that it had. An empty key means none.
// A key is unique in its world and is freed when its entity dies. It fails with
// [ErrDead] or [ErrKeyInUse].
func (w *World) SetKey(e Entity, key string) error { return w.core().SetKey(e, key) }

// Key returns the key of e, if it has one.
func (w *World) Key(e Entity) (string, bool) {
	key := w.core().Key(e)
	return key, key != ""
}

// Lookup returns the entity that has a key.
func (w *World) Lookup(key string) (Entity, bool) {
	e := w.core().Lookup(key)
	return e, e != 0
}

// Defer runs f with the world deferred. If f panics, Defer ends the query loops
// that it left open and applies what it queued, and the panic goes on.
func (w *World) Defer(f func()) { w.core().Defer(f) }

// Report gives the error handler a failure that a system or hook has no caller to
// return to. If it is an [*Error], it gets the name of the running system.
func (w *World) Report(err error) {
	if err != nil {
		w.core().Report(err)
	}
}

// Deferred reports whether structural changes are being queued.
func (w *World) Deferred() bool { return w.core().Deferred() }

// Dropped returns how many queued changes have been dropped because their
// entity died first.
func (w *World) Dropped() uint64 { return w.core().Dropped() }
