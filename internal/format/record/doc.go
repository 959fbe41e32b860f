// Package record is the bytes that a sector keeps: the records of its log, and its checkpoints.
// docs/formats.md specifies them.
//
// A [Record] is a [Head] and some entries. Each [Entry] has events, grouped by their cause in a [Transaction], a
// change to the world, and changes to the [Ledger], a key-value map of the sector's other state. [Builder] writes
// a record and [Decode] reads one. A checkpoint is a [State]: the head, the world and the ledger after one record.
//
// A record names its types by number. The writer keeps a [Numbering], and readers a [Table], which they fill from
// a checkpoint's ledger or from earlier records. [Open] reads a record's head with no types at all.
package record
