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
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/spell"
)

// ReadOptions says what to do with stored data that today's types have no place for. By default an unknown
// type is an error, and an unknown field is dropped and noted.
type ReadOptions struct {
	// Strict is for data that has no other copy. It refuses to drop a field that has not been retired, and
	// to use a type that has been registered since EndSetup.
	Strict bool
	// Unknown, if not nil, is the component and resource that keeps the values of unknown types. It must be
	// a struct whose only field is an [Unknown].
	Unknown reflect.Type
}

// decoder turns a change from an empty world, as ReadWhole has checked it, into a batch with the world's
// types. It has two steps. plan looks at the change's types and indexes, and lays the batch out. fill reads
// the values, and can do so again for another change that differs only in those.
type decoder struct {
	*Catalog
	ReadOptions
	op string

	batch     cargo.Batch
	resources []*input
	notes     []Note

	inputs []*input
	// ids has each member's id in the change. A parcel's batch gets others.
	ids     []Entity
	members memberIndex
	// unknown has the values of unknown types, by slot index, with the resources at 0.
	unknown map[uint32]*Unknown
	reader  wire.Reader
}

// input is a stored column, with the type that it is read as and the place where its values go.
type input struct {
	*change.Column
	kind      *cargo.Kind
	converter *Converter // nil for keys and for Unknown

	// One of these is set. values has a row for each of the column's, groups has the component's column in each
	// group of the batch, and stream is for one of cargo.Group.Streams.
	values *mem.Column
	groups []*mem.Column
	stream *wire.Reader
}

// decode plans and fills the batch. first names the relation that defines the trees.
func (d *decoder) decode(c *change.Change, first string) error {
	if err := d.plan(c, first); err != nil {
		return err
	}
	return d.fill()
}

func (d *decoder) plan(c *change.Change, first string) error {
	d.numberMembers(c.Slots)
	var components []*input
	for n := range c.Columns {
		in, err := d.resolve(&c.Columns[n])
		if err != nil {
			return err
		}
		if in == nil {
			continue
		}
		d.inputs = append(d.inputs, in)
		switch in.Type.Role {
		case change.Component:
			components = append(components, in)
		case change.Relation:
			d.planEdges(in, first)
		case change.Resource:
			in.values = mem.NewColumn(in.kind.Type, 1)
			d.resources = append(d.resources, in)
		}
	}
	return d.planComponents(components)
}

// numberMembers makes a member of each living entity.
func (d *decoder) numberMembers(slots []entity.SlotState) {
	ids := make([]Entity, 0, len(slots))
	for n := range slots {
		if slots[n].State == entity.Alive {
			ids = append(ids, slots[n].ID)
		}
	}
	d.ids, d.batch.IDs = ids, ids
	if len(ids) > 0 && int(ids[len(ids)-1].Index()) != len(ids) {
		d.members = make([]uint32, ids[len(ids)-1].Index()+1)
		for member, e := range ids {
			d.members[e.Index()] = uint32(member)
		}
	}
}

// memberIndex has the member in each slot. It is nil if every slot from 1 on has one.
type memberIndex []uint32

func (m memberIndex) of(slot uint32) uint32 {
	if m == nil {
		return slot - 1
	}
	return m[slot]
}

func (d *decoder) note(column *change.Column, n Note) {
	n.Values = len(column.Indexes)
	d.notes = append(d.notes, n)
}

// resolve finds the type that a column is read as. It returns nil for one that is dropped or carried.
func (d *decoder) resolve(column *change.Column) (*input, error) {
	t := column.Type
	if t.Role == change.Key {
		return &input{Column: column}, nil
	}
	k := d.find(t)
	switch {
	case k == nil && len(column.Indexes) == 0:
		return nil, nil
	case k == nil && !d.retired[t.Name]:
		return nil, d.carry(column)
	case k == nil || !d.Stores(k.Type().Go):
		d.note(column, Note{Action: Dropped, Type: t.Name})
		return nil, nil
	case d.Strict && d.isLate(k):
		return nil, lateType(d.op, t)
	}
	if other := d.storedNameOf(t.Role, k); other != "" || isUnknown(k.Type().Go) {
		return nil, failure(d.op, 0, k.Name(), "%w: it would take both %q and %q", codec.ErrMismatch, other, t.Name)
	}

	in, declaration := &input{Column: column}, d.Declaration(k.Type().Go)
	var err error
	in.kind, err = d.kindOf(k)
	if err == nil {
		in.converter, err = d.converter(t, k)
	}
	if err == nil && d.Strict && len(column.Indexes) > 0 {
		err = in.converter.CheckRetired(declaration)
	}
	if err != nil {
		return nil, &core.Error{Op: d.op, Component: k.Name(), Err: err}
	}
	if t.Name != k.Name() {
		d.note(column, Note{Action: Renamed, Type: k.Name(), From: t.Name})
	}
	for _, difference := range in.converter.Differences {
		d.note(column, Note{Action: string(difference.What), Type: k.Name(), Field: difference.Path, From: difference.From})
	}
	if t.Version != declaration.Version() {
		d.note(column, Note{Action: Migrated, Type: k.Name(), From: fmt.Sprint("version ", t.Version)})
	}
	return in, nil
}

// storedNameOf returns the name of the column that is already read as k, or "".
func (d *decoder) storedNameOf(role change.Role, k *core.Kind) string {
	for _, in := range d.inputs {
		if in.Type.Role == role && in.kind.Go == k.Type().Go {
			return in.Type.Name
		}
	}
	return ""
}

func (d *decoder) kindOf(k *core.Kind) (*cargo.Kind, error) {
	if d.batch.Verbatim {
		return d.copier.VerbatimKindOf(k), nil
	}
	return d.copier.KindOf(k)
}

// carry keeps the values of a column for which the world has no type, if the options allow that.
func (d *decoder) carry(column *change.Column) error {
	t := column.Type
	if c, relation := d.world.Named(t.Name); t.Role != change.Resource && (c != nil || relation != nil) {
		return failure(d.op, 0, t.Name, "%w: it is stored as a %v, and is no longer one", codec.ErrMismatch, t.Role)
	}
	if d.Unknown == nil {
		var names []string
		for _, k := range d.Kinds(t.Role) {
			names = append(names, k.Name())
		}
		return failure(d.op, 0, "", "the %v %q is %w (register it, or see save.Was, save.Retire and save.KeepUnknown)%s",
			t.Role, t.Name, core.ErrUnknown, spell.Hint(t.Name, slices.Values(names)))
	}
	d.note(column, Note{Action: Carried, Type: t.Name})
	if d.unknown == nil {
		d.unknown = map[uint32]*Unknown{}
	}
	values := wire.NewReader(column.Values)
	for n, i := range column.Indexes {
		v := readUnknown(column, values)
		if t.Role == change.Relation {
			v.target = d.ids[d.members.of(column.Targets[n])]
		}
		if d.unknown[i] == nil {
			d.unknown[i] = &Unknown{}
		}
		d.unknown[i].values = append(d.unknown[i].values, v)
	}
	return nil
}

func (d *decoder) planEdges(in *input, first string) {
	in.values = mem.NewColumn(in.kind.Type, len(in.Indexes))
	set := cargo.EdgeSet{Kind: in.kind, Rules: rulesObeyed(in.Column)}
	rules := d.world.FindRelation(in.kind.Go).Rules()
	unchecked := rules &^ (set.Rules | core.DestroySources)
	if d.batch.Verbatim && rules&core.Exclusive != 0 && unchecked == 0 && in.kind.Custom == nil && in.kind.Type.Size == 0 {
		set.Sources, set.Targets = in.Indexes, in.Targets
	} else {
		set.Edges = make([]cargo.Edge, len(in.Indexes))
		for n, source := range in.Indexes {
			set.Edges[n] = cargo.Edge{Source: d.members.of(source), Target: d.members.of(in.Targets[n]), Data: in.values.At(uint32(n))}
		}
	}
	at := len(d.batch.Relations)
	if in.Type.Name == first {
		at = 0
	}
	d.batch.Relations = slices.Insert(d.batch.Relations, at, set)
}

// rulesObeyed returns the rules that a column's edges are seen to obey in one pass.
func rulesObeyed(c *change.Column) core.Rules {
	rules, targets := core.Exclusive|core.Acyclic, c.Targets[:len(c.Indexes)]
	var last uint32
	for n, source := range c.Indexes {
		if source == last {
			rules &^= core.Exclusive
		}
		if targets[n] >= source { // edges that all lead to lower slots make no cycle
			rules &^= core.Acyclic
		}
		last = source
	}
	return rules
}

// fill reads the values of the inputs' columns into the batch.
func (d *decoder) fill() error {
	d.batch.Keys = d.batch.Keys[:0]
	for _, in := range d.inputs {
		d.reader = *wire.NewReader(in.Values)
		switch {
		case in.Type.Role == change.Key:
			for _, i := range in.Indexes {
				d.batch.Keys = append(d.batch.Keys, cargo.Key{Member: d.members.of(i), Key: d.reader.Text()})
			}
		case in.stream != nil:
			*in.stream = d.reader
		case in.converter.Raw() != 0:
			size := in.converter.Raw()
			for n := range in.Indexes {
				mem.LoadBytes(d.place(in, n), d.reader.Take(size))
			}
		case in.kind.Type.Size > 0 || len(in.Values) > 0 || len(in.converter.migrations) > 0:
			if err := d.convert(in); err != nil {
				return err
			}
		}
	}
	return nil
}

// place returns the address in the batch of the nth value of an input.
func (d *decoder) place(in *input, n int) mem.Ptr {
	if in.values != nil {
		return in.values.At(uint32(n))
	}
	at := d.batch.Places[d.members.of(in.Indexes[n])]
	return in.groups[at.Group].At(at.Row)
}

// convert reads values one by one, which may run a user's unmarshaler or migration.
func (d *decoder) convert(in *input) error {
	n := 0
	err := Protect(func() error {
		for ; n < len(in.Indexes); n++ {
			value := d.place(in, n)
			in.kind.Type.Clear(value)
			in.converter.Read(&d.reader, value)
			if d.reader.Err() != nil {
				break
			}
		}
		return d.reader.Err()
	})
	if err == nil {
		return nil
	}
	var e Entity
	if in.Type.Role != change.Resource {
		e = d.ids[d.members.of(in.Indexes[n])]
	}
	return &core.Error{Op: d.op, Entity: e, Component: in.kind.Name, Err: err}
}
