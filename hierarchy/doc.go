// Package hierarchy walks, names and signals trees of entities, over
// [ecs.ChildOf] or any other exclusive relation.
//
// How do I
//
//   - get a handle: [Of], [Over]
//   - look upwards: [Tree.Root], [Tree.Depth], [Tree.Ancestors], [Tree.IsAncestor]
//   - look downwards: [Tree.ChildCount], [Tree.Descendants], or [Tree.Walk] to
//     skip branches
//   - find an entity by its [Name]: [Tree.Find], [Tree.FindPath], [Tree.Path]
//   - send an event up or down a tree: [EventsOf]
//
// # Changes during a walk
//
// A walk, a loop or the sending of an event defers the world, as a query loop
// does. It therefore sees exactly the tree that there was when it began: it still
// reaches an entity that its callback has destroyed or reparented, and never one
// that its callback has spawned or linked. Those changes are applied when the
// outermost scope ends. Writes to existing components, names among them, show at
// once.
//
// Walks may nest. A panic ends the walk's scope, as [ecs.World.Defer] does, and
// goes on to the caller. No walk recurses, and on a cycle each entity is reached
// once.
//
// The workers of [ecs.Parallel] may call any method of a [Tree] made before the
// loop, but none of [Events].
package hierarchy
