// Package jetstream keeps a [store.Cluster] in NATS JetStream, so that many processes can run
// one game. Start with [Open].
//
// Every NATS server must have "sync_interval: always" in its jetstream block, as
// deploy/nats.conf does. Otherwise it acknowledges a record before that is on disk. A client
// cannot see this setting, so Open does not check it.
//
// Each log is a stream, and a record's number is its sequence there. Checkpoints and large
// records are in an object store, and leases in a key-value bucket. docs/jetstream.md gives the
// names, the limits and the permissions.
//
// A call repeats each of its steps for up to five seconds, or two for leases, and then fails.
// An election can take longer, so be ready to repeat any call. The store reconnects by itself.
package jetstream

// The files, from the top down:
//
//   - append, read, prune, remove, checkpoint, lease and post have the methods of the store, and setup makes a game's streams.
//   - index lists the logs, object stores large values in chunks, and size and reserve deal with an account's limits.
//   - stream has the operations on a stream, and cache a copy of one. audit and poll check a leader against the rest.
//   - request and connect talk to NATS, and layout names all that is stored there.
