// Package host runs a game's sectors, durably. A command that it has acknowledged is never
// lost or applied twice, and neither is a tree or a message that crosses between sectors.
//
// How do I
//
//   - start a game, or resume it: [Start], [Host.Add]
//   - run it on several machines: a store.Cluster as the [Config]'s Store
//   - give a command: [Host.Submit]
//   - let players connect: [Host.Handler]
//   - look at a world: [Host.Do], or from a tool [Host.Peek] and [Host.Recent]
//   - feed the events to a database: [Host.Follow]
//   - find a player's ship: [Host.Locate]
//   - run a test or a simulation tick by tick: [Config], [Host.Step]
//   - free an idle sector's memory: [Host.Unload]
//   - check that today's reactors give yesterday's results: [Replay]
//   - move a stopped game to another store: [Copy]
//   - stop: [Host.Close]
//
// A sector is a world with its own goroutine and its own log. Commands run between its
// ticks. It commits in the background, and says nothing that is not yet durable.
package host
