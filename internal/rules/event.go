package rules

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Payload returns a stored event as a value of today's type.
func (g *Game) Payload(v record.Value) (any, error) {
	d, err := g.Named(v.Type.Name, Event)
	if err != nil {
		return nil, err
	}
	pointer, err := d.Decode(v)
	if err != nil {
		return nil, err
	}
	return reflect.ValueOf(pointer).Elem().Interface(), nil
}

// Emitted is an event with its definition.
type Emitted struct {
	record.Event
	Definition *Definition
}

// NewEvent encodes an event that a plugin emits, or the host if that is nil.
func (g *Game) NewEvent(p *Plugin, event any) (e Emitted, err error) {
	e.Definition, err = g.find(p, reflect.TypeOf(event), Event)
	if err != nil {
		return e, err
	}
	err = persist.Protect(func() (err error) {
		a := e.Definition.Audience(event)
		a.Players, a.Roles = slices.Clone(a.Players), slices.Clone(a.Roles)
		e.Audience = a
		if uint64(a.WhoSees) > entity.Max {
			return e.Definition.blame(fmt.Errorf("%w: its audience is who sees %d, which is no entity's id", core.ErrValue, uint64(a.WhoSees)))
		}
		limit := MaxEvent
		if e.Definition.Plugin.Name == Builtin {
			limit *= 2 // some of them hold a whole event
		}
		e.Value, err = e.Definition.encode(event, limit)
		return err
	})
	return e, err
}

// LoadEvent is NewEvent for one that was stored. It migrates what an older program has written.
func (g *Game) LoadEvent(v record.Value) (Emitted, error) {
	event, err := g.Payload(v)
	if err != nil {
		return Emitted{}, err
	}
	return g.NewEvent(nil, event)
}

// CheckLoss returns an error if loading a stored event would drop data that the guard protects. An event
// that cannot be read at all is left to LoadEvent.
func (g *Game) CheckLoss(v record.Value) error {
	d, _ := g.Named(v.Type.Name, Event)
	if d == nil || v.Type.Encoded() == d.Type.Encoded() {
		return nil
	}
	if converter, err := persist.NewConverter(v.Type, &d.declaration, mem.TypeOf(d.Go)); err == nil {
		return d.blame(converter.CheckRetired(&d.declaration))
	}
	return nil
}

// CheckEventType returns an error unless LoadEvent could take the events of a stored type, and drop none of their data.
func (g *Game) CheckEventType(stored *change.Type) error {
	d, err := g.Named(stored.Name, Event)
	if err != nil {
		return err
	}
	converter, err := persist.NewConverter(stored, &d.declaration, mem.TypeOf(d.Go))
	if err == nil {
		err = converter.CheckRetired(&d.declaration)
	}
	return d.blame(err)
}

// ReadEvent is Payload for what record.Value.Append wrote.
func (g *Game) ReadEvent(stored []byte) (any, error) {
	r := wire.NewReader(stored)
	value := record.ReadValue(&change.TypeCache{}, r)
	if err := r.End(); err != nil {
		return nil, err
	}
	return g.Payload(value)
}

// Retried is logged when the reactors of one of the engine's own events, which had failed, succeed at a
// later try. That event is in the log already, and must be there only once.
type Retried struct {
	// Message is the event as it was stored.
	Message []byte
}

const retriedName = Builtin + ".Retried"

// NewRetried returns the [Retried] for a stored event.
func (g *Game) NewRetried(failed record.Value) (Emitted, error) {
	// Package game defines the event as a type of its own, to give it an audience.
	event := reflect.ValueOf(Retried{failed.Append(nil)}).Convert(g.byName[retriedName].Go)
	return g.NewEvent(nil, event.Interface())
}

// unwrap returns the event whose reactors are to run for an emitted one: that itself, unless it is Retried.
func (g *Game) unwrap(event Emitted) (Emitted, error) {
	if event.Definition.Name != retriedName {
		return event, nil
	}
	retried, err := event.Definition.Decode(event.Value)
	if err != nil {
		return Emitted{}, err
	}
	inner, err := g.ReadEvent(reflect.ValueOf(retried).Elem().FieldByName("Message").Bytes())
	if err != nil {
		return Emitted{}, err
	}
	return g.NewEvent(nil, inner)
}
