package protocol

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/value/codec"
)

// Kind is what a type of the manifest is.
type Kind byte

// The kinds.
const (
	KindComponent Kind = iota + 1
	KindRelation
	KindResource
	KindKey
	KindEvent
	KindCommand
	KindRequest
	KindInput
)

// Type is an entry of the manifest, which is the list of a game's types that the server sends in its welcome.
type Type struct {
	Kind   Kind
	Name   string
	Schema *codec.Schema
	// Leaves has the parts of a component, resource or key, in order.
	Leaves  []Leaf
	padding int // what follows the last leaf
	// hasContainers means that a leaf has elements, which an edit can change.
	hasContainers bool
	// words has the leaves again in a form that is quick to compare, if they are few and small.
	words []wordLeaf
	// quaternions has the position of each leaf that starts a struct of the floats X, Y, Z and W.
	quaternions []int
}

// Leaf is a part of a value that a patch has whole or not at all.
type Leaf struct {
	Path   string // as in "Position.X" or "Cells.3"
	Schema *codec.Schema
	Step   float64 // of a quantised float, or 0
	// Padding counts the bytes of empty structs and arrays that come before it in a value.
	Padding int
	size    int // 0 if it varies
	// lastToVary means that no later leaf's size varies. tail then counts the bytes that follow it in a value.
	lastToVary bool
	tail       int
}

const (
	maxFlattened = 16 // the longest array whose elements are leaves of their own
	// MaxLeaves is how many leaves a type may have.
	MaxLeaves = 1024
)

// NewType returns a type whose leaves have no steps.
func NewType(kind Kind, name string, schema *codec.Schema) (*Type, error) {
	t := &Type{Kind: kind, Name: name, Schema: schema}
	if kind == KindComponent || kind == KindResource || kind == KindKey {
		var f flattener
		if !schema.IsTag() && !f.flatten(schema, "") {
			return nil, fmt.Errorf("%s has more than %d fields", name, MaxLeaves)
		}
		t.Leaves, t.padding, t.quaternions = f.leaves, f.padding, f.quaternions
		t.hasContainers = slices.ContainsFunc(t.Leaves, func(l Leaf) bool { return isContainer(l.Schema) })
		t.findWords()
		t.findTail()
	}
	return t, nil
}

// findTail marks the last leaf whose size varies, so that its end is found without reading it.
func (t *Type) findTail() {
	tail := t.padding
	for n := len(t.Leaves) - 1; n >= 0; n-- {
		l := &t.Leaves[n]
		if l.size == 0 {
			l.lastToVary, l.tail = true, tail
			return
		}
		tail += l.Padding + l.size
	}
}

// A flattener lists the leaves of a schema. parts counts the nodes that it has visited.
type flattener struct {
	leaves         []Leaf
	quaternions    []int
	padding, parts int
}

func (f *flattener) flatten(s *codec.Schema, path string) (fits bool) {
	f.parts++
	switch {
	case f.parts > 4*MaxLeaves:
		return false
	case s.IsTag() || s.Kind == codec.Array && s.Len == 0:
		f.padding++
	case s.Kind == codec.Struct:
		if isQuaternion(s) {
			f.quaternions = append(f.quaternions, len(f.leaves))
		}
		return !slices.ContainsFunc(s.Fields, func(field codec.Field) bool { return !f.flatten(field.Schema, path+"."+field.Name) })
	case s.Kind == codec.Array && s.Len <= maxFlattened:
		for i := range s.Len {
			if !f.flatten(s.Elem, fmt.Sprint(path, ".", i)) {
				return false
			}
		}
	default:
		leaf := Leaf{Path: strings.TrimPrefix(path, "."), Schema: s, Padding: f.padding}
		if size, fixed := s.FixedSize(); fixed {
			leaf.size = size
		}
		f.leaves = append(f.leaves, leaf)
		f.padding = 0
	}
	return len(f.leaves) <= MaxLeaves
}

// Quantize gives a step to each float at or under a path, and reports whether there is any.
func (t *Type) Quantize(path string, step float64) (found bool) {
	for n := range t.Leaves {
		if l := &t.Leaves[n]; l.isFloat() && (path == "" || strings.HasPrefix(l.Path+".", path+".")) {
			l.Step, found = step, true
		}
	}
	return found
}

func (l *Leaf) isFloat() bool {
	return l.Schema.Kind == codec.Float32 || l.Schema.Kind == codec.Float64
}

// Fingerprint is the same for two types only if their values are read alike.
func (t *Type) Fingerprint() string {
	hash := fnv.New64a()
	hash.Write(t.Schema.Append([]byte{byte(t.Kind)}))
	return fmt.Sprintf("%016x", hash.Sum64())
}
