package gltf

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
)

// value is one JSON value in a text that encoding/json has found valid. One with no
// raw text stands for an absent key.
//
// Values are picked out of the text in place. Unmarshalling into structs would
// match keys in any case, pass over nulls and surplus array elements, and lose
// the positions that errors need.
type value struct {
	*reading
	raw    []byte // without surrounding space
	offset int    // of raw in the text
}

func (v value) present() bool { return len(v.raw) > 0 }

// given is present for a field in which null is taken to mean none.
func (v value) given() bool { return v.present() && v.kind() != null }

// kind names the type of a present value.
func (v value) kind() string { return cmp.Or(kindStarting[v.raw[0]], aNumber) }

var kindStarting = [256]string{'{': anObject, '[': aList, '"': aString, 't': aBoolean, 'f': aBoolean, 'n': null}

const (
	anObject = "an object"
	aList    = "a list"
	aString  = "a string"
	aNumber  = "a number"
	aBoolean = "true or false"
	null     = "null"
)

// is reports whether v is present and of a kind, and nothing has failed. It fails if v is of another
// kind. Here and elsewhere, what is the value's name in a message.
func (v value) is(kind, what string) bool {
	if v.present() && v.kind() != kind {
		found := v.kind()
		if found == aBoolean {
			found = string(v.raw)
		}
		v.failf("%s must be %s, not %s", what, kind, found)
	}
	return v.present() && v.err == nil
}

// items yields the elements of a list, or the keys and values of an object in turn, until something fails.
// An absent value has none.
func (v value) items(kind, what string) iter.Seq2[int, value] {
	return func(yield func(int, value) bool) {
		if !v.is(kind, what) {
			return
		}
		for i, at := 0, skipSeparators(v.raw, 1); at < len(v.raw)-1 && v.err == nil; i++ {
			end := skipValue(v.raw, at)
			if !yield(i, value{v.reading, v.raw[at:end], v.offset + at}) {
				return
			}
			at = skipSeparators(v.raw, end)
		}
	}
}

// length returns the number of elements in a list.
func (v value) length(what string) (count int) {
	for range v.items(aList, what) {
		count++
	}
	return count
}

// field says where [value.fields] puts the value of a key.
type field struct {
	key  string
	into *value
}

// fields finds the wanted keys of an object, in one pass.
func (v value) fields(what string, wanted ...field) {
	for _, f := range wanted {
		*f.into = value{reading: v.reading}
	}
	var key []byte
	for i, item := range v.items(anObject, what) {
		if i%2 == 0 {
			key = unquote(item.raw)
			continue
		}
		for _, f := range wanted {
			if f.key == string(key) {
				*f.into = item
			}
		}
	}
}

func unquote(quoted []byte) []byte {
	var s string
	if bytes.IndexByte(quoted, '\\') >= 0 && json.Unmarshal(quoted, &s) == nil {
		return []byte(s)
	}
	return quoted[1 : len(quoted)-1]
}

func skipSeparators(text []byte, at int) int {
	for at < len(text) && isSeparator(text[at]) {
		at++
	}
	return at
}

func isSeparator(c byte) bool {
	return c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == ',' || c == ':'
}

// skipValue returns the end of the value that starts at text[at], inside a valid
// list or object.
func skipValue(text []byte, at int) int {
	for depth := 0; ; at++ {
		switch c := text[at]; {
		case c == '"':
			for at++; text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth == 0 {
				return at
			}
			depth--
		case depth == 0 && isSeparator(c):
			return at
		}
	}
}
