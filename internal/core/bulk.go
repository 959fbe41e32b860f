package core

import "maps"

// CopyKeys returns each key by its entity's index.
func (w *World) CopyKeys() map[uint32]string { return maps.Clone(w.keys.byIndex) }

// Used reports whether the relation has ever had an edge.
func (r *Relation) Used() bool { return r.used }

// Expect makes room in t for n more entities.
func (a *Arrival) Expect(t *Table, n int) { t.reserve(n) }

// AddPending is AddAt for ids that are all Pending. It returns the first of their rows.
func (a *Arrival) AddPending(t *Table, ids []Entity) uint32 {
	t.reserve(len(ids))
	row := uint32(len(t.entities))
	a.Entities, t.entities, a.promised = append(a.Entities, ids...), append(t.entities, ids...), true
	for n, e := range ids {
		a.world.index.Place(e, t.id, row+uint32(n))
	}
	t.initDerived(row, len(ids))
	return row
}

// TieAll is Tie for the edges of an exclusive relation that has no data. The sources ascend.
func (r *Relation) TieAll(sources, targets []uint32) {
	if len(sources) == 0 {
		return
	}
	slots, flag := r.world.index.Slots(), r.flag
	r.used = true
	r.tree.Cover(int(sources[len(sources)-1]) + 1)
	heard := len(r.watchers)+len(r.rosters) > 0
	for n, source := range sources {
		target := targets[n]
		slots[source].Flags |= flag
		slots[target].Flags |= flag
		if r.tree.LinkFresh(source, target); heard {
			mark(r.watchers, source)
			r.tellRosters(source, target)
		}
	}
}
