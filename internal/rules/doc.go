// Package rules runs a game's commands and reactors. It is the engine behind package game, which adds the Go
// types and holds the contracts, and it imports nothing from there.
//
// Package game fills in a [Plugin] for each of the user's. [New] checks them against each other (linker.go), sets
// up a world as a dry run, and lists what is sent to players (manifest.go). The [Game] never changes afterwards.
//
// [Game.Install] gives a world an [Engine]. Its caller takes a command through these steps:
//
//  1. [Engine.Decide] decodes the payload, calls the handler's validate and apply, and gives each event to its
//     reactors. [Engine.React] does the last part for an event that has no command.
//  2. Each of those calls gets a [Scope], which checks what the function has declared, copies values, and writes
//     only to the overlay of the [Tx]. So a failure leaves no trace.
//  3. [Tx.Commit] changes the world and numbers the events.
//  4. The caller carries out [Engine.Effects]: timers, handoffs, messages and the like.
//
// Steps, which run for every input, take a shorter way. A [Stepper] gives each the same Scope, keeps the few values that it
// writes, and then puts them in the world or, for a client that predicts, in a [Body].
//
// To let reactors do something new, add a method to Scope and its typed wrapper to package game. If it acts
// outside the world, it is a new [EffectKind].
package rules
