package core

import (
	"slices"

	"github.com/orrery/orrery/internal/mem"
)

// SpawnNow makes an id that the index holds alive, with a value for each of some
// compatible components.
func (w *World) SpawnNow(e Entity, components []*Component, values []mem.Ptr) {
	t := w.TableOf(slices.Clone(components))
	row := w.place(e, t)
	for i, c := range components {
		c.mem.Copy(c.columns[t.id].At(row), values[i])
	}
	t.initDerived(row, 1)
	w.announce(t, t.entities[row:])
}

// LinkNow makes an edge if need be, as its rules say, and gives it the data unless that
// is nil.
func (r *Relation) LinkNow(source, target Entity, data mem.Ptr) error {
	return r.linkChecked(command{op: opLink, entity: source, target: target}, data)
}

// UnlinkNow removes an edge, if it exists, as its rules say.
func (r *Relation) UnlinkNow(source, target Entity) error { return r.applyUnlink(source, target) }

// JoinNow makes a new edge with its hooks, and without regard to any rule but Exclusive.
func (r *Relation) JoinNow(source, target uint32, data mem.Ptr) { r.link(source, target, data) }

// PartNow removes an existing edge with its hooks, and without regard to any rule.
func (r *Relation) PartNow(source, target uint32) {
	w := r.world
	r.fire(OnRemove, source, target)
	c := change{entity: source, relation: r, lost: target}
	w.suspectEdge(c)
	w.beforeChange(c)
	r.cut(source, target)
	w.afterChange()
}

// Rivals returns the components that share an exclusive group with c.
func (c *Component) Rivals() []*Component { return c.rivals }

// OneOf returns the parent that the rule of that name asks of targets.
func (r *Relation) OneOf() Parent { return r.oneOf }
