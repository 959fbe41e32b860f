package propagate

import (
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/kernel"
)

// nearSteps is how far a step may come after its parent's, and not be a stray.
const nearSteps = 32

// order lists the steps of a sweep. Apart from those in Pass.relinked, each entity that has a Local or a parent
// has one step, which names its parent and comes after the parent's step, unless it is late. A step that is taken out
// leaves a zero one. That of a dead entity stays until its slot is used again, or a sweep or a round meets it.
type order struct {
	// The list is front followed by back. A round of reordering moves the steps from back to front, which is
	// otherwise empty. Those of back before taken have gone.
	front, back []kernel.Step
	taken       int
	// positions has, by slot, 0 or else twice one more than the step's index, plus the side of its slice.
	positions []uint32
	// backSide is the side of back, 0 or 1. The two slices trade places when a round ends, and keep their sides.
	backSide uint32

	// late has the entities whose steps come before their parents', and name no parent. A sweep leaves their subtrees to the
	// walk, which is cheaper than moving them while they are few. It is empty during a round.
	late bitset.Set
	// tooLate is set when the last sweep has left so much to the walk that those subtrees had better move.
	tooLate bool
	// strays has the entities whose steps may be far from their parents', and adopters has those parents.
	strays, adopters bitset.Set
	// disorder counts the gaps, strays and scattered rows that have come about since the last round began.
	disorder int
	// lastRows has, by table, the row of the last step that was appended to back.
	lastRows []uint32
}

// len counts the steps, with the zero ones.
func (o *order) len() int { return len(o.front) + len(o.back) - o.taken }

func (o *order) inBack(i uint32) bool { return o.positions[i] != 0 && o.positions[i]&1 == o.backSide }

// step returns the step of slot i, or nil.
func (o *order) step(i uint32) *kernel.Step {
	switch position := o.positions[i]; {
	case position == 0:
		return nil
	case position&1 == o.backSide:
		return &o.back[position>>1-1]
	default:
		return &o.front[position>>1-1]
	}
}

// precedes reports whether slot a has no step, or one before that of slot b, which must have one.
func (o *order) precedes(a, b uint32) bool {
	if o.inBack(a) != o.inBack(b) {
		return o.inBack(b)
	}
	return o.positions[a] < o.positions[b]
}

// remove takes out the step of slot i, and reports whether there was one.
func (o *order) remove(i uint32) bool {
	step := o.step(i)
	if step != nil {
		*step, o.positions[i] = kernel.Step{}, 0
	}
	return step != nil
}

func (o *order) appendBack(step kernel.Step) {
	o.back = append(o.back, step)
	o.positions[step.Self.Slot] = uint32(len(o.back))<<1 | o.backSide
}

func (o *order) appendFront(step kernel.Step) {
	o.front = append(o.front, step)
	o.positions[step.Self.Slot] = uint32(len(o.front))<<1 | (o.backSide ^ 1)
}

// markStray notes that a step, which is in the order, lies far from that of its parent if it does.
func (o *order) markStray(step *kernel.Step) {
	i, parent := step.Self.Slot, step.Parent.Slot
	near := o.inBack(i) == o.inBack(parent) && o.positions[i]>>1-o.positions[parent]>>1 <= nearSteps
	if parent != 0 && !near {
		step.Distant = true
		o.strays.Add(i)
		o.adopters.Add(parent)
		o.disorder++
	}
}

// unmark takes slot i out of late and strays.
func (o *order) unmark(i uint32) {
	if o.late.Has(i) || o.strays.Has(i) {
		o.late.Remove(i)
		o.strays.Remove(i)
		o.disorder = max(o.disorder-1, 0)
	}
}
