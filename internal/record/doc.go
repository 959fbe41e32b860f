// Package record is what a sector keeps in a store: the records of its log and its
// checkpoints, and how to read its state back from them with none of the game's code.
// docs/formats.md specifies the bytes.
package record
