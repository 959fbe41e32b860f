package propagate

import (
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

// A sweep pays when one step in sweepShare is to be computed.
const sweepShare = 6

// Looking for distant steps ahead of the kernel pays when one in prepareShare may be.
const prepareShare = 256

// A sweep may leave one step in lateShare to the walk.
const lateShare = 32

// sweep goes through all the steps of the order, which mostly reads memory in order too. It leaves the subtrees
// of the late entities stale, for the walk.
func (p *Pass) sweep() {
	k, o := &p.sweeper, &p.order
	k.Slots = core.IndexOf(p.world).Slots()
	k.Stale = mem.Extend(k.Stale, len(k.Slots)/64)
	copied := copy(k.Stale, p.Stale.Words())
	clear(k.Stale[copied:])
	p.Stale.Clear()
	p.postponeLate()
	for table := range core.TableCount(p.world) {
		k.Tables = append(k.Tables, p.layoutOf(table))
	}
	k.Tables[0].Entities = p.noRows[:]

	moved := p.sweepSteps(o.front)
	movedInBack := p.sweepSteps(o.back[o.taken:])
	if !p.round.running { // a round moves those rows itself, and is about to put them right
		moved += movedInBack
	}
	o.disorder += moved
	p.earn(moved)
	for i := range o.late.All() {
		if parent := core.TreeOf(p.Attached).Target(i); k.IsStale(parent) {
			p.Stale.Add(i)
			p.clean.Add(parent) // it has been swept, so nothing above it is left for the walk
			kernel.Fetch(mem.PtrOf(p.poseAt(parent)), p.Pose.Type().Size)
		}
	}
	clear(k.Tables) // keep no outgrown array alive
	k.Slots, k.Tables = nil, k.Tables[:0]
}

// postponeLate takes the late entities and their descendants out of the sweeper's set, and leaves in Stale what the walk
// needs to find the stale ones among them.
func (p *Pass) postponeLate() {
	k, late, nodes := &p.sweeper, &p.order.late, core.TreeOf(p.Attached).Nodes()
	tops := late.AppendTo(p.roots)
	for _, i := range tops {
		kernel.Fetch(mem.PtrOf(&nodes[i]), 64)
	}
	postponed := 0
	for _, top := range tops {
		covered := k.IsStale(top) // the walk will compute the whole subtree
		queue := p.stack
		queue = append(queue, top)
		for n := 0; n < len(queue); n++ {
			i := queue[n]
			if k.IsStale(i) && (i == top || !covered) {
				p.Stale.Add(i)
			}
			k.Stale[i>>6] &^= 1 << (i & 63)
			for child := nodes[i].First; child != 0; child = nodes[child].Next {
				if !late.Has(child) {
					queue = append(queue, child)
				}
			}
		}
		postponed += len(queue)
		p.stack = queue[:0]
	}
	p.order.tooLate = postponed > p.order.len()/lateShare
	p.roots = tops[:0]
}

// sweepSteps returns how many of the steps had moved to other rows.
func (p *Pass) sweepSteps(steps []kernel.Step) (moved int) {
	k := &p.sweeper
	k.Moved = 0
	scattered := p.round.running || p.order.disorder > len(steps)/prepareShare
	for len(steps) > 0 {
		window := steps[:min(len(steps), kernel.Window)]
		steps = steps[len(window):]
		if scattered {
			k.Prepare(steps[:min(len(steps), kernel.Window)]) // the next window
		}
		for len(window) > 0 {
			stop, done := k.Run(window)
			p.done += done
			if stop < len(window) {
				p.sweepOne(window[stop])
				stop++
			}
			window = window[stop:]
		}
	}
	return k.Moved
}

func (p *Pass) layoutOf(table uint32) kernel.Layout {
	layout := kernel.Layout{Entities: core.EntitiesOf(p.world, table), Poses: mem.PtrOf(&p.identity)}
	if poses := core.ColumnOf(p.Pose, table); poses != nil {
		layout.Poses, layout.Stride = poses.At(0), poses.Type.Size
	}
	if locals, _ := p.simpleColumns(table); locals != nil {
		layout.Locals = locals.At(0)
	}
	return layout
}

// sweepOne deals with a step at which the kernel stopped.
func (p *Pass) sweepOne(step kernel.Step) {
	i := step.Self.Slot
	if p.isObsolete(&step) {
		p.order.remove(i)
		return
	}
	p.sweeper.Stale[i>>6] |= 1 << (i & 63)
	p.visit(i, p.poseAt(step.Parent.Slot))
	p.flush()
}

// isObsolete reports whether a step, whose own place is up to date, is that of a dead entity. Its slot may have
// gone to one with no Local and no parent, of which relinked has not heard.
func (p *Pass) isObsolete(step *kernel.Step) bool {
	if core.ColumnOf(p.Local, step.Self.Table) != nil {
		return false
	}
	return core.TreeOf(p.Attached).Target(step.Self.Slot) == 0
}
