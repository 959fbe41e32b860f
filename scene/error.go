package scene

import (
	"errors"
	"fmt"
)

// The causes of an [Error], for errors.Is, besides those of the file system.
var (
	// ErrTooLarge means that the file is over the [SizeLimit].
	ErrTooLarge = errors.New("file is too large")
	// ErrNoScene means that [Index] or [Named] does not pick out one scene.
	ErrNoScene = errors.New("cannot choose the scene")
)

// Error is a file that could not be loaded.
type Error struct {
	// File is the name that was given to [Load].
	File string
	// Line and Column count from 1, in characters of the JSON text. They are 0 if
	// the fault is not in that text.
	Line, Column int
	// Err is the cause. It names the node, scene, mesh, accessor or byte at fault.
	Err error
}

// Error returns the file, the position if there is one, and the cause.
func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d:%d: %v", e.File, e.Line, e.Column, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
