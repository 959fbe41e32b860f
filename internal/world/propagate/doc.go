// Package propagate turns local poses into world poses, for package transform. It works straight on a
// world's slots, edges and columns, which is why it lies beside them.
//
// A [Pass] keeps a list of the entities in which parents come before their children (order.go). Spawning and
// reparenting only set a bit, and the next run mends the list (relink.go). When much of the world has
// changed, a run sweeps the list (sweep.go). Otherwise it walks down from what is stale (walk.go), and hands
// package kernel a whole subtree where that lies in one block of rows (block.go).
//
// Both are fast only if the list is depth first and each table's rows are in its order. Changes
// wear that away, and [Pass.Reorder] restores it a little at a time (reorder.go).
package propagate
