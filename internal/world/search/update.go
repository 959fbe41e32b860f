package search

import (
	"slices"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/grid"
	"github.com/orrery/orrery/internal/world/mem"
)

// Stale reports whether an Update has anything to take in.
func (x *Index) Stale() bool { return !x.changed.Touched.IsEmpty() || !x.solver.Stale.IsEmpty() }

// Update is Record for the world's last tick. The history starts again if the clock has been reset.
func (x *Index) Update() {
	x.world.MustNotBeFrozen()
	tick := x.world.LastTick()
	if tick.Resets != x.resets {
		x.resets = tick.Resets
		x.Forget()
	}
	x.Record(tick.Start, x.world.Clock().Time)
}

// Record runs the pass of package transform, and takes in all that has changed. To the history, that happened between
// two times. A start before the end of the last Record counts as that, so zero means "since the last".
// The same end again adds to that moment, and an earlier one starts the history again.
func (x *Index) Record(start, end time.Duration) {
	x.solver.Propagate()
	x.batch = x.drain(x.batch[:0])
	x.take(x.batch, start, end)
	if x.border != nil {
		x.fillBorder(x.batch)
	}
	for _, variant := range x.variants {
		variant.take(x.batch, start, end)
	}
	clear(x.batch) // its pointers would keep old columns alive
}

// take brings some entities up to date.
func (x *Index) take(changes []change, start, end time.Duration) {
	recording := x.history.begin(start, end)
	for chunk := range slices.Chunk(changes, grid.MaxPoints) {
		if !recording && x.adjust == nil {
			chunk = x.takePoints(chunk)
		}
		for _, c := range chunk {
			body := x.bodyOf(c)
			if x.adjust != nil {
				body = x.adjust(c.entity, body)
			}
			x.place(c.entity, &body, recording)
		}
		clear(x.others)
	}
	x.history.expire()
}

// takePoints is a short way for those of some entities that were and are plain points, if the history does not need their
// moves. It returns the others.
func (x *Index) takePoints(changes []change) []change {
	var points [grid.MaxPoints]grid.Entry
	// The loop does nothing but load, so that the processor waits for many poses at once.
	for n := range changes {
		pose, at := mem.As[geom.Affine](changes[n].pose), &points[n].Center
		at.X, at.Y, at.Z = pose[0][3], pose[1][3], pose[2][3]
	}
	count := 0
	x.others = x.others[:0]
	for n := range changes {
		c, p := &changes[n], &points[n]
		p.Slot, p.Tag = c.entity.Index(), c.entity.Generation()
		if c.extended || !finite(p.Center) || x.extents.get(p.Slot) != nil {
			x.others = append(x.others, *c)
			continue
		}
		if count < n {
			points[count] = *p
		}
		count++
	}
	x.grid.SetPoints(points[:count])
	return x.others
}

func (x *Index) bodyOf(c change) Body {
	body, slot := Body{Pose: *mem.As[geom.Affine](c.pose)}, c.entity.Index()
	if !c.extended {
		return body
	}
	if radius := mem.As[float64](x.components.Sphere.At(slot)); radius != nil {
		body.Radius = *radius
	}
	if bounds := mem.As[geom.Box](x.components.Bounds.At(slot)); bounds != nil {
		body.Bounds, body.HasBounds = *bounds, true
	}
	return body
}

func (x *Index) place(e core.Entity, body *Body, recording bool) {
	slot, after := e.Index(), shapeOf(body)
	if after.kind == absent {
		x.remove(slot)
		return
	}
	if recording {
		before := x.shapeAt(slot)
		if before == after {
			return
		}
		x.history.note(e, &before, &after)
	}
	x.extents.set(slot, &after)
	x.grid.SetTagged(slot, e.Generation(), after.bound())
}
