// Package core stores a world: its entities, their components and the edges between them. It knows
// types only at run time. Package ecs puts typed handles on it and documents the contracts, and
// Orrery's other packages convert an *ecs.World to a *[World].
//
// # Storage
//
// An id names a slot of the entity index (package entity), which says where the entity's row is.
// Entities with the same components share a table, with a column for each (package mem). A sparse tag is
// in no table, and has a bit for each slot. A
// [Relation] keeps its edges by slot (package edge), so edges never split tables. A uint32 that stands
// for an entity is always its slot.
//
// That layout is for the packages under internal/world, which get it from layout.go. Others read through
// [Component.Get] and read.go, copy in bulk through [Located], [Arrival] and [Copy], deal in ids through an
// [Allocator], and give rows to user code through a [Cursor].
//
// # Changing a world
//
// User code always runs inside a scope (scope.go): a loop, a hook, a system or [World.Defer]. There a
// structural change is queued (queue.go), and the queue is applied in order when the outermost scope
// ends (flush.go). So no table changes under user code, and no operation is entered twice. Outside a scope, a
// change that concerns no hook or tracker is made without opening one.
//
// Adding a component shows the whole path:
//
//  1. [Component.BeginSet] (set.go) checks the call and queues a command, with the value in a staging column.
//  2. When the command's turn comes, the cached transition to the other table (transition.go) runs
//     the remove hooks of whatever the component replaces.
//  3. Trackers let go of the entities that will stop matching, while their values can still be read.
//  4. The function move takes the row to the other table (move.go).
//  5. The change is published to the feed, trackers take in their new members, and add and set hooks run.
//
// Spawns (spawn.go, spawner.go), destroys (destroy.go), edges (link.go, unlink.go) and changes to all the matches
// of a query (batch.go) keep that order. An
// [Arrival] spawns many entities, all or nothing, for loads, prefabs and moves between worlds. Every one
// of them gets its row from the function place, which takes a run of entities.
//
// A method that ends in Now takes living entities and does not queue. It is for packages that compose
// operations of their own, inside [World.Do] or a scope that they hold (atomic.go).
//
// # Hearing of changes
//
// Engine code subscribes a [Watcher] to the change feed (feed.go) of a component, a relation, the keys
// or all entities. It gets a set of the slots that have changed, or a call for each [Change]. Three
// things work out changes that no call announces, and publish them in the same way:
//
//   - A [Tracker] finds the entities that start and stop matching a [Filter] (tracker.go, tracker_table.go).
//   - A loop's writes are found by comparing its rows with a copy (loop_writes.go).
//   - An [Exposure] finds writes through references that game code was given only to read (exposure.go).
//
// User code has hooks instead (hook.go, hook_guard.go). They run when the world is consistent, in the order of their
// registration, and may panic or ask for more changes. The callbacks of settle.go run once the queue is empty.
//
// What nobody watches costs nothing. Tables, transitions and relations cache whether anyone must be told,
// and the function refresh recomputes those caches when a hook, tracker, watcher or rule comes or goes.
//
// # Where the rest is
//
//   - Types: registry.go, kind.go, component.go, relation.go, resource.go
//   - Special components: alias.go, derived.go, exclusive_group.go, sparse.go, trait.go, shield.go
//   - Queries: filter.go, match.go, row_filter.go, query.go, cursor.go, run_finder.go, projection.go, visitor.go, order.go, parallel.go
//   - For package transform: forecast.go, compensate.go, retarget.go
//   - For schedules and hosts: reason.go, destroy_later.go, transit.go, activities.go
//
// [World.Check] verifies the invariants, and tests call it after each step. A new structural operation
// needs a command in the queue, a call of place or move, and a publish for each thing that it changes.
package core
