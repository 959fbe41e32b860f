package rules

import (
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
func (g *Game) NewCommand(payload any) (record.Value, error) { return g.newPayload(payload, Command) }

// NewRequest is NewCommand for a request.
func (g *Game) NewRequest(payload any) (record.Value, error) { return g.newPayload(payload, Request) }

func (g *Game) newPayload(payload any, kind Kind) (v record.Value, err error) {
	d, err := g.find(nil, reflect.TypeOf(payload), kind)
	if err != nil {
		return v, err
	}
	err = persist.Protect(func() (err error) { v, err = d.encode(payload, MaxCommand); return err })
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
		err = checkPayload(gotype.Of(d.Go), reflect.ValueOf(value).Elem(), d.Go.Name)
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
func checkPayload(t *gotype.Type, v reflect.Value, path func() string) (err error) {
	finite := func(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }
	switch {
	case v.CanFloat() && !finite(v.Float()), v.CanComplex() && (!finite(real(v.Complex())) || !finite(imag(v.Complex()))):
		return fmt.Errorf("%s is not a finite number", path())
	case v.Kind() == reflect.String && !utf8.ValidString(v.String()):
		return fmt.Errorf("%s is not valid UTF-8", path())
	case t.Kind == gotype.Pointer && !v.IsNil():
		return checkPayload(t.Elem, v.Elem(), path)
	case t.Kind == gotype.Struct:
		for i := 0; i < len(t.Fields) && err == nil; i++ {
			f := &t.Fields[i]
			err = checkPayload(f.Type, v.Field(f.Index), func() string { return path() + "." + f.Name })
		}
	case t.Kind == gotype.Slice || t.Kind == gotype.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = checkPayload(t.Elem, v.Index(i), func() string { return fmt.Sprintf("%s[%d]", path(), i) })
		}
	case t.Kind == gotype.Map:
		for key, value := range v.Seq2() {
			if checkPayload(t.Key, key, path) != nil || checkPayload(t.Elem, value, path) != nil {
				return fmt.Errorf("%s holds a number that is not finite, or text that is not UTF-8", path())
			}
		}
	}
	return err
}
