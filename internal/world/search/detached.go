package search

import (
	"slices"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file has the indexes that belong to no world, and how an entity's past moves from one index to another.

// Detached returns an empty index with no world, which keeps a history like that of x. It is filled by [Index.Put],
// and searched only as a [Neighbour] with a Has.
func (x *Index) Detached() *Index {
	detached := &Index{}
	detached.history.settings = x.history.settings
	return detached
}

// Advance starts a moment in the history of a detached index, as [Index.Record] does. An end before the last counts as that.
func (x *Index) Advance(start, end time.Duration) {
	h := &x.history
	if !h.started {
		h.begin(end-h.span, end-h.span) // what is adopted may have an earlier past
	}
	h.begin(start, max(end, h.end))
	h.expire()
}

// Put gives an entity of a detached index a body. Unless it has moved there in the present moment, it counts as having been so before.
func (x *Index) Put(e core.Entity, body *Body, moved bool) {
	wasEmpty := x.grid.Len() == 0
	x.place(e, body, moved && x.history.span > 0)
	box, ok := x.BoxAt(e.Index())
	if s := x.extents.get(e.Index()); s != nil && x.history.span > 0 {
		box = around(s.origin, s.reach()).Bounds // between two moments it may be turned any way
	}
	if wasEmpty {
		x.covered = box
	}
	if ok && !encloses(&x.covered, &box) {
		x.cover(box)
	}
}

// cover adds a box to what a detached index has covered.
func (x *Index) cover(box geom.Box) {
	x.covered = geom.Box{Min: least(x.covered.Min, box.Min), Max: greatest(x.covered.Max, box.Max)}
}

func encloses(outer, inner *geom.Box) bool {
	return inner.Min.X >= outer.Min.X && inner.Max.X <= outer.Max.X && inner.Min.Y >= outer.Min.Y && inner.Max.Y <= outer.Max.Y &&
		inner.Min.Z >= outer.Min.Z && inner.Max.Z <= outer.Max.Z
}

// Remove takes an entity out of a detached index.
func (x *Index) Remove(e core.Entity) { x.remove(e.Index()) }

// BodyOf returns the body of a living entity that has a pose. A variant adjusts it.
func (x *Index) BodyOf(e core.Entity, body *Body) {
	c, slot := x.components, e.Index()
	*body = Body{Pose: *mem.As[geom.Affine](c.Pose.At(slot))}
	if x.adjust != nil || x.extents.get(slot) != nil {
		*body = x.bodyOf(change{e, c.Pose.At(slot), true})
	}
	if x.adjust != nil {
		*body = x.adjust(e, *body)
	}
}

// Track is an entity's moves in a history, latest first.
type Track struct{ moves []move }

// TrackOf returns a copy of an entity's moves, with something added to their positions.
func (x *Index) TrackOf(e core.Entity, shift geom.Vec3) (t Track) {
	h := &x.history
	for m := h.last(e.Index()); m != nil; m = h.moves.at(m.previous) {
		t.moves = append(t.moves, *m)
		before := &t.moves[len(t.moves)-1].before
		before.origin = before.origin.Add(shift)
	}
	return t
}

// Adopt gives an entity the past that it has had in another index, in place of any that it has here. Moves that
// end after the present moment end with it.
func (x *Index) Adopt(e core.Entity, t Track) {
	h, slot := &x.history, e.Index()
	present := x.shapeAt(slot)
	h.remove(slot)
	if present.kind == absent || len(t.moves) == 0 {
		return
	}
	// These moves may end before others in the queue. They then stay in it a little longer, which no search notices.
	var previous uint64
	for _, m := range slices.Backward(t.moves) {
		m.slot, m.previous, m.start, m.end = slot, previous, min(m.start, h.end), min(m.end, h.end)
		previous = h.moves.push(m)
	}
	h.latest = withSlot(h.latest, slot)
	h.latest[slot] = previous
	path := h.pathOf(h.last(slot), &present)
	h.paths.SetTagged(slot, e.Generation(), path)
	x.cover(around(path.Center, path.Radius).Bounds)
}
