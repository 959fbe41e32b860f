// Package game is how the rules of an authoritative game are written. A host runs them.
//
// A command is a player's intent. Its Validate reads the world and may reject it. Its
// Apply then emits events, which are facts, and reactors turn those into changes to the
// world. All of that is one transaction: if any part fails, none has happened.
//
// How do I
//
//   - make a game: [NewPlugin], [New]
//   - publish types: [DefineTrait], [DefineEvent], [DefineCommand], [DefineComponent]
//   - carry out a command: [Handle]
//   - change the world: [React], [ReactShared], [Set]
//   - pick something up, or put it down: [Reparent], [AttachToSocket], [Pose]
//   - run systems each tick, and emit events from them: [Load], [SectorOf]
//   - do something later: [Decision.EmitAt], [Reaction.EmitAt]
//   - keep fast-changing values out of the log: [Checkpointed], [Configure]
//   - let other plugins contribute: [DefineSlot], [Fill]
//   - send a tree or a message to another sector: [Reaction.Handoff], [Reaction.Send]
//   - show state to players, and hide some: [Replicated], [Restrict]
//   - answer a player's question: [DefineRequest], [Answer]
//   - move a hero by the keys, with prediction: [DefineInput], [Control], [Controller], [Simulate]
//   - find what is near, or what a player has aimed at: [Check.Space], [Step.SpaceAsSeen]
//   - test rules: package gametest
//
// # Mistakes
//
// Inside a transaction nothing returns an error. A mistake, such as writing a type that
// the reactor has not declared or naming a dead entity, ends the function at once and
// fails the transaction.
package game
