// Package transform gives entities a place in space.
//
// An entity's [Local] pose is relative to the entity that it is [AttachedTo],
// or to the world if there is none. [Space.Propagate] turns local poses into
// each entity's [WorldPose].
//
// How do I
//
//   - give a subtree another owner and spatial parent: [Space.Reparent]
//   - make one entity follow another: [Space.Attach], [Space.AttachToSocket]
//   - read or set a pose in world terms, between passes: [Space.Pose], [Space.SetPose]
//   - find how much room a subtree takes: [Space.Bounds]
//   - propagate once a tick: [Module]
//
// Attachment is separate from ownership: AttachedTo says "my pose is relative
// to it" and ecs.ChildOf says "I die with it". Neither implies the other.
package transform
