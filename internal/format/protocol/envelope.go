package protocol

import (
	"cmp"
	"reflect"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
)

// Envelope is the value of the manifest's event that has no name. It carries an event whose type the
// manifest leaves out, with the description of that type.
type Envelope struct {
	Name          string
	Schema, Value []byte
}

// EnvelopeType returns the manifest's entry for an [Envelope].
func EnvelopeType() *Type {
	encoder, _ := codec.NewEncoder(reflect.TypeFor[Envelope]()) // strings and bytes have an encoding
	return &Type{Kind: KindEvent, Schema: encoder.Schema}
}

// IsEnvelope reports whether the type is that of an [Envelope].
func (t *Type) IsEnvelope() bool { return t.Kind == KindEvent && t.Name == "" }

// Append appends the envelope as a value of its type.
func (e Envelope) Append(dst []byte) []byte {
	return wire.AppendString(wire.AppendString(wire.AppendString(dst, e.Name), e.Schema), e.Value)
}

// readEvent reads an event of a frame, and takes it out of its envelope if it has one.
func readEvent(r *wire.Reader, manifest []*Type) Event {
	e := Event{Number: r.UpTo(MaxNumber), Type: readType(r, manifest, KindEvent, KindEvent), Value: r.Bytes()}
	if r.Err() != nil || !e.Type.IsEnvelope() {
		return e
	}
	inside := wire.NewReader(e.Value)
	envelope := Envelope{Name: inside.Text(), Schema: inside.Bytes(), Value: inside.Bytes()}
	schema, err := codec.ParseSchema(envelope.Schema)
	err = cmp.Or(inside.End(), err)
	if err != nil {
		r.Fail(err)
		return e
	}
	return Event{Number: e.Number, Type: &Type{Kind: KindEvent, Name: envelope.Name, Schema: schema}, Value: envelope.Value, Enveloped: true}
}
