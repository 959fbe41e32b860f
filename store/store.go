package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"unicode/utf8"
)

// MaxName is the most bytes in the name of a log or the id of a checkpoint. Either may be
// any valid UTF-8 that is not empty.
const MaxName = 200

// MaxSequence is the highest number that a log may begin with.
const MaxSequence = 1 << 61

// The causes of errors, for errors.Is.
var (
	// ErrConflict means that an append was not made, because another record has its
	// number or the record before it does not exist.
	ErrConflict = errors.New("the log is not at the expected record")
	// ErrNotFound means that there is no such checkpoint.
	ErrNotFound = errors.New("no such checkpoint")
	// ErrName means that a name or id is empty, too long or not UTF-8.
	ErrName = errors.New("invalid name")
	// ErrNewer means that a store's format is newer than this build can read.
	ErrNewer = errors.New("it was written by a newer Orrery")
	// ErrFull means that a write was refused for lack of room. A host answers it by pruning.
	ErrFull = errors.New("the store is full")
	// ErrClosed means that the store has been closed.
	ErrClosed = errors.New("the store is closed")
)

// Record is one entry of a log. Its Data is the reader's own.
type Record struct {
	Sequence uint64
	Data     []byte
}

// Reader is the part of a [Store] that changes nothing. A log that was never appended to
// reads as empty.
type Reader interface {
	// Logs returns the name of each log that has a record, sorted.
	Logs(ctx context.Context) ([]string, error)
	// Bounds returns the numbers of a log's first and last records, or two zeros.
	Bounds(ctx context.Context, log string) (first, last uint64, err error)
	// Read yields in order the records numbered from on, at least up to the last that was
	// committed before the call. It ends after an error. The loop may use the store.
	// It costs in proportion to the records that the loop takes, however many follow them.
	Read(ctx context.Context, log string, from uint64) iter.Seq2[Record, error]
	// Checkpoints returns the ids of a log's checkpoints, sorted.
	Checkpoints(ctx context.Context, log string) ([]string, error)
	// Checkpoint returns a checkpoint, or fails with [ErrNotFound].
	Checkpoint(ctx context.Context, log, id string) ([]byte, error)
}

// Store keeps logs. Its methods may be called from many goroutines, and keep no slice
// that they are given. Records and checkpoints may have any size up to 1 GiB.
type Store interface {
	Reader

	// Append adds a record with the given number, which must be one more than the log's
	// last. There are three outcomes.
	//
	//   - nil: the record is committed, and will survive a crash.
	//   - [ErrConflict]: it is not, and never will be.
	//   - Any other error: unknown. It may be committed, now or later.
	//
	// Repeating an append is safe, and is how to learn an unknown outcome: it returns nil
	// if the log has the same bytes under that number.
	Append(ctx context.Context, log string, sequence uint64, data []byte) error
	// Begin is Append for the first record of a log, which may have any number from 1 to
	// [MaxSequence], as in a copy of a log that has been pruned. If the log has records, it is
	// a repeat or a conflict. Nothing else may be writing to the log.
	Begin(ctx context.Context, log string, sequence uint64, data []byte) error
	// Prune removes the records numbered below before. It always keeps the last.
	Prune(ctx context.Context, log string, before uint64) error

	// Remove removes a log and its checkpoints, if the log's last record has the given number, and otherwise
	// fails with [ErrConflict]. For a log with no record it removes any checkpoints and returns nil. After
	// another error the outcome is unknown: repeat the call. A crash leaves the log whole or removed.
	//
	// The store keeps nothing of a removed log, and record 1 begins a new one of that name. An append to
	// the old log whose outcome was unknown never lands in the new.
	Remove(ctx context.Context, log string, last uint64) error

	// PutCheckpoint stores a checkpoint durably, whole or not at all. An id is only ever
	// used for the same bytes.
	PutCheckpoint(ctx context.Context, log, id string, data []byte) error
	// DeleteCheckpoint removes a checkpoint, if it exists.
	DeleteCheckpoint(ctx context.Context, log, id string) error

	// Close releases the store. Calls that follow fail with [ErrClosed].
	Close() error
}

// CheckName returns an error that wraps [ErrName] unless name can be the name of a log or
// the id of a checkpoint. Every store applies it to every name that it is given.
func CheckName(name string) error {
	switch {
	case name == "":
		return fmt.Errorf("%w: it is empty", ErrName)
	case len(name) > MaxName:
		return fmt.Errorf("%w: %.20q... has %d bytes, and the most is %d", ErrName, name, len(name), MaxName)
	case !utf8.ValidString(name):
		return fmt.Errorf("%w: %q is not UTF-8", ErrName, name)
	}
	return nil
}
