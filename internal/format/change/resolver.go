package change

import "slices"

// Resolver follows a log for a reader that needs whole values, such as one that migrates them. Unlike a [State],
// it goes on where a type changes its layout: a value is always logged whole in a layout before it is patched.
type Resolver struct{ values *State }

// NewResolver starts from a change from an empty world.
func NewResolver(whole *Change) *Resolver { return &Resolver{NewState(withoutEdges(whole))} }

func withoutEdges(c *Change) *Change {
	rest := *c
	rest.Columns = slices.DeleteFunc(slices.Clone(c.Columns), func(c Column) bool { return c.Type.Role == Relation })
	return &rest
}

// Resolve takes the next change, and replaces the patches of its components and resources by whole values. It
// leaves the edits of edges, which need no earlier bytes.
func (r *Resolver) Resolve(c *Change) error {
	for _, column := range c.Columns {
		if a := r.values.columns[keyOf(column.Type)]; a != nil && a.typ.encoded != column.Type.encoded {
			delete(r.values.columns, keyOf(column.Type))
		}
	}
	if err := r.values.Apply(withoutEdges(c)); err != nil {
		return err
	}
	for n, column := range c.Columns {
		if column.Type.Role == Relation || len(column.Patches.Indexes) == 0 {
			continue
		}
		indexes := slices.Concat(column.Indexes, column.Patches.Indexes)
		slices.Sort(indexes)
		c.Columns[n] = Column{Type: column.Type, Removed: column.Removed}
		for _, i := range indexes {
			c.Columns[n].AppendRow(i, r.values.Row(column.Type, i))
		}
	}
	return nil
}
