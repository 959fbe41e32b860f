package ghost

import (
	"encoding/binary"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/transform"
)

// maxValue is the most bytes that a ghost has of one kind.
const maxValue = 64 << 10

var worldPose = reflect.TypeFor[transform.WorldPose]()

// kind is a component, a relation or the keys, as ghosts have it. The value of a relation is the ids of its targets.
type kind struct {
	number int
	// signature is the same in two builds if they encode it alike.
	signature string
	component *core.Component
	relation  *core.Relation
	// encoder is nil for a component that has no encoding of its own. A ghost then has it only for filters.
	encoder *codec.Encoder

	// decoder and decoded are made when a ghost's value is first read.
	decoder *codec.Decoder
	decoded mem.Ptr
}

// codebook turns the entities of one world into operations.
type codebook struct {
	world *core.World
	// indexes has the world's spatial index, and then any of its rounded form.
	indexes []*search.Index
	// kinds starts with the keys.
	kinds  []*kind
	byType map[reflect.Type]*kind
	warn   func(error)

	body  search.Body
	value []byte
}

func newCodebook(e *rules.Engine, indexes []*search.Index, warn func(error)) *codebook {
	b := &codebook{world: e.World, indexes: indexes, kinds: []*kind{{signature: "key"}}, byType: map[reflect.Type]*kind{}, warn: warn}
	for _, of := range e.World.Kinds() {
		t := of.Type().Go
		k := &kind{number: len(b.kinds), signature: "name " + of.Name(), component: of.Component(), relation: of.Relation()}
		if k.component == nil && k.relation == nil || t == worldPose {
			continue
		}
		if k.component != nil && !k.component.IsAlias() && cargo.Of(e.World).Policy(t).Mode != cargo.Custom {
			if layout, err := e.Catalog.LayoutOf(of); err == nil {
				k.signature, k.encoder = layout.Type.Encoded(), layout.Encoder
			}
		}
		b.kinds, b.byType[t] = append(b.kinds, k), k
	}
	return b
}

// appendBodies appends an opBirth or an opMove.
func (b *codebook) appendBodies(dst []byte, op byte, e core.Entity) []byte {
	dst = appendOp(dst, op, e)
	for n, index := range b.indexes {
		var flags byte
		if n+1 < len(b.indexes) {
			flags = hasNextBody
		}
		index.BodyOf(e, &b.body)
		dst = appendBody(dst, &b.body, flags)
	}
	return dst
}

// appendBirth appends all that a ghost has of an entity in the index.
func (b *codebook) appendBirth(dst []byte, e core.Entity) []byte {
	dst = b.appendBodies(dst, opBirth, e)
	for _, k := range b.kinds {
		if b.encode(k, e) {
			dst = b.appendSet(dst, k, e)
		}
	}
	return dst
}

// appendChange appends what a living entity has of a kind, or that it has none.
func (b *codebook) appendChange(dst []byte, k *kind, e core.Entity) []byte {
	if b.encode(k, e) {
		return b.appendSet(dst, k, e)
	}
	return wire.AppendCount(appendOp(dst, opRemove, e), k.number)
}

func (b *codebook) appendSet(dst []byte, k *kind, e core.Entity) []byte {
	return wire.AppendString(wire.AppendCount(appendOp(dst, opSet, e), k.number), b.value)
}

// encode puts an entity's value in b.value, and reports whether it has one.
func (b *codebook) encode(k *kind, e core.Entity) (has bool) {
	var err error
	b.value = b.value[:0]
	switch {
	case k.encoder != nil:
		value := k.component.At(e.Index())
		has = !value.IsNil()
		if has {
			b.value, err = k.encoder.Append(b.value, value)
		}
	case k.component != nil:
		return k.component.Resolve(e) != nil
	case k.relation != nil:
		for target := range k.relation.Edges(e) {
			b.value = binary.LittleEndian.AppendUint64(b.value, uint64(target))
		}
		has = len(b.value) > 0
	default:
		b.value = append(b.value, b.world.Key(e)...)
		has = len(b.value) > 0
	}
	if err == nil && len(b.value) > maxValue {
		err = fmt.Errorf("it takes %d bytes, and the limit is %d", len(b.value), maxValue)
	}
	if err != nil {
		b.warn(fmt.Errorf("the ghost of entity %v lacks its %s: %w", e, k.name(), err))
	}
	return has && err == nil
}

func (k *kind) name() string {
	switch {
	case k.component != nil:
		return k.component.Name()
	case k.relation != nil:
		return k.relation.Name()
	}
	return "key"
}

// decode returns a component's value, which is good until the next call, or nil if the bytes are no such value.
func (k *kind) decode(data []byte, rename func(core.Entity) core.Entity) mem.Ptr {
	schema, t := k.encoder.Schema, k.component.Type()
	if k.decoder == nil {
		k.decoder, _ = codec.NewDecoder(schema, t.Go) // the schema is the type's own
		k.decoded = t.New()
	}
	r := wire.NewReader(data)
	schema.Skip(r, 1)
	if r.End() != nil {
		return mem.Ptr{}
	}
	if schema.HasEntities() {
		data = schema.Renamed(data, rename)
	}
	*r = *wire.NewReader(data)
	t.Clear(k.decoded)
	k.decoder.Read(r, k.decoded)
	if r.Err() != nil {
		return mem.Ptr{}
	}
	return k.decoded
}
