// Package schedule runs a world's systems, tick by tick.
//
// How do I
//
//   - run code once a tick: [Of], [Schedule.Add], [System.Run]
//   - hear when an entity starts to match, changes or stops matching: [Match], [OnUpdate]
//   - read a member's parent, targets or children, even after it has died: [Project]
//   - say when a system runs: [In], [After], [Before], [On]
//   - package systems for reuse: [Module]
//   - send a message to the end of the tick: [EventsOf]
//   - keep an entity until the tick ends: [Schedule.DestroyLater]
//   - tick in real time, or from a game's own loop: [Runner]
//   - change levels: [Runner.QueueTransition]
//
// # A tick
//
// The phases run in order, and within each its systems. A system drains its inbox
// in the order of arrival, then calls Run, then Each. The world is deferred
// meanwhile, and what the system queued is applied before the next one starts.
// After the last, events are delivered and held destroys applied.
//
// # Failures
//
// A callback that panics is reported to the world's error handler, as an
// [ecs.Error] with the system's name, and the tick goes on with the next callback.
// A mistake in setting up, such as a name used twice, panics.
package schedule
