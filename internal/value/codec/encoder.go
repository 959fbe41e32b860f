package codec

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/value/gotype"
	"github.com/orrery/orrery/internal/world/mem"
)

// ErrUnstorable is the cause of every error about a type or value that has no encoding.
var ErrUnstorable = errors.New("cannot be stored")

// Encoder writes the values of one Go type. It is a tree like its Schema, with an encoder for each part.
type Encoder struct {
	Schema *Schema

	typ       *gotype.Type
	size      uintptr // of a value in memory
	path      string  // where the type was first met, for errors
	fields    []fieldEncoder
	key, elem *Encoder

	// spans, if there are any, are the parts of a value's memory that make up its encoding.
	spans []span
	raw   int // see Raw
	inert bool
}

type fieldEncoder struct {
	*Encoder
	offset uintptr
}

type span struct {
	offset uintptr
	size   int
}

// Append appends the value at p as a column holds it.
func (e *Encoder) Append(dst []byte, p mem.Ptr) ([]byte, error) {
	if e.raw != 0 {
		return append(dst, mem.Slice[byte](p, e.raw)...), nil
	}
	if e.spans != nil {
		for _, s := range e.spans {
			dst = append(dst, mem.Slice[byte](p.Add(s.offset), s.size)...)
		}
		return dst, nil
	}
	if e.Schema.IsTag() {
		return dst, nil
	}
	w := writer{data: dst, start: len(dst)}
	w.value(e, p)
	return w.data, w.err
}

// Inert reports whether encoding a value reads only its own bytes and its strings, runs none
// of a user's code and cannot fail.
func (e *Encoder) Inert() bool { return e.inert }

// AppendAll is Append for an array of n values, of a type that is inert.
func (e *Encoder) AppendAll(dst []byte, p mem.Ptr, n int) []byte {
	if e.raw != 0 {
		return mem.AppendBytes(dst, p, n*e.raw)
	}
	for i := uintptr(0); i < uintptr(n) && !e.Schema.IsTag(); i++ {
		dst, _ = e.Append(dst, p.Add(i*e.size))
	}
	return dst
}

// Raw returns the size of a type whose memory is its encoding, and otherwise 0.
func (e *Encoder) Raw() int { return e.raw }

// InPlace reports whether a value's encoding is the start of its memory.
func (e *Encoder) InPlace() bool { return len(e.spans) == 1 && e.spans[0].offset == 0 }

// NewEncoder returns the encoder of a type, or an error with the path of the part that
// has no encoding.
func NewEncoder(goType reflect.Type) (*Encoder, error) {
	t := gotype.Of(goType)
	c := encoders{known: map[*gotype.Type]*Encoder{}}
	e := c.compile(t, t.Name())
	if c.err != nil {
		return nil, c.err
	}
	if err := e.Schema.measureAll(); err != nil {
		return nil, unstorable(t.Name(), err)
	}
	return e, nil
}

func unstorable(path string, why error) error {
	return fmt.Errorf("%s %w: %w", path, ErrUnstorable, why)
}

const interned = "a unique.Handle, which would not come back equal"

func refusal(path, what string) error {
	return unstorable(path, fmt.Errorf(
		`it is %s; tag the field orrery:"transient", give its type a binary or text marshaler, or give the component a custom snapshot policy`, what))
}

type encoders struct {
	// known has the types met so far, which ends recursion. One that is met again before it is
	// finished holds a reference, so it is right that it is not yet raw or inert.
	known map[*gotype.Type]*Encoder
	err   error // the first failure
}

func (c *encoders) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *encoders) compile(t *gotype.Type, path string) *Encoder {
	if c.known[t] != nil {
		return c.known[t]
	}
	kind := kindOf(t)
	e := &Encoder{Schema: &Schema{Kind: kind}, typ: t, size: t.Go.Size(), path: path}
	c.known[t] = e
	switch {
	case kind == 0:
		c.fail(refusal(path, fmt.Sprintf("of type %v", t.Go)))
	case t.Interned && kind == Struct:
		c.fail(refusal(path, interned))
	case t.IsHandle() && t.Elem.Marshaler() == 0:
		c.fail(refusal(path, fmt.Sprintf("a pointer to %v, which has unexported fields", t.Elem.Go)))
	case native(kind, t):
		e.setRaw()
	case kind == Bool:
		e.spans, e.inert = []span{{0, 1}}, true
	case kind < Array:
		e.inert = kind != Binary && kind != Text && kind != Time
	case kind == Struct:
		c.compileStruct(e)
	default:
		c.compileContainer(e)
	}
	return e
}

func (e *Encoder) setRaw() { e.raw, e.spans, e.inert = int(e.size), []span{{0, int(e.size)}}, true }

func (c *encoders) compileStruct(e *Encoder) {
	allInert, allSpans, rawBytes := true, true, 0
	for _, f := range e.typ.Fields {
		if f.BadTag != nil {
			c.fail(unstorable(e.path+"."+f.Name, f.BadTag))
		}
		if !f.Stored() {
			continue
		}
		part := c.compile(f.Type, e.path+"."+f.Name)
		e.fields = append(e.fields, fieldEncoder{part, f.Offset})
		e.Schema.Fields = append(e.Schema.Fields, Field{f.Name, part.Schema})
		allInert = allInert && part.inert
		allSpans = allSpans && part.spans != nil
		rawBytes += part.raw
	}
	e.inert = allInert
	if !allSpans {
		return
	}
	for _, f := range e.fields {
		e.addSpans(f.offset, f.spans)
	}
	if rawBytes > 0 && rawBytes == int(e.size) {
		e.setRaw()
	}
}

// addSpans adds those of a field, and joins any that touch.
func (e *Encoder) addSpans(offset uintptr, spans []span) {
	for _, s := range spans {
		if n := len(e.spans) - 1; n >= 0 && e.spans[n].offset+uintptr(e.spans[n].size) == offset+s.offset {
			e.spans[n].size += s.size
		} else {
			e.spans = append(e.spans, span{offset + s.offset, s.size})
		}
	}
}

func (c *encoders) compileContainer(e *Encoder) {
	t := e.typ
	if t.Kind == gotype.Map {
		e.key = c.compile(t.Key, e.path+"[key]")
		e.Schema.Key = e.key.Schema
	}
	e.elem = c.compile(t.Elem, t.ElemPath(e.path))
	e.Schema.Elem = e.elem.Schema
	if t.Kind == gotype.Array {
		e.Schema.Len, e.inert = t.Go.Len(), e.elem.inert
		if e.elem.raw*t.Go.Len() > 0 {
			e.setRaw()
		}
	}
}
