package scene

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/transform"
)

const spawnOp = "Scene.Spawn"

// Spawn makes an entity for each node and returns them in a new slice, where
// element i is the entity of Node(i). It takes time linear in Len.
//
// Each entity has a transform.Local and a hierarchy.Name, which may be empty.
// Where the node calls for them it also has a transform.Offset (see
// transform.Split), transform.Bounds and [Extras]. It is both ecs.ChildOf and
// transform.AttachedTo its parent node. The scene's roots are so related to
// parent, unless that is zero. Extras come last, so their add hooks find the
// whole tree in place.
//
// While w is deferred, Spawn is queued and returns the ids at once, and parent may
// be an entity whose own spawn is queued. If parent dies before the queue gets
// that far, the nodes die with it.
//
// It fails with ecs.ErrEntityLimit, or with ecs.ErrDead for the parent, and then
// leaves no entity. It also fails with ecs.ErrQueueFull; the nodes that were
// queued are then destroyed by the flush, unless they took the queue's last place.
func (s *Scene) Spawn(w *ecs.World, parent ecs.Entity) ([]ecs.Entity, error) {
	Register(w)
	if parent != 0 && !(*core.World)(w).Addressable(parent) {
		return nil, &ecs.Error{Op: spawnOp, Err: fmt.Errorf("parent %v: %w", parent, ecs.ErrDead)}
	}
	// One batch makes the entity limit all or nothing, and its ascending ids keep
	// siblings in the file's order.
	entities := make([]ecs.Entity, s.Len())
	if err := ecs.NewSpawner2[transform.Local, hierarchy.Name](w).SpawnBatch(entities, s.locals, s.names); err != nil {
		return nil, &ecs.Error{Op: spawnOp, Err: fmt.Errorf("%d nodes: %w", s.Len(), errors.Unwrap(err))}
	}

	var err error
	if w.Deferred() {
		err = s.completeDeferred(w, parent, entities)
	} else if err = s.complete(w, parent, entities); err != nil {
		for _, e := range entities {
			_ = w.Destroy(e) // it may have died with its parent
		}
	}
	if err != nil {
		return nil, &ecs.Error{Op: spawnOp, Err: err}
	}
	return entities, nil
}

// complete gives freshly spawned nodes their edges and optional components.
func (s *Scene) complete(w *ecs.World, parent ecs.Entity, entities []ecs.Entity) error {
	childOf, attachedTo := ecs.RelationOf[ecs.ChildOf](w), ecs.RelationOf[transform.AttachedTo](w)
	// Parents come first, so no source has children yet and the cycle check is free.
	for i, e := range entities {
		above := parent
		if s.parents[i] >= 0 {
			above = entities[s.parents[i]]
		}
		if above == 0 {
			continue
		}
		if err := childOf.Add(e, above); err != nil {
			return err
		}
		if err := attachedTo.Add(e, above); err != nil {
			return err
		}
	}
	if err := setAll(w, entities, s.offsets); err != nil {
		return err
	}
	if err := setAll(w, entities, s.bounds); err != nil {
		return err
	}
	return setAll(w, entities, s.extras)
}

// completeDeferred queues complete, behind a call that takes the nodes back if by
// then they have no parent to die with, or not all of complete could be queued.
func (s *Scene) completeDeferred(w *ecs.World, parent ecs.Entity, entities []ecs.Entity) error {
	engine, nodes := (*core.World)(w), slices.Clone(entities)
	var failed bool
	err := engine.Queue(spawnOp, 0, func() error {
		if failed || parent != 0 && !w.Alive(parent) {
			engine.DestroyNow(nodes...)
		}
		return nil
	})
	if err == nil {
		err = s.complete(w, parent, entities)
	}
	failed = err != nil
	return err
}

// setAll passes over the nodes that a hook has pruned from the finished tree.
func setAll[T any](w *ecs.World, entities []ecs.Entity, values []optional[T]) error {
	component := ecs.Of[T](w)
	for _, v := range values {
		if err := component.Set(entities[v.node], v.value); err != nil && !errors.Is(err, ecs.ErrDead) {
			return err
		}
	}
	return nil
}
