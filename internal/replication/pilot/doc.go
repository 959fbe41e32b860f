// Package pilot is the timing of a client that plays in real time. It has no goroutine, socket or clock: every
// time is a duration on the caller's own monotonic clock.
//
// A [Pilot] is the client's stream of inputs. It knows which sector has the player's entity, when the next input
// is due, and which inputs must be sent. Its driver
//
//  1. gives [Pilot.Observe] the state of every Controlled message, and watches the sectors that [Pilot.Needs];
//  2. samples an input and gives it to [Pilot.Add] for as long as one is [Pilot.Due];
//  3. sends what [Pilot.Take] returns;
//  4. calls [Pilot.Break] when the connection has gone.
//
// A [Playhead] says which moment of a sector to draw, so that there is nearly always a later frame to move towards.
package pilot
