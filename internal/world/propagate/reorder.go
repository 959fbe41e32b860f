package propagate

import (
	"slices"

	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

const (
	// A round begins when the disorder is above minDisorder and one step in disorderShare.
	minDisorder   = 32
	disorderShare = 48
	// After a run, a round takes one step for every workShare poses that were computed, and stepsEarned for each new piece of
	// disorder. It takes at least minBudget, and beyond that at most one in maxShare of all.
	workShare   = 64
	stepsEarned = 2
	minBudget   = 16
	maxShare    = 8
	// Passing over gapsPerStep zero steps counts as taking one.
	gapsPerStep = 32
)

// round is the state of a round of reordering, which goes once through the order over many runs. It moves each step to
// the front, followed by the subtrees that have strayed from it, and gives each entity the next row of its table.
type round struct {
	running bool
	// budget is how many steps the next call of reorder may take.
	budget int
	// earned is how many steps new disorder has paid for, that have not been in a budget yet.
	earned int
	// pulled is a stack of the slots that are to go next, ahead of their turn. Any may have been relinked since.
	pulled []uint32
	// nextRows has, by table, how many rows have been given out.
	nextRows []uint32
	// fetched is the position in the back up to which prefetchSteps has been called.
	fetched int
}

// Reorder moves a few rows towards the order of their trees, after a run that has computed so many poses. That is a
// structural change, so it is queued while the world is deferred. It costs nothing while there is little disorder.
func (p *Pass) Reorder(computed int) {
	o, r := &p.order, &p.round
	if !r.running && o.disorder <= minDisorder+o.len()/disorderShare {
		return
	}
	most := o.len() / maxShare
	spent := min(r.earned, most)
	r.earned -= spent
	r.budget = minBudget + min(computed/workShare+spent, most)
	p.world.WhenRowsAreFree(p.reorderTask)
}

// earn adds to the coming budgets for a change in the disorder. They never owe more than a whole round.
func (p *Pass) earn(disorder int) {
	p.round.earned = min(max(p.round.earned+stepsEarned*disorder, 0), p.order.len())
}

// reorder spends the budget on the round, which it begins if need be.
func (p *Pass) reorder() {
	o, r := &p.order, &p.round
	if r.budget <= 0 {
		return // two calls were queued
	}
	begins := !r.running
	r.running = true
	p.relink() // for the late entities, and because the queue may have changed edges since the run
	if begins {
		o.disorder = 0
		o.front = slices.Grow(o.front, len(o.back))
		clear(r.nextRows)
	}
	r.nextRows = mem.Extend(r.nextRows, int(core.TableCount(p.world)))
	r.fetched = 0
	for ; r.budget > 0; r.budget-- {
		switch {
		case len(r.pulled) > 0:
			p.takePulled()
		case o.taken < len(o.back):
			p.takeNext()
		default:
			o.front, o.back, o.taken = o.back[:0], o.front, 0
			o.backSide ^= 1
			r.running, r.budget, r.earned = false, 0, min(r.earned, stepsEarned*o.disorder)
		}
	}
}

// takeNext moves the first step of the back to the front.
func (p *Pass) takeNext() {
	o, r := &p.order, &p.round
	if o.taken >= r.fetched {
		r.fetched = min(o.taken+kernel.Window/2, len(o.back))
		p.prefetchSteps(o.back[o.taken:r.fetched])
	}
	for end := min(o.taken+gapsPerStep, len(o.back)) - 1; o.taken < end && o.back[o.taken].Self.Slot == 0; {
		o.taken++
	}
	step := o.back[o.taken]
	o.taken++
	i := step.Self.Slot
	if i != 0 && p.settle(step) && o.adopters.Has(i) {
		p.pullChildren(i, false)
	}
}

// prefetchSteps starts to load what it takes to move some steps.
func (p *Pass) prefetchSteps(steps []kernel.Step) {
	o, slots := &p.order, core.IndexOf(p.world).Slots()
	for n := range steps {
		i := steps[n].Self.Slot
		kernel.Fetch(mem.PtrOf(&slots[i]), 1)
		kernel.Fetch(mem.PtrOf(&o.positions[i]), 1)
		if o.adopters.Has(i) {
			kernel.Fetch(mem.PtrOf(&core.TreeOf(p.Attached).Nodes()[i]), 1)
		}
	}
	for n := range steps {
		if steps[n].Distant {
			p.prefetchRow(steps[n].Self.Slot)
		}
	}
}

func (p *Pass) prefetchRow(i uint32) {
	slot := &core.IndexOf(p.world).Slots()[i]
	if locals := core.ColumnOf(p.Local, slot.Table); locals != nil {
		poses := core.ColumnOf(p.Pose, slot.Table)
		kernel.Fetch(mem.PtrOf(&core.EntitiesOf(p.world, slot.Table)[slot.Row]), 1)
		kernel.Fetch(locals.At(slot.Row), locals.Type.Size)
		kernel.Fetch(poses.At(slot.Row), poses.Type.Size)
	}
}

// takePulled moves the step on top of the stack to the front, if it still may go there.
func (p *Pass) takePulled() {
	o, r := &p.order, &p.round
	i := r.pulled[len(r.pulled)-1]
	r.pulled = r.pulled[:len(r.pulled)-1]
	if !o.inBack(i) || o.inBack(o.step(i).Parent.Slot) {
		return
	}
	step := *o.step(i)
	o.remove(i)
	o.strays.Remove(i)
	if p.settle(step) {
		p.pullChildren(i, true)
	}
}

// pullChildren has the children of slot i go next: all, or just the strays.
func (p *Pass) pullChildren(i uint32, all bool) {
	o, nodes := &p.order, core.TreeOf(p.Attached).Nodes()
	o.adopters.Remove(i)
	for child := nodes[i].First; child != 0; child = nodes[child].Next {
		if all || o.strays.Has(child) {
			p.round.pulled = append(p.round.pulled, child)
			kernel.Fetch(mem.PtrOf(&o.positions[child]), 1)
			p.prefetchRow(child)
		}
	}
}

// settle appends a step that has left the back to the front, and gives its entity the next row. It drops an obsolete
// step, and then reports false.
func (p *Pass) settle(step kernel.Step) bool {
	o := &p.order
	step.Self = p.placeOf(step.Self.Slot)
	if p.isObsolete(&step) {
		o.positions[step.Self.Slot] = 0
		return false
	}
	step.Parent = p.placeOf(step.Parent.Slot)
	step.Distant = o.strays.Has(step.Self.Slot)
	switch next := &p.round.nextRows[step.Self.Table]; {
	case core.ColumnOf(p.Local, step.Self.Table) == nil: // a sweep reads nothing of its row
	case step.Self.Row < *next: // it has filled the row of one that has left
		step.Distant = true
		o.disorder++
	default:
		if step.Self.Row != *next {
			core.SwapRows(p.world, step.Self.Table, *next, step.Self.Row)
			step.Self.Row = *next
		}
		*next++
	}
	o.appendFront(step)
	return true
}
