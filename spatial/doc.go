// Package spatial finds entities by where they are, or lately were.
//
// A world's [Index] has each entity with a transform.WorldPose. The entity is a point, unless it has a [Sphere] or a
// transform.Bounds. Searches are methods of a [View]. They allocate nothing, and give the same bits on every platform.
//
// How do I
//
//   - keep the index up: [Module], or [Index.Update] in a world with no schedule
//   - find what is near: [View.Within], [View.Nearest], [View.InBox]
//   - shoot, or test a line of sight: [View.Ray]
//   - look only at some entities: [With], [Without], [Except]
//   - search the past: [History], [Index.At]
package spatial
