// Package physics puts Box2D behind a [schedule.Module]. It shows how to wrap a
// library that keeps its own objects, so that they can be moved, cloned and
// destroyed with the entities, by code that knows nothing of the library.
//
// How do I
//
//   - give a world physics: [Module]
//   - give an entity a body: [NewBody], and set the result as a component
//   - push a body, or read its speed: [Body.Push], [Body.State]
//   - put a body somewhere else: write its transform.Local
//   - join two bodies: [NewJoint], and set the result on an edge between them
//   - take a vehicle to another world: snapshot.Move
//   - see what Box2D holds: [Census]
//
// To watch a car change worlds: go run ./examples/physics/drive
//
// # Poses
//
// Box2D works in the XY plane, in metres, kilograms, seconds and radians. A body is
// at its entity's world pose. Height, tilt and scale are kept, and mean nothing to
// it. If that pose is changed between steps, directly or through a spatial parent,
// the body jumps there with the velocity that it had. So attach the parts of a
// vehicle to one root, and it can be placed by that root alone. Within a step only
// Box2D moves a body: attachment does not hold two together, and a [Weld] does.
//
// # Who owns a handle
//
// Hooks make and free every Box2D object. The snapshot policies only turn a [Body]
// into a [BodyState] and a [Joint] into a [JointDef], and back. A move that fails
// before its add hooks has therefore acquired nothing, and one that fails during
// them is undone by the remove hooks.
//
// Contacts and the solver's cached impulses do not travel. A copy starts awake with
// the same velocity, and its path is then close to the original's, not identical.
//
// # Goroutines
//
// Worlds may run on separate goroutines, but their Box2D steps take turns, because
// the library writes to package variables during a step.
package physics
