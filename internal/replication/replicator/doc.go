// Package replicator works out what each player is sent of a world, and writes the frames that package mirror
// applies. It has no network and no clock.
//
// A sector has one [Planner], and a [Viewer] for each watch. For a frame it calls [Planner.Advance], and then
// [Planner.Frame] for every viewer. Both start from the world's change feed, so they cost what has changed.
// All state is kept by slot, in pages of 64 (page.go).
//
// # Who sees what
//
// An entity is guarded if it or an ancestor is restricted, and otherwise public. Everyone sees what is public, so a
// viewer's view (view.go) has only the guarded entities that they pass, and the rules that admit them (rule.go).
//
//  1. The tree (tree.go) places again each subtree that has been born, has died, or has a new parent, owner or rule.
//  2. Two spatial indexes, of entities and of sights, say what each move brings near whom (nearby.go, poses.go).
//  3. Both have the viewers whom that concerns review the entity. A review that changes anything goes on to its children.
//
// For searches that are rewound, it also remembers what has lately come into whose sight (seen.go).
//
// # Frames
//
//  1. Each replicated type has a column, a copy of the values that somebody sees, as they were last sent. Advance
//     brings those up to date, and encodes each change once (column.go, column_changes.go, rows.go, edge_list.go).
//  2. A frame is written from the pages in which something has changed that the viewer sees (encoder.go). Viewers whose own
//     rights play no part in it share its bytes.
//  3. A row that may be other for one player is worked out for them, for the last frame and for this, and the two are compared
//     (moment.go). It may name a hidden entity (mask.go, referrers.go), or be attached to one (poses.go).
//  4. A viewer who is new or has fallen behind (missed.go) gets a catch-up. A large one is written in slices, from a
//     frozen frame, and the frames since then are sent behind it (catch_up.go).
//
// # Events
//
// Events and handoffs happen between frames, and a player may hear of them much later (events.go). So
// [Visibility] notes, as each happens, who can see the few entities that it is about.
package replicator
