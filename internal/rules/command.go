package rules

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/gotype"
)

// NewCommand encodes a command's payload.
func (g *Game) NewCommand(payload any) (record.Value, error) {
	return g.newPayload(payload, Command, MaxCommand)
}

// NewRequest is NewCommand for a request.
func (g *Game) NewRequest(payload any) (record.Value, error) {
	return g.newPayload(payload, Request, MaxCommand)
}

func (g *Game) newPayload(payload any, kind Kind, limit int) (v record.Value, err error) {
	d, err := g.find(nil, reflect.TypeOf(payload), kind)
	if err != nil {
		return v, err
	}
	err = persist.Protect(func() (err error) { v, err = d.encode(payload, limit); return err })
	return v, err
}

// decodePayload returns a pointer to the value of a command or a request, or its *Rejection.
func (e *Engine) decodePayload(payload record.Value, kind Kind) (*Definition, any, error) {
	d, err := e.Game.Named(payload.Type.Name, kind)
	if err != nil {
		return nil, nil, &Rejection{err}
	}
	value, err := d.Decode(payload)
	if err == nil {
		err = checkPayload(gotype.Of(d.Go), reflect.ValueOf(value).Elem())
	}
	if err == nil && d.handler == nil {
		err = fmt.Errorf("the %s %s has no handler", kind, d.Name)
	}
	if err != nil {
		return nil, nil, &Rejection{err}
	}
	return d, value, nil
}

// Decide works out a command. If it fails it has left no trace, and the error is a
// *Rejection unless a handler or reactor is at fault.
func (e *Engine) Decide(player Player, id uint64, payload record.Value) (*Tx, error) {
	d, command, err := e.decodePayload(payload, Command)
	if err != nil {
		return nil, err
	}
	tx := e.beginFor(player)
	tx.CommandID, tx.Command = id, d.Name
	var checked any
	err = tx.check(d.handler.plugin, "Validate of ", d.Name, func(s *Scope) (err error) {
		checked, err = d.validate(s, command)
		return err
	})
	if err != nil {
		return nil, err
	}
	tx.run(&Scope{plugin: d.handler.plugin}, "Apply of ", d.Name, func(s *Scope) error {
		own, err := d.Decode(payload)
		if err != nil {
			return err
		}
		return d.handler.Apply(s, own, checked)
	})
	return tx.cascade()
}

// validate calls a payload's own Check method, if it has one, and then its handler.
func (d *Definition) validate(s *Scope, payload any) (any, error) {
	if schema, ok := payload.(interface{ Check() error }); ok {
		if err := schema.Check(); err != nil {
			return nil, err
		}
	}
	return d.handler.Validate(s, payload)
}

// AnswerSchema returns the schema of the answers to a request, or nil.
func (g *Game) AnswerSchema(request string) *codec.Schema {
	if d := g.byName[request]; d != nil && d.answer != nil {
		return d.answer.Type.Schema
	}
	return nil
}

// Answer is Decide for a request. The transaction has only a Reply, and is not to be committed.
func (e *Engine) Answer(player Player, payload record.Value) (*Tx, error) {
	d, request, err := e.decodePayload(payload, Request)
	if err != nil {
		return nil, err
	}
	tx := e.beginFor(player)
	return tx, tx.check(d.handler.plugin, "Answer of ", d.Name, func(s *Scope) error {
		answer, err := d.validate(s, request)
		if err != nil {
			return err
		}
		tx.Reply, err = d.answer.encode(reflect.ValueOf(answer).Elem().Interface(), MaxEvent)
		if err != nil {
			s.fail(err)
		}
		return nil
	})
}

// ReplyType returns the type of the replies and answers that have a schema.
func ReplyType(schema *codec.Schema) *change.Type {
	return change.NewType(change.Component, "reply", 1, schema)
}

// checkPayload returns an error unless every number in a value is finite, and every
// string is UTF-8.
func checkPayload(t *gotype.Type, v reflect.Value) error {
	if flaw := findFlaw(t, v); flaw != "" {
		return errors.New(t.Go.Name() + flaw)
	}
	return nil
}

// findFlaw returns the path of the first bad part of a value with what is wrong there, or "". It allocates only then.
func findFlaw(t *gotype.Type, v reflect.Value) string {
	finite := func(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }
	switch {
	case v.CanFloat() && !finite(v.Float()), v.CanComplex() && (!finite(real(v.Complex())) || !finite(imag(v.Complex()))):
		return " is not a finite number"
	case v.Kind() == reflect.String && !utf8.ValidString(v.String()):
		return " is not valid UTF-8"
	case t.Kind == gotype.Pointer && !v.IsNil():
		return findFlaw(t.Elem, v.Elem())
	case t.Kind == gotype.Struct:
		for i := range t.Fields {
			f := &t.Fields[i]
			if flaw := findFlaw(f.Type, v.Field(f.Index)); flaw != "" {
				return "." + f.Name + flaw
			}
		}
	case t.Kind == gotype.Slice || t.Kind == gotype.Array:
		for i := range v.Len() {
			if flaw := findFlaw(t.Elem, v.Index(i)); flaw != "" {
				return fmt.Sprintf("[%d]%s", i, flaw)
			}
		}
	case t.Kind == gotype.Map:
		for entry := v.MapRange(); entry.Next(); {
			if findFlaw(t.Key, entry.Key()) != "" || findFlaw(t.Elem, entry.Value()) != "" {
				return " holds a number that is not finite, or text that is not UTF-8"
			}
		}
	}
	return ""
}
