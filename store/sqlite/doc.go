// Package sqlite keeps a [store.Store] in a data folder, on SQLite in WAL mode with full
// sync. The folder must be on a local disk.
//
//   - Run a game on a folder: [Open]. A folder has one writer at a time.
//   - Look at a folder, whether or not its game is running: [OpenReader].
//   - Look at a stopped game, and keep it from starting: [OpenStopped].
//   - Copy a folder: [Backup]. Copying the files of a running game is not safe.
//
// A data folder holds the database, orrery.db, its lock, and orrery.reserve, whose bytes keep room on the
// disk in reserve. While a game runs and after a crash, orrery.db-wal has its last commits,
// orrery.db-shm indexes them, and orrery.db-ack names the latest. A folder that has lost
// commits is refused with [ErrIncomplete].
//
// Appends that wait at the same time share one transaction and one sync. A large record
// or checkpoint is written and removed in parts of 256 KiB, and other appends go between
// the parts. Pruning frees pages for reuse: the database stops growing and does not
// shrink, and a backup holds only the pages in use. What is deleted is overwritten, and has left the
// folder's files within 30 seconds, unless a reader stays open.
//
// Each byte is written to the disk twice, first to the WAL and then to the database. Zeros follow it in the same way when it is pruned. Each
// transaction writes about four pages whole, and one more for each further log in it.
//
// On WebAssembly the package compiles, and its functions fail with [errors.ErrUnsupported].
package sqlite

// The files:
//
//   - A write goes from writer, through blob if it is large, to committer, which keeps the reserve and the wal in bounds.
//   - remove deletes a log, and scrub takes what is deleted out of the files.
//   - reader has the queries, and snapshot finds a way to read a folder that may be another user's.
//   - mark and ack record how far the last writer got, and loss checks a folder against them.
//   - open, folder, format and connection set a database up.
