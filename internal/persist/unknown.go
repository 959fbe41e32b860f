package persist

import (
	"bytes"
	"encoding/binary"
	"reflect"

	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/wire"
)

// Unknown is the component, and the resource, that carries stored values for which the
// program has no type.
type Unknown struct{ values []unknownValue }

// unknownValue keeps its entities in fields, where a snapshot renames them.
type unknownValue struct {
	typ      *change.Type `orrery:"shared"`
	data     []byte       `orrery:"shared"`
	offsets  []int        `orrery:"shared"` // of each of entities in data
	entities []Entity
	target   Entity // of an edge
}

const unknownName = "save.Unknown"

func isUnknown(t reflect.Type) bool { return t == reflect.TypeFor[Unknown]() }

// RegisterUnknown returns the component Unknown of a world.
func RegisterUnknown(w *core.World) *core.Component {
	w.RegisterComponent(reflect.TypeFor[Unknown](), unknownName)
	return core.ComponentOf[Unknown](w)
}

// Names returns the name of each value that is carried.
func (u Unknown) Names() (names []string) {
	for _, v := range u.values {
		names = append(names, v.typ.Name)
	}
	return names
}

// readUnknown reads the next value of a column.
func readUnknown(column *change.Column, r *wire.Reader) unknownValue {
	start := r.Offset()
	v := unknownValue{typ: column.Type, offsets: column.Type.Schema.Entities(r)}
	v.data = bytes.Clone(column.Values[start:r.Offset()])
	for n := range v.offsets {
		v.offsets[n] -= start
		v.entities = append(v.entities, Entity(binary.LittleEndian.Uint64(v.data[v.offsets[n]:])))
	}
	return v
}

func (v *unknownValue) append(dst []byte) []byte {
	start := len(dst)
	dst = append(dst, v.data...)
	for n, offset := range v.offsets {
		binary.LittleEndian.PutUint64(dst[start+offset:], uint64(v.entities[n]))
	}
	return dst
}
