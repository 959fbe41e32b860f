package persist

import (
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/transfer/delta"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Apply makes a world follow a change that another made from the same state. It passes over the types that
// it does not store. Only relations may have patches: see change.Resolver. If it fails, the world is of no use.
func (c *Catalog) Apply(op string, next *change.Change) error {
	w := c.world
	w.Enter()
	defer w.Leave()
	w.SetClock(core.Clock{Tick: next.Tick, Time: next.Time})
	d := delta.Delta{Slots: next.Slots, Survives: func(uint32) bool { return true }}
	r := deltaReader{Catalog: c, op: op, reset: map[uint32]Entity{}}
	for _, slot := range next.Slots {
		i := slot.ID.Index()
		if e := w.EntityAt(i); e != 0 {
			d.Destroy = append(d.Destroy, e)
		}
		r.reset[i] = 0
		if slot.State == entity.Alive {
			r.reset[i] = slot.ID
		}
	}
	// A custom policy's Materialize expects its entity to exist, so those types come second.
	return Protect(func() error {
		for _, custom := range []bool{false, true} {
			if err := r.readColumns(&d, next.Columns, custom); err != nil {
				return err
			}
			conflicts := d.Apply(op, w)
			if len(conflicts) > 0 {
				return conflicts[0]
			}
			d = delta.Delta{}
		}
		return nil
	})
}

// deltaReader decodes the columns of a change.
type deltaReader struct {
	*Catalog
	op string
	// reset has the entity, or zero, that the change puts in each of its slots.
	reset map[uint32]Entity
}

// entityAt returns the entity that slot i has after the change, or zero.
func (r *deltaReader) entityAt(i uint32) Entity {
	if e, found := r.reset[i]; found {
		return e
	}
	return r.world.EntityAt(i)
}

// readColumns adds to d the columns whose types have a custom policy, or all the others.
func (r *deltaReader) readColumns(d *delta.Delta, columns []change.Column, custom bool) error {
	for _, stored := range columns {
		var column delta.Column
		read := func(values *wire.Reader, _ cargo.Site) (mem.Ptr, error) { return mem.PtrOf(new(values.Text())), nil }
		k := r.Find(stored.Type)
		switch {
		case stored.Type.Role == change.Key && !custom:
		case k == nil || custom != (r.copier.Policy(k.Type().Go).Mode == cargo.Custom):
			continue
		default:
			converter, err := r.converter(stored.Type, k)
			if err != nil {
				return &core.Error{Op: r.op, Component: stored.Type.Name, Err: err}
			}
			column = delta.Column{Component: k.Component(), Relation: k.Relation(), Resource: k.Resource()}
			read = r.valueReader(k, converter)
		}
		if err := r.readRows(&column, &stored, read); err != nil {
			return err
		}
		if err := r.readEdgeEdits(&column, &stored, read); err != nil {
			return err
		}
		d.Columns = append(d.Columns, column)
	}
	return nil
}

// readValue reads the next value of a column, which is to go to a site.
type readValue func(values *wire.Reader, at cargo.Site) (mem.Ptr, error)

func (r *deltaReader) valueReader(k *core.Kind, converter *Converter) readValue {
	kind := r.copier.VerbatimKindOf(k)
	return func(values *wire.Reader, at cargo.Site) (mem.Ptr, error) {
		value := kind.Type.New()
		converter.Read(values, value)
		if values.Err() != nil {
			return value, &core.Error{Op: r.op, Component: kind.Name, Err: values.Err()}
		}
		return kind.Value(r.op, at, value)
	}
}

func (r *deltaReader) readRows(column *delta.Column, stored *change.Column, read readValue) error {
	for _, i := range stored.Removed {
		if e := r.entityAt(i); e != 0 || column.Resource != nil {
			column.Rows = append(column.Rows, delta.Row{Entity: e})
		}
	}
	values := wire.NewReader(stored.Values)
	for n, i := range stored.Indexes {
		at := cargo.Site{World: r.world, Entity: r.entityAt(i)}
		if column.Relation != nil {
			at.Target = r.entityAt(stored.Targets[n])
		}
		if column.Resource == nil && at.Entity == 0 || column.Relation != nil && at.Target == 0 {
			return failure(r.op, 0, stored.Type.Name, "%w: %s names a slot where nothing lives", wire.ErrDamaged, r.op)
		}
		value, err := read(values, at)
		if err != nil {
			return err
		}
		if n == 0 || i != stored.Indexes[n-1] {
			column.Rows = append(column.Rows, delta.Row{Entity: at.Entity})
		}
		row := &column.Rows[len(column.Rows)-1]
		if column.Relation != nil {
			row.Edges = append(row.Edges, delta.Edge{Target: at.Target, Data: value})
		} else {
			row.Value = value
		}
	}
	return nil
}

func (r *deltaReader) readEdgeEdits(column *delta.Column, stored *change.Column, read readValue) error {
	if len(stored.Patches.Indexes) > 0 && column.Relation == nil {
		return failure(r.op, 0, stored.Type.Name, "its patches have not been resolved")
	}
	for edit := range stored.EdgeEdits() {
		at := cargo.Site{World: r.world, Entity: r.entityAt(edit.Source), Target: r.entityAt(edit.Target)}
		if at.Entity == 0 || at.Target == 0 && edit.Action != change.Unlinked {
			return failure(r.op, 0, stored.Type.Name, "%w: %s names a slot where nothing lives", wire.ErrDamaged, r.op)
		}
		if n := len(column.Rows); n == 0 || column.Rows[n-1].Entity != at.Entity {
			column.Rows = append(column.Rows, delta.Row{Entity: at.Entity, Partial: true})
		}
		row := &column.Rows[len(column.Rows)-1]
		if edit.Action != change.Rewritten {
			row.Unlink = append(row.Unlink, edit.Target)
		}
		if edit.Action == change.Unlinked {
			continue
		}
		value, err := read(wire.NewReader(edit.Value), at)
		if err != nil {
			return err
		}
		row.Edges = append(row.Edges, delta.Edge{Target: at.Target, Data: value})
	}
	return nil
}
