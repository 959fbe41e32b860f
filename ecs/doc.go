// Package ecs is an entity-component-system library built for trees of entities.
//
// How do I
//
//   - make a world: [NewWorld]
//   - spawn entities: [World.Spawn], [World.SpawnBatch], or [NewSpawner2] and its kin for speed
//   - read and write a component: [Of]
//   - keep one value per world: [ResourceOf]
//   - loop over entities: [NewQuery2] and its kin, with [With], [Without] and [Related]
//   - change all that a query matches: [SetAll], [RemoveAll], [DestroyAll]
//   - flip a tag often: [Sparse]
//   - loop in order, by group or on several cores: [OrderBy], [OrderByTarget], [GroupBy], [Parallel]
//   - read the components of a parent, a target or the children: [NewProjection1]
//   - treat several components alike: [Implement]
//   - keep an entity in one state at a time: [ExclusiveIn]
//   - build a tree: [World.SetParent], [World.Parent], [World.Children]
//   - link entities in other ways: [RelationOf]
//   - own something outside the world: [Component.OnRemove]
//   - learn what changed: [Component.Watch]
//   - name an entity across worlds: [World.SetKey]
//   - choose an entity's id: [World.AllocateID], [World.SpawnAt]
//   - work without Go types, in a tool: [World.Components], [World.Read], [World.Write], [ParseFilter]
//
// # Deferral
//
// A structural change adds or removes an entity, a component, an edge or a key.
// Inside a query loop, a hook or [World.Defer] the world is deferred: such
// changes are queued, and applied in order when the outermost of those scopes
// ends. Reads see only what has been applied.
//
// # Pointers
//
// A pointer to a component is valid until the next structural change is applied
// to any entity of the world. A write through it is noticed only if it is made
// straight after [Component.Mut], or in the loop iteration that gave the
// pointer; after any other, call [Component.Modified].
//
// # Goroutines
//
// One goroutine owns a world at a time. Worlds share nothing.
package ecs

//go:generate go run ./internal/arity
