package search

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

// change is an entity with a pose, of which that or its extent has changed. It is valid until the next structural change.
type change struct {
	entity core.Entity
	pose   mem.Ptr
	// extended means that it has a Sphere or a Bounds.
	extended bool
}

// Once more than one entity in scanShare has changed, and minScan in all, reading every table in order is faster than looking each up.
const scanShare, minScan = 24, 48

// drain appends the changes since the last call.
func (x *Index) drain(dst []change) []change {
	x.world.PublishLoopWrites(&x.changed)
	touched := &x.changed.Touched
	if touched.Len() > max(minScan, x.grid.Len()/scanShare) {
		dst = x.scan(dst)
	} else {
		dst = x.lookUp(dst)
	}
	touched.Clear()
	if x.solver.Stale.IsEmpty() {
		return dst
	}
	// What hooks have spawned since the pass has no pose yet, and waits for the next.
	return slices.DeleteFunc(dst, func(c change) bool {
		_, indexed := x.grid.Get(c.entity.Index())
		waits := !indexed && x.solver.Stale.Has(c.entity.Index())
		if waits {
			touched.Add(c.entity.Index())
		}
		return waits
	})
}

func (x *Index) lookUp(dst []change) []change {
	c := x.components
	for slot := range x.changed.Touched.All() {
		if e := x.world.EntityAt(slot); e != 0 && !c.Pose.At(slot).IsNil() {
			dst = append(dst, change{e, c.Pose.At(slot), !c.Sphere.At(slot).IsNil() || !c.Bounds.At(slot).IsNil()})
		}
	}
	return dst
}

func (x *Index) scan(dst []change) []change {
	c, touched := x.components, x.changed.Touched.Words()
	for run := range x.world.Runs(x.posed...) {
		poses, extended := run.Values(c.Pose), !run.Values(c.Sphere).IsNil() || !run.Values(c.Bounds).IsNil()
		for first := 0; first < len(run.Entities); first += 64 {
			for rows := rowsIn(touched, run.Entities[first:min(first+64, len(run.Entities))]); rows != 0; rows &= rows - 1 {
				row := first + bits.TrailingZeros64(rows)
				dst = append(dst, change{run.Entities[row], poses.Add(uintptr(row) * mem.SizeOf[geom.Affine]()), extended})
			}
		}
	}
	return dst
}

// rowsIn returns a bit for each of up to 64 entities, which says whether its slot is in the words of a set.
func rowsIn(words []uint64, entities []core.Entity) (rows uint64) {
	word := func(n uint32) uint64 {
		if int(n) < len(words) {
			return words[n]
		}
		return 0
	}
	if len(entities) == 64 && kernel.Consecutive((*[64]core.Entity)(entities)) {
		first := entities[0].Index()
		return word(first>>6)>>(first&63) | word(first>>6+1)<<(64-first&63)
	}
	for n, e := range entities {
		rows |= word(e.Index()>>6) >> (e.Index() & 63) & 1 << (n & 63)
	}
	return rows
}
