package rules

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules/overlay"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/world/core"
)

// MaxCascade is how many events one transaction may have.
const MaxCascade = 10_000

// Player has the fields of game.Player. As it has no name of its own, each is assignable to the other.
type Player = struct {
	ID    string
	Roles []string
}

// Tx is a transaction that has been worked out and not yet committed: a command or an event, with all the
// events and changes that follow from it.
type Tx struct {
	overlay.Overlay
	// Transaction is complete once it is committed, with the events that are logged.
	record.Transaction
	// Emitted has every event, in order.
	Emitted []Emitted
	Reply   record.Value
	// Reacted means that a reactor ran for an event that is logged.
	Reacted bool
	// ReadEntities has those whose checkpointed components a reactor has read, and ReadResources such resources.
	// The log must hold their values for a replay to agree.
	ReadEntities  []Entity
	ReadResources []*core.Resource

	engine  *Engine
	player  Player
	effects []Effect
	timers  uint64
	random  *rand.ChaCha8 // a copy of the engine's, from its first use on
	roots   int           // how many of Emitted came from the cause
	// replayed has the ids that a replay has yet to hand out.
	replayed []Entity
	writes   *[]Write // nil except in RunShared
	err      error
}

func (e *Engine) begin(cause record.Cause, events ...Emitted) *Tx {
	tx := &Tx{engine: e, Emitted: events, timers: e.Timers}
	tx.World, tx.Cause, tx.At, tx.Timer = e.World, cause, e.Now, e.Timers
	return tx
}

func (e *Engine) beginFor(player Player) *Tx {
	tx := e.begin(record.Cause{Player: player.ID})
	tx.player = player
	return tx
}

// React works out an event that comes from the sector itself, or from another. If it
// fails it has left no trace. Its reactors may spawn at the given ids, which are reserved.
func (e *Engine) React(from string, event Emitted, ids ...Entity) (*Tx, error) {
	tx := e.begin(record.Cause{From: from}, event)
	for _, id := range ids {
		tx.AddReserved(id)
	}
	return tx.cascade()
}

// ReactTo is React for a message to an entity.
func (e *Engine) ReactTo(addressee Entity, from string, event Emitted) (*Tx, error) {
	return e.begin(record.Cause{From: from, Addressee: addressee}, event).cascade()
}

// ReactAt is React for an event of the sector's own, whose reactors see a given time.
func (e *Engine) ReactAt(now time.Time, event Emitted) (*Tx, error) {
	tx := e.begin(record.Cause{}, event)
	tx.At = now
	return tx.cascade()
}

// ReactFor is React for an event that a player's step has emitted.
func (e *Engine) ReactFor(player string, event Emitted) (*Tx, error) {
	return e.begin(record.Cause{Player: player}, event).cascade()
}

// WithoutReactors returns a transaction that has an event, and none of its reactors' work. It has no roots, so a
// replay runs none either.
func (e *Engine) WithoutReactors(event Emitted) *Tx { return e.begin(record.Cause{}, event) }

// Replay works out a logged transaction again, from the events of its cause.
func (e *Engine) Replay(t *record.Transaction) (*Tx, error) {
	e.Now, e.Timers = t.At, t.Timer
	tx := e.begin(t.Cause)
	for _, root := range t.Events[:t.Roots] {
		event, err := e.Game.LoadEvent(root.Value)
		if err != nil {
			return nil, err
		}
		tx.Emitted = append(tx.Emitted, event)
	}
	tx.replayed = slices.Clone(t.IDs)
	for range t.Decided {
		if _, err := tx.allocate(); err != nil {
			return nil, err
		}
	}
	return tx.cascade()
}

func (tx *Tx) allocate() (Entity, error) {
	if len(tx.replayed) == 0 {
		return tx.Allocate()
	}
	e := tx.replayed[0]
	tx.replayed = tx.replayed[1:]
	if tx.World.CanTake("", []Entity{e}) != nil {
		return 0, fmt.Errorf("the log gives it the id %v, which is in use", e)
	}
	_ = tx.World.Index().Claim(e) // unless the log has reserved it already
	tx.AddReserved(e)
	return e, nil
}

// run calls a user's function, unless the transaction has failed.
func (tx *Tx) run(s *Scope, what, name string, f func(*Scope) error) {
	if tx.err != nil {
		return
	}
	s.tx = tx
	depth := tx.World.Activities().Push(what, name)
	err := persist.Protect(func() error { return f(s) })
	tx.World.Activities().Pop(depth)
	err = cmp.Or(s.err, err)
	if err != nil {
		tx.err = fmt.Errorf("%s%s: %w", what, name, err)
	}
	s.end()
}

// check runs a function whose error is a refusal, and returns that as a *Rejection unless the
// transaction has failed.
func (tx *Tx) check(p *Plugin, what, name string, f func(*Scope) error) error {
	var rejection error
	tx.run(&Scope{plugin: p}, what, name, func(s *Scope) error {
		if err := f(s); err != nil {
			rejection = &Rejection{errors.New(err.Error())} // while a panic in Error is still caught
		}
		return nil
	})
	return cmp.Or(tx.err, rejection)
}

// react gives a reactor its own copy of an event.
func (tx *Tx) react(r *Reactor, event Emitted) {
	tx.run(&Scope{plugin: r.plugin, reactor: r, event: event}, "reactor ", r.Name, func(s *Scope) error {
		own, err := event.Definition.Decode(event.Value)
		if err != nil {
			return err
		}
		return r.Run(s, own)
	})
}

// cascade gives each event to its reactors, oldest first.
func (tx *Tx) cascade() (*Tx, error) {
	tx.roots, tx.Decided, tx.Timer = len(tx.Emitted), len(tx.Reserved), tx.timers
	tx.Reader = tx
	for n := 0; n < len(tx.Emitted) && tx.err == nil; n++ {
		event, err := tx.engine.Game.unwrap(tx.Emitted[n])
		if err != nil {
			tx.err = err
			break
		}
		for _, r := range event.Definition.reactors {
			tx.Reacted = tx.Reacted || event.Definition.Durability != Transient
			tx.react(r, event)
		}
	}
	if tx.err != nil {
		tx.Discard()
		return nil, tx.err
	}
	return tx, nil
}

// Commit changes the world, numbers the events, and adds the effects to the engine's. The caller
// must have deferred the world, once. It fails only through a fault of the engine, and the world is then of no use.
func (tx *Tx) Commit() error {
	e := tx.engine
	for n := range tx.Emitted {
		if event := &tx.Emitted[n]; event.Definition.Durability != Transient {
			e.Events++
			event.Number = e.Events
			tx.Events = append(tx.Events, event.Event)
			if n < tx.roots {
				tx.Roots++
			}
		}
	}
	if tx.random != nil {
		e.Random = *tx.random
	}
	tx.IDs, e.Timers = tx.Reserved, tx.timers
	e.Effects = append(e.Effects, tx.effects...)
	return tx.Overlay.Commit()
}
