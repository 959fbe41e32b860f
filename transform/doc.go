// Package transform gives entities a place in space.
//
// An entity's [Local] pose is relative to the entity that it is [AttachedTo],
// or to the world if there is none. [Space.Propagate] turns local poses into
// each entity's [WorldPose].
//
// Attachment is separate from ownership: AttachedTo says "my pose is relative
// to it" and ecs.ChildOf says "I die with it". Neither implies the other.
package transform
