package rules

import (
	"iter"
	"reflect"

	"github.com/orrery/orrery/internal/world/mem"
)

// Body has components of one entity outside any world, for a client to predict with. It belongs to no engine, so it
// can follow its entity from one mirror to the next. The zero Body is empty.
//
// For each type it has a value, knows that the entity has none, or knows nothing. Values are only ever replaced whole,
// so bodies may share what theirs refer to.
type Body struct{ parts []bodyPart }

type bodyPart struct {
	mem   *mem.Type
	value mem.Ptr // kept for reuse while the entity lacks the component
	// known is unset for a part that only keeps its memory.
	known, has bool
}

func (b *Body) find(t reflect.Type) *bodyPart {
	for n := range b.parts {
		if b.parts[n].mem.Go == t {
			return &b.parts[n]
		}
	}
	return nil
}

// Get returns the address of a value, which the caller must not write, or nil. known is unset if the body knows nothing of the type.
func (b *Body) Get(t reflect.Type) (value mem.Ptr, known bool) {
	part := b.find(t)
	if part == nil || !part.has {
		return mem.Ptr{}, part != nil && part.known
	}
	return part.value, true
}

// Set assigns a value, or notes that the entity has none if value is nil. Nobody may change what the value refers to afterwards.
func (b *Body) Set(t reflect.Type, value mem.Ptr) {
	part := b.find(t)
	if part == nil {
		typ := mem.TypeOf(t)
		b.parts = append(b.parts, bodyPart{mem: typ, value: typ.New()})
		part = &b.parts[len(b.parts)-1]
	}
	part.known, part.has = true, !value.IsNil()
	if part.has {
		part.mem.Copy(part.value, value)
	}
}

// All yields each value that the body has.
func (b *Body) All() iter.Seq2[reflect.Type, mem.Ptr] {
	return func(yield func(reflect.Type, mem.Ptr) bool) {
		for _, part := range b.parts {
			if part.has && !yield(part.mem.Go, part.value) {
				return
			}
		}
	}
}

// Reset makes the body know nothing. It keeps its memory.
func (b *Body) Reset() {
	for n := range b.parts {
		b.parts[n].known, b.parts[n].has = false, false
	}
}

// CopyFrom makes the body like another.
func (b *Body) CopyFrom(other *Body) {
	b.Reset()
	for _, part := range other.parts {
		if value, known := other.Get(part.mem.Go); known {
			b.Set(part.mem.Go, value)
		}
	}
}
