package propagate

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

// nearRows is how far apart two rows may be, and still count as in order.
const nearRows = 32

// relink brings the order up to date with the entities in relinked. It goes through no more than
// their subtrees, which are stale, and now and then those of the late ones.
func (p *Pass) relink() {
	o, relinked := &p.order, &p.relinked.Touched
	slots := len(core.IndexOf(p.world).Slots())
	o.positions = mem.Extend(o.positions, slots)
	moveLate := o.tooLate || p.round.running
	o.tooLate = false
	if relinked.IsEmpty() && (!moveLate || o.late.IsEmpty()) {
		return
	}
	core.TreeOf(p.Attached).Cover(slots)
	o.lastRows = mem.Extend(o.lastRows, int(core.TableCount(p.world)))
	before := o.disorder
	p.eachRelinked(func(i uint32) {
		if p.relinkInPlace(i) {
			relinked.Remove(i)
		}
	})
	if moveLate {
		relinked.AddAll(&o.late)
	}
	o.back = slices.Grow(o.back, relinked.Len())
	p.eachRelinked(func(i uint32) {
		if !p.hasAncestorIn(relinked, i) {
			p.appendSubtree(i)
		}
	})
	relinked.Clear()
	p.clean.Clear()
	p.earn(o.disorder - before)
}

// eachRelinked calls f for the slots in relinked. It takes a batch at a time, and first starts to load what f will read.
func (p *Pass) eachRelinked(f func(i uint32)) {
	o, relinked := &p.order, &p.relinked.Touched
	slots, nodes := core.IndexOf(p.world).Slots(), core.TreeOf(p.Attached).Nodes()
	for word, ok := relinked.NextWord(0); ok; {
		batch := p.roots
		for ; ok && len(batch) < walkBatch/4; word, ok = relinked.NextWord(word + 1) {
			for members := relinked.Words()[word]; members != 0; members &= members - 1 {
				i := word<<6 + uint32(bits.TrailingZeros64(members))
				kernel.Fetch(mem.PtrOf(&slots[i]), 1)
				kernel.Fetch(mem.PtrOf(&nodes[i]), 1)
				kernel.Fetch(mem.PtrOf(&o.positions[i]), 1)
				batch = append(batch, i)
			}
		}
		for _, i := range batch {
			if step := o.step(i); step != nil {
				parent := nodes[i].Target
				kernel.Fetch(mem.PtrOf(step), 1)
				kernel.Fetch(mem.PtrOf(&slots[parent]), 1)
				kernel.Fetch(mem.PtrOf(&nodes[parent]), 1)
				kernel.Fetch(mem.PtrOf(&o.positions[parent]), 1)
			}
		}
		for _, i := range batch {
			f(i)
		}
		p.roots = batch[:0]
	}
}

// placeOf returns where the living entity in slot i is, or the zero Place for slot 0.
func (p *Pass) placeOf(i uint32) kernel.Place {
	if i == 0 {
		return kernel.Place{}
	}
	slot := &core.IndexOf(p.world).Slots()[i]
	return kernel.Place{Slot: i, Table: slot.Table, Row: slot.Row}
}

// relinkInPlace gives the step of slot i its new parent. It reports false if the entity is new or in another row, and
// so is better off at the end of the order.
func (p *Pass) relinkInPlace(i uint32) bool {
	o, parent := &p.order, core.TreeOf(p.Attached).Target(i)
	step := o.step(i)
	if step == nil || step.Self != p.placeOf(i) {
		return false
	}
	o.unmark(i)
	step.Distant = false
	if o.precedes(parent, i) {
		step.Parent = p.placeOf(parent)
		o.markStray(step)
	} else {
		step.Parent = kernel.Place{}
		o.late.Add(i)
		o.disorder++
	}
	return true
}

// appendSubtree moves the steps of slot top and of its descendants to the end of the order, depth first, or makes them.
func (p *Pass) appendSubtree(top uint32) {
	o, nodes := &p.order, core.TreeOf(p.Attached).Nodes()
	stack := p.stack
	stack = append(stack, top)
	for len(stack) > 0 {
		i := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		o.unmark(i)
		if o.remove(i) {
			o.disorder++
		}
		if core.IndexOf(p.world).Slots()[i].Table == 0 {
			continue
		}
		step := kernel.Step{Self: p.placeOf(i), Parent: p.placeOf(nodes[i].Target)}
		last := &o.lastRows[step.Self.Table]
		if step.Self.Row-*last+nearRows > 2*nearRows {
			step.Distant = true
			o.disorder++
		}
		*last = step.Self.Row
		o.appendBack(step)
		if i == top {
			o.markStray(o.step(i))
		}
		for child := nodes[i].First; child != 0; child = nodes[child].Next {
			stack = append(stack, child) // newest first, so the oldest is taken first
		}
	}
	p.stack = stack
}
