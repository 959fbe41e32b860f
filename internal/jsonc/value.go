// Package jsonc reads JSON as people save it, into a tree that knows where each
// value was written, and prints such a tree for people to edit.
//
// It accepts comments, trailing commas, any line ending, a byte-order mark and
// UTF-16. It refuses what other readers let pass: a repeated key, bytes that are
// not UTF-8 and half of a surrogate pair.
package jsonc

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

// Value is a JSON value. The zero Value is null.
type Value struct {
	Kind Kind
	// Text is the content of a string, or a number or a bool as it was written.
	Text string
	// Items has the elements of a list or the members of an object, in order.
	Items []Value
	// Name is the key of a member.
	Name string
	// Offset and NameOffset are where the value and its key start in the text.
	Offset, NameOffset int
}

// Text returns a string value.
func Text(text string) Value { return Value{Kind: String, Text: text} }

// Add appends a member to an object.
func (v *Value) Add(name string, member Value) {
	member.Name = name
	v.Items = append(v.Items, member)
}

// Key returns the key of a member as a string value.
func (v *Value) Key() *Value { return &Value{Kind: String, Text: v.Name, Offset: v.NameOffset} }

// Weight measures the work of using v: one for each value in it, and one for every
// 16 bytes of their text.
func (v *Value) Weight() int64 {
	weight := 1 + int64(len(v.Text)+len(v.Name))/16
	for i := range v.Items {
		weight += v.Items[i].Weight()
	}
	return weight
}

// Error is a fault at a place in a text.
type Error struct {
	Offset int
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func errorAt(offset int, format string, args ...any) error {
	return &Error{offset, fmt.Errorf(format, args...)}
}

// Errorf returns an [*Error] at v.
func (v *Value) Errorf(format string, args ...any) error { return errorAt(v.Offset, format, args...) }

// Expected returns the [*Error] that v is not what was wanted.
func (v *Value) Expected(wanted string) error {
	found := Shorten(v.Text)
	switch v.Kind {
	case Null:
		found = "null"
	case String:
		found = "the string " + Quote(v.Text)
	case List:
		found = fmt.Sprintf("a list of %d", len(v.Items))
	case Object:
		found = "an object"
	}
	return v.Errorf("expected %s, not %s", wanted, found)
}

// Shorten cuts text from a file to a length that suits a message.
func Shorten(text string) string {
	if short := fmt.Sprintf("%.80s", text); len(short) < len(text) {
		return short + "..."
	}
	return text
}

// Quote shows text from a file in a message.
func Quote(text string) string { return fmt.Sprintf("%q", Shorten(text)) }

// Position returns the line and the column of an offset, from 1 and in characters.
func Position(text []byte, offset int) (line, column int) {
	before := text[:min(offset, len(text))]
	return 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
}
