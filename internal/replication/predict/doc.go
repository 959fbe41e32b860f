// Package predict runs a game's steps ahead of the server, over a client's mirrors. It has no goroutine, socket or
// clock, and never writes a replicated value of a mirror: what it predicts is kept in a [Body] for each entity.
//
// The driver of a [Predictor]
//
//  1. gives [Predictor.Receive] every frame and state, once it has been applied to its mirror;
//  2. calls [Predictor.Reconcile] whenever the state that its pilot goes by, or its stream, has changed, and
//     [Predictor.Stop] when it steers nothing;
//  3. gives [Predictor.Step] each input that it samples;
//  4. hands on what [Predictor.TakeEffects] returns, and draws [Predictor.Hero] and [Predictor.Spawns].
//
// Times are durations on the driver's own monotonic clock. The WebAssembly module is built on this package, so it
// imports nothing for networks or compression.
package predict
