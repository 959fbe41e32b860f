package rules

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/internal/world/spell"
)

// Scope is one call of a user's function in a transaction. Package game wraps it in a Check,
// a Decision, a Reaction or a Step, each with only the methods that its kind of function may use.
//
// A method that is misused fails the transaction and panics, which ends the function.
type Scope struct {
	tx      *Tx // nil once the function has returned
	plugin  *Plugin
	reactor *Reactor // nil for any other function
	event   Emitted
	err     error
	// stepper is set for the scope in which a stepper runs all its steps, and isPredicate for that of a visibility rule.
	stepper     *Stepper
	isPredicate bool
	// lease ends the function's spatial views along with it.
	lease search.Lease
	// Wrapper is package game's wrapper of the scope, kept for the many calls of a predicate or a step.
	Wrapper any
	// read is the handle of the component that Get was last allowed to read, of the type readType.
	read     *handle
	readType reflect.Type
}

// Tx returns the transaction.
func (s *Scope) Tx() *Tx {
	if s.tx == nil {
		panic("game: a Step, Check, Decision or Reaction is used after its function has returned; hand on values, not it")
	}
	return s.tx
}

// end is called when the function has returned.
func (s *Scope) end() {
	s.tx = nil
	s.lease.End()
}

// Engine returns the engine that runs the transaction.
func (s *Scope) Engine() *Engine { return s.Tx().engine }

// Player returns who gave the command, if there is one.
func (s *Scope) Player() Player {
	return Player{ID: s.Tx().player.ID, Roles: slices.Clone(s.tx.player.Roles)}
}

// Must fails the transaction if there is an error.
func (s *Scope) Must(op string, e Entity, name string, err error) {
	if err != nil {
		s.fail(&core.Error{Op: op, Entity: e, Component: name, Err: err})
	}
}

func (s *Scope) fail(err error) {
	if s.err == nil { // the function may have recovered from an earlier one
		s.err = err
	}
	panic(s.err)
}

func (s *Scope) mustBeDurable(op string) {
	if s.reactor != nil && s.event.Definition.Durability == Transient {
		s.Must(op, 0, "", ErrTransient)
	}
}

func (s *Scope) mustBeServer(op string) {
	if s.reactor != nil && s.reactor.Shared {
		s.Must(op, 0, "", fmt.Errorf("%w: a shared reactor cannot do this", ErrUndeclared))
	}
}

// Emit adds an event to the transaction.
func (s *Scope) Emit(event any) {
	e, err := s.Engine().Game.NewEvent(s.plugin, event)
	s.Must("Emit", 0, "", err)
	if e.Definition.Durability != Transient {
		s.mustBeDurable("Emit")
	}
	s.mustHaveRoom("Emit")
	s.tx.Emitted = append(s.tx.Emitted, e)
}

func (s *Scope) mustHaveRoom(op string) {
	if len(s.Tx().Emitted)+len(s.tx.effects) >= MaxCascade {
		s.Must(op, 0, "", fmt.Errorf("%w: the limit is %d", ErrCascade, MaxCascade))
	}
}

// Now returns the time of the transaction.
func (s *Scope) Now() time.Time { return s.Tx().At }

// Rand returns random numbers that are only used up if the transaction commits.
func (s *Scope) Rand() *rand.Rand {
	if s.Tx().random == nil {
		s.tx.random = new(s.tx.engine.Random)
	}
	return rand.New(s.tx.random)
}

// Reply sets the value that goes back with a command's result.
func (s *Scope) Reply(value any) {
	s.Tx()
	if value == nil {
		s.Must("Reply", 0, "", fmt.Errorf("%w: it is nil", core.ErrValue))
	}
	t, replies := reflect.TypeOf(value), s.tx.engine.replies
	var err error
	if replies[t] == nil {
		replies[t], err = newReply(t)
		s.Must("Reply", 0, "", err)
	}
	s.tx.Reply, err = replies[t].encode(value, MaxCommand)
	s.Must("Reply", 0, "", err)
}

func newReply(t reflect.Type) (*Definition, error) {
	encoder, err := codec.NewEncoder(t)
	if err != nil {
		return nil, err
	}
	return &Definition{Kind: "reply", Name: spell.Type(t), encoder: encoder, Type: ReplyType(encoder.Schema)}, nil
}

// NewID reserves an id for a reactor of this transaction to spawn.
func (s *Scope) NewID() Entity {
	s.mustBeServer("NewID")
	s.mustBeDurable("NewID")
	e, err := s.Tx().allocate()
	s.Must("NewID", 0, "", err)
	return e
}
