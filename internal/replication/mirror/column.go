package mirror

import (
	"bytes"
	"reflect"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/transfer/delta"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// column is what the server has sent of one replicated type.
type column struct {
	*protocol.Type
	// target says which component, relation or resource of the world that is. It has no rows.
	target delta.Column

	// rows has, by slot, an encoded value or, for a relation, all of a source's edges. None is nil.
	rows map[uint32][]byte
	// sent is the type as the server has it, with the steps that rows are rounded to.
	sent *protocol.Type
	// Touched has the slots where the world may differ from rows.
	core.Watcher

	mem     *mem.Type
	encoder *codec.Encoder
	decoder *codec.Decoder
	// The rest is scratch memory.
	checked          mem.Ptr
	unit, have, want []byte
}

func newColumn(w *core.World, r *rules.ReplicatedType) *column {
	c := &column{Type: r.Type, rows: map[uint32][]byte{}, mem: mem.TypeOf(r.Go), encoder: r.Encoder}
	c.decoder, _ = codec.NewDecoder(r.Schema, r.Go) // the schema is the type's own
	c.checked = c.mem.New()
	c.target.Same = c.same
	switch r.Kind {
	case protocol.KindComponent:
		c.target.Component = w.FindComponent(r.Go)
		c.target.Component.Watch(&c.Watcher)
	case protocol.KindRelation:
		c.target.Relation = w.FindRelation(r.Go)
		c.target.Relation.Watch(&c.Watcher)
	default:
		c.target.Resource = w.RegisterResource(r.Go, "")
	}
	return c
}

// newKeyColumn serves whether or not the client's own plugins ask for keys.
func newKeyColumn(w *core.World) *column {
	c := &column{rows: map[uint32][]byte{}, mem: mem.TypeOf(reflect.TypeFor[string]())}
	c.Type, _ = protocol.NewType(protocol.KindKey, "", change.KeyType().Schema) // it has one leaf
	c.decoder, _ = codec.NewDecoder(c.Schema, c.mem.Go)                         // which is a string
	c.checked = c.mem.New()
	w.WatchKeys(&c.Watcher)
	return c
}

// decode reads a value into the zero value at p.
func (c *column) decode(data []byte, p mem.Ptr) error {
	r := wire.NewReader(data)
	return persist.Protect(func() error {
		c.decoder.Read(r, p)
		return r.End()
	})
}

// check returns an error unless a value can be decoded.
func (c *column) check(data []byte) error {
	c.mem.Clear(c.checked)
	return c.decode(data, c.checked)
}

// decoded returns a value that Prepare has checked, with the mirror's ids, and its quantised rotations at
// unit length. It names only entities that a frame has brought, so the partition has heard of them all.
func (m *Mirror) decoded(c *column, data []byte) mem.Ptr {
	data = c.sent.Normalized(&c.unit, data)
	if m.partition.Displaces() {
		data = m.FromServer(c.Schema, data)
	}
	value := c.mem.New()
	_ = c.decode(data, value) // it has been checked
	return value
}

// same reports whether two values would be sent alike.
func (c *column) same(have, want mem.Ptr) bool {
	var errHave, errWant error
	c.have, errHave = c.encoder.Append(c.have[:0], have)
	c.want, errWant = c.encoder.Append(c.want[:0], want)
	return errHave == nil && errWant == nil && bytes.Equal(c.have, c.want)
}
