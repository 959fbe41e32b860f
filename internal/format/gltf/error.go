package gltf

import (
	"fmt"

	"github.com/orrery/orrery/internal/value/jsontree"
)

// Error says what is wrong with a file, in words meant for its author. It does
// not know the file's name.
type Error struct {
	// Line and Column count from 1, in characters of the JSON text. They are 0 for
	// an error in the GLB container or the encoding, where Message gives the byte.
	Line, Column int
	// Message names the node, scene, mesh or accessor at fault, if there is one.
	Message string

	offset int // in the JSON text, until Parse turns it into Line and Column
}

// Error returns the position, if there is one, and the message.
func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

func errorAt(offset int, format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...), offset: offset}
}

func errorAtByte(offset int, format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf("byte %d: %s", offset, fmt.Sprintf(format, args...))}
}

// reading is shared by the values of one file, and keeps the first error in them. After an error every
// list and object reads as empty, so the code that reads them need check only where it would go wrong.
type reading struct{ err *Error }

// failf records an error at v, unless there has been one.
func (v value) failf(format string, args ...any) {
	if v.err == nil {
		v.err = errorAt(v.offset, format, args...)
	}
}

// within is called after reading an item of a list. If that has failed, it names the item in the message.
func (r *reading) within(kind string, index int, name string) {
	if r.err != nil {
		r.err.Message = label(kind, index, name) + ": " + r.err.Message
	}
}

// label gives, for example, `node 3 "Turret"`.
func label(kind string, index int, name string) string {
	if name == "" {
		return fmt.Sprintf("%s %d", kind, index)
	}
	return fmt.Sprintf("%s %d %q", kind, index, jsontree.Shorten(name))
}

// available says which indices of a kind exist.
func available(kind string, count int) string {
	if count == 0 {
		return "the file has none"
	}
	return fmt.Sprintf("the last is %s %d", kind, count-1)
}
