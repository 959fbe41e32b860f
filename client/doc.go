// Package client connects a Go program to a host as a player. It also builds for js/wasm.
//
//   - Connect with [Dial]. The client reconnects by itself from then on.
//   - [Client.Watch] gives a sector's [Mirror], an ordinary ecs.World with the server's ids.
//   - Call [Client.Update] from the goroutine that owns the mirrors, in each turn of the game's loop
//     or whenever [Client.Ready] says so. It applies frames, runs shared reactors, and calls the
//     functions of the [Config] with events, gaps and handoffs.
//   - Act in a sector with [Client.Command], and ask with [Request].
//   - Reach the entity with a key, wherever it is, with [Client.CommandFor], [RequestFor] and [Client.Locate].
//   - Have several commands under way, in order, with [Client.StartCommand].
//   - Steer an entity in real time with [Control]. Read what is predicted with [Predicted], and hear of it with [OnEffect].
//   - Draw smoothly between frames with a [Motion].
package client

// Reading the source: connection.go keeps a socket open, and hands each message on. A frame goes to watch.go,
// which queues it for update.go. A call starts in call.go, is sent by call_send.go when sequencer.go allows,
// and ends or goes round again in call_outcome.go. One lock, Client.mu, guards all that they share.
// control.go and motion.go are thin: the work is done by the packages of those jobs in internal/replication.
