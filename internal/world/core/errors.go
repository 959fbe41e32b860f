package core

import (
	"errors"
	"fmt"
	"strings"

	"github.com/orrery/orrery/internal/world/entity"
)

// The causes of an Error. Package ecs documents them.
var (
	ErrDead        = errors.New("entity is not alive")
	ErrMissing     = errors.New("entity does not have the component")
	ErrCycle       = errors.New("edges form a cycle")
	ErrRule        = errors.New("rule violated")
	ErrKeyInUse    = errors.New("key is in use")
	ErrNotReserved = errors.New("id is not reserved")
	ErrUnknown     = errors.New("not registered in this world")
	ErrValue       = errors.New("unsuitable value")
	ErrDerived     = errors.New("component is derived and cannot be written")
	ErrTrait       = errors.New("component is a trait, which only reactors write")
	ErrDeferred    = errors.New("not allowed while the world is deferred")
	ErrQueueFull   = errors.New("too many queued changes")
)

// Error is a failed operation.
type Error struct {
	Op        string // the operation, such as "Set"
	Entity    Entity // the entity it was for, if any
	Component string // the component or relation it named, if any
	System    string // the system that asked for it, if it was queued by one
	Err       error  // the cause
}

func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString(e.Op)
	if e.Component != "" {
		text.WriteString(" " + e.Component)
	}
	if e.Entity != 0 {
		text.WriteString(" on entity " + e.Entity.String())
	}
	if e.System != "" {
		fmt.Fprintf(&text, " by system %q", e.System)
	}
	text.WriteString(": " + e.Err.Error())
	if errors.Is(e.Err, ErrDead) && e.Entity.Index()>>entity.GhostShift != 0 {
		text.WriteString("; if a search has found it as a ghost, only its own sector can change it")
	}
	return text.String()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func failure(op string, e Entity, kind *Kind, cause error) error {
	err := &Error{Op: op, Entity: e, Err: cause}
	if kind != nil {
		err.Component = kind.name
	}
	return err
}

// PanicError is a panic that the engine recovered from a callback.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // the stack at that moment
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v\n%s", e.Value, e.Stack) }

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
