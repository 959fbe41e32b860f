// Package sector is one sector of a game as a state machine. It has no goroutine, lock, socket, store or
// clock, so the live runner, a manual host, gametest and the simulator all get the same behaviour from it.
//
// # Driving it
//
// [Seed] makes the [Machine] of a new sector, and [Load] that of one whose log has been read. The driver gives
// it [Start], and then any other [Input], each through [Machine.Step] and with the time. An input is done whole,
// with all that the rules ask for in turn, before Step returns.
//
// Nothing that the machine does is told to anyone at once. [Seal] ends the record that is being filled, and
// [Machine.TakeBatches] hands it out as a [Batch], along with the mail, frames and answers that wait for it. The
// driver must
//
//  1. take the batches after every Step, as some inputs seal by themselves;
//  2. append their records in order, each followed by its blobs, and deliver the rest of a batch only once those are durable;
//  3. give [Durable] from time to time, so that the machine can forget what no reload will need.
//
// It also delivers what [Machine.TakeMotion] returns, which waits for nothing.
//
// It may go on giving inputs while a record is being written. They all go into the next, which groups commits.
//
// # Failure
//
// If Step returns an error the world may be half changed. The driver writes the batches that it has been given,
// throws the machine away and loads another from the log. It gives that one the same [Memory], which has what
// the failure has taught: the entity, timer or command to blame.
//
// The group may import game, internal/replication and what is below them. It may not import sync, net or os.
package sector
