package modeltest

import (
	"math"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// propagate does nothing inside a loop, which may hold its writes back.
func (w *world) propagate() {
	if w.loops == 0 {
		w.logf("Propagate()")
		agree(w, "Propagate", 0, w.space.Propagate(), w.model.propagate())
	}
}

// propagate recomputes every pose from scratch, and returns how many of them
// the engine had reason to.
func (m *model) propagate() (count int) {
	m.enter()
	for _, e := range m.living() {
		old, ok := m.value(kindPose, e).(transform.WorldPose)
		if !ok {
			continue
		}
		if slices.ContainsFunc(m.above(e, relAttached), func(up ecs.Entity) bool { return m.things[up].stale }) {
			count++
		}
		if pose := m.pose(e); !sameBits(pose, old.Affine) {
			m.put(kindPose, e, transform.WorldPose{Affine: pose})
		}
	}
	for _, t := range m.things {
		t.stale = false
	}
	m.leave()
	return count
}

func (m *model) pose(e ecs.Entity) geom.Affine {
	local, ok := m.value(kindLocal, e).(transform.Local)
	if !ok {
		return geom.Identity()
	}
	above := m.pose(m.target(relAttached, e))
	if offset, ok := m.value(kindOffset, e).(transform.Offset); ok {
		above = above.Mul(offset.Affine)
	}
	return above.Mul(local.Matrix())
}

func sameBits(a, b geom.Affine) bool {
	for row := range a {
		for column := range a[row] {
			if math.Float64bits(a[row][column]) != math.Float64bits(b[row][column]) {
				return false
			}
		}
	}
	return true
}
