package kernel

import (
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Place is an entity's slot, and the row where it was last seen. Rows move without notice, so a reader checks the row.
type Place struct{ Slot, Table, Row uint32 }

// Step is one entity of a sweep. The zero Step does nothing, and a root has the zero Parent.
type Step struct {
	Self, Parent Place
	// Distant hints that the entity's row or its parent's is far from those of the steps before, and worth fetching ahead.
	Distant bool
}

// Sweep computes poses along a list of steps, in which each parent comes before its children.
type Sweep struct {
	Slots []entity.Slot
	// Stale has a bit for every slot. The sweep adds each entity whose parent is in it.
	Stale  []uint64
	Tables []Layout // by table id. Table 0 has one row, which holds the zero entity
	// Moved counts the steps whose own row had to be looked up again.
	Moved int
}

// Window is the most steps that [Sweep.Prepare] takes.
const Window = 128

// Layout says where a table's rows are.
type Layout struct {
	Entities []entity.Entity
	Locals   mem.Ptr // nil if the caller must compute the rows itself
	// A table without poses has the identity in Poses, and a Stride of zero.
	Poses  mem.Ptr
	Stride uintptr
}

// IsStale reports whether a slot is in Stale.
func (s *Sweep) IsStale(slot uint32) bool { return s.Stale[slot>>6]&(1<<(slot&63)) != 0 }

func (s *Sweep) isRight(at Place) bool {
	rows := s.Tables[at.Table].Entities
	return int(at.Row) < len(rows) && rows[at.Row].Index() == at.Slot
}

// locate brings a place up to date. A dead entity's is row 0 of table 0.
func (s *Sweep) locate(at *Place) {
	slot := &s.Slots[at.Slot]
	at.Table, at.Row = slot.Table, slot.Row
	if slot.Table == 0 {
		at.Row = 0
	}
}

func prepareGo(s *Sweep, steps []Step) {
	for n := range steps {
		if step := &steps[n]; step.Distant {
			s.locate(&step.Self)
			s.locate(&step.Parent)
		}
	}
}

func (s *Sweep) pose(at Place) *geom.Affine {
	table := &s.Tables[at.Table]
	return mem.As[geom.Affine](table.Poses.Add(uintptr(at.Row) * table.Stride))
}

func sweepGo(s *Sweep, steps []Step) (stop, done int) {
	for n := range steps {
		step := &steps[n]
		if !s.IsStale(step.Self.Slot) && !s.IsStale(step.Parent.Slot) {
			continue
		}
		if !s.isRight(step.Self) {
			s.locate(&step.Self)
			step.Distant = true
			s.Moved++
		}
		local := mem.Index[Pose](s.Tables[step.Self.Table].Locals, int(step.Self.Row))
		if local == nil {
			return n, done
		}
		if !s.isRight(step.Parent) {
			s.locate(&step.Parent)
		}
		s.Stale[step.Self.Slot>>6] |= 1 << (step.Self.Slot & 63)
		Job{Local: local, Parent: s.pose(step.Parent), Out: s.pose(step.Self)}.run()
		done++
	}
	return len(steps), done
}
