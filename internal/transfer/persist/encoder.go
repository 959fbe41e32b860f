package persist

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// encoder writes the columns of one change after another. Its caller gives each column its entities in
// ascending order. It keeps its first error, and is of no use after one.
type encoder struct {
	*Catalog
	op     string
	change *change.Change
	// writers is sorted by change.Compare of their types.
	writers []*columnWriter
	keys    *columnWriter // the last of writers, once there has been a key
	// exists reports whether the target of an edge in an Unknown is still there.
	exists func(Entity) bool
	err    error
}

type columnWriter struct {
	change.Column
	codec *codec.Encoder
	// custom is set if the values have still to be captured. It is a policy of the type goType.
	custom *cargo.Policy
	goType reflect.Type
	// carried is set if any of the values are from an Unknown.
	carried bool
}

// An encoder keeps a buffer for its next change if it has no more than this many values or bytes.
const (
	reusedValues = 1 << 12
	reusedBytes  = 1 << 18
)

func (c *Catalog) newEncoder(op string) *encoder {
	return &encoder{Catalog: c, op: op, change: &change.Change{}, exists: c.world.Alive}
}

// begin starts a change, in the memory of the last. The caller fills in its clock and its slots.
func (x *encoder) begin(op string) *change.Change {
	c := x.change
	if cap(c.Slots) > reusedValues {
		c.Slots = nil
	}
	clear(c.Columns)
	x.op, c.Slots, c.Columns = op, c.Slots[:0], c.Columns[:0]
	return c
}

// finish returns the change with the columns that say anything. It is valid until the next begin.
func (x *encoder) finish() (*change.Change, error) {
	if x.err != nil {
		return nil, x.err
	}
	for _, w := range x.writers {
		if !w.IsEmpty() {
			x.change.Columns = append(x.change.Columns, w.Column)
		}
		if max(len(w.Indexes), len(w.Removed), len(w.Patches.Indexes)) > reusedValues || len(w.Values)+len(w.Patches.Data) > reusedBytes {
			w.Column = change.Column{Type: w.Type}
		}
		w.reset()
	}
	return x.change, nil
}

func (w *columnWriter) reset() {
	w.Removed, w.Indexes, w.Targets, w.Values = w.Removed[:0], w.Indexes[:0], w.Targets[:0], w.Values[:0]
	w.Patches.Reset()
}

func (x *encoder) fail(e Entity, name string, err error) {
	if err != nil && x.err == nil {
		x.err = &core.Error{Op: x.op, Entity: e, Component: name, Err: err}
	}
}

// writerOf returns the writer of a stored type, which it adds if need be.
func (x *encoder) writerOf(t *change.Type) *columnWriter {
	at, found := slices.BinarySearchFunc(x.writers, t, func(w *columnWriter, t *change.Type) int { return change.Compare(w.Type, t) })
	if !found {
		x.writers = slices.Insert(x.writers, at, &columnWriter{Column: change.Column{Type: t}})
	} else if x.writers[at].Type.Encoded() != t.Encoded() {
		x.fail(0, t.Name, unstorable("the world has values of that name in two layouts, one of them carried as unknown"))
	}
	return x.writers[at]
}

// writer returns the writer for the Go type t, or nil if that is not stored. values is t, or what its
// policy captures.
func (x *encoder) writer(role change.Role, name string, t, values reflect.Type) *columnWriter {
	if !x.Stores(t) || isUnknown(t) {
		return nil
	}
	layout, err := x.layoutOf(role, name, t, values)
	if err != nil {
		x.fail(0, name, err)
		return nil
	}
	w := x.writerOf(layout.Type)
	w.codec = layout.Encoder
	x.refuseMix(0, w)
	return w
}

// worldWriter is writer for values that are in the world, which a custom policy has yet to capture.
func (x *encoder) worldWriter(k *core.Kind) *columnWriter {
	custom, values := x.custom(k)
	w := x.writer(roleOf(k), k.Name(), k.Type().Go, values.Go)
	if w != nil {
		w.custom, w.goType = custom, k.Type().Go
	}
	return w
}

func (x *encoder) keyWriter() *columnWriter {
	if x.keys == nil {
		x.keys = x.writerOf(change.KeyType())
	}
	return x.keys
}

// refuseMix fails if a column has both a Go type and carried values, since an entity could have one of each.
func (x *encoder) refuseMix(e Entity, w *columnWriter) {
	if w.carried && w.codec != nil {
		x.fail(e, w.Type.Name, unstorable("it was registered after values of that name were loaded as unknown"))
	}
}

// add adds the value of an entity, of its edge to target or, with neither, of a resource.
func (x *encoder) add(w *columnWriter, e, target Entity, value mem.Ptr) {
	if x.err != nil {
		return
	}
	w.Indexes = append(w.Indexes, e.Index())
	if target != 0 {
		w.Targets = append(w.Targets, target.Index())
	}
	w.Values = x.appendValue(w.Values, w, e, target, value)
}

// appendValue appends the bytes that add gives a column.
func (x *encoder) appendValue(dst []byte, w *columnWriter, e, target Entity, value mem.Ptr) []byte {
	var err error
	if w.custom != nil {
		value, err = x.capture(w, cargo.Site{World: x.world, Entity: e, Target: target}, value)
	}
	switch {
	case err != nil:
	case w.Type.Schema.Kind == codec.String: // most entities have a name, and the codec would allocate for each
		dst = wire.AppendString(dst, *mem.As[string](value))
	default:
		dst, err = w.codec.Append(dst, value)
	}
	if err != nil {
		x.fail(e, w.Type.Name, err)
	}
	return dst
}

func (x *encoder) capture(w *columnWriter, at cargo.Site, value mem.Ptr) (mem.Ptr, error) {
	// A journal keeps its writers, and the game may since have replaced the policy's functions.
	if p := x.copier.Policy(w.goType); p.Mode == cargo.Custom && p.Captured.Go == w.custom.Captured.Go {
		w.custom = p
	}
	captured := w.custom.Captured.New()
	return captured, w.custom.Capture(at, value, captured)
}

// addEdges adds all the edges that e has of a relation.
func (x *encoder) addEdges(w *columnWriter, relation *core.Relation, e Entity) {
	for target, data := range relation.Edges(e) {
		if w.custom == nil && w.Type.Schema.IsTag() {
			w.Indexes, w.Targets = append(w.Indexes, e.Index()), append(w.Targets, target.Index())
		} else {
			x.add(w, e, target, data)
		}
	}
}

func (x *encoder) addKey(e Entity, key string) {
	w := x.keyWriter()
	w.Indexes = append(w.Indexes, e.Index())
	w.Values = wire.AppendString(w.Values, key)
}

// addValue adds a component of e, or for zero a resource. With no writer, the value is an Unknown.
func (x *encoder) addValue(w *columnWriter, e Entity, value mem.Ptr) {
	if w != nil {
		x.add(w, e, 0, value)
	} else {
		x.addUnknown(e, mem.As[Unknown](value))
	}
}

// addUnknown puts each carried value back in the column that it was read from.
func (x *encoder) addUnknown(e Entity, u *Unknown) {
	for n := range u.values {
		v := &u.values[n]
		if v.typ.Role == change.Relation && !x.exists(v.target) {
			continue
		}
		if (v.typ.Role == change.Resource) != (e == 0) {
			x.fail(e, v.typ.Name, unstorable("its Unknown was copied between an entity and the resources"))
		}
		w := x.writerOf(v.typ)
		w.carried = true
		x.refuseMix(e, w)
		w.Indexes = append(w.Indexes, e.Index())
		w.Values = v.append(w.Values)
		if v.target != 0 {
			w.Targets = append(w.Targets, v.target.Index())
		}
	}
}

func unstorable(why string) error { return fmt.Errorf("%w: %s", codec.ErrUnstorable, why) }
