// Package replication groups the two ends of a watch: replicator works out who sees what and writes frames, and
// mirror applies them to a client's world. For real-time play a client also has a pilot, which paces and routes its
// inputs, predict, which runs their steps ahead, a controller, which joins the two, and motion, which gives poses to draw.
// Package view joins the mirrors into one world. None has a socket or a clock. The group has no code of its own.
//
// The group may import game, internal/rules and what is below them.
package replication
