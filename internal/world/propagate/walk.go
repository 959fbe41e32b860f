package propagate

import (
	"math/bits"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

// branch is an entity to compute, with the pose that it is relative to.
type branch struct {
	above *geom.Affine
	index uint32
}

// walkBatch is how many stale entities the walk takes at a time.
const walkBatch = 256

// walk computes the subtree of each stale entity that has no stale ancestor. Most of
// its time is spent waiting for memory, so it takes a batch through each step together.
func (p *Pass) walk() {
	stale, slots := p.Stale, core.IndexOf(p.world).Slots()
	for word, ok := stale.NextWord(0); ok; word, ok = stale.NextWord(word + 1) {
		for members := stale.Words()[word]; members != 0; members &= members - 1 {
			i := word<<6 + uint32(bits.TrailingZeros64(members))
			kernel.Fetch(mem.PtrOf(&slots[i]), 1)
			p.roots = append(p.roots, i)
		}
		if len(p.roots) >= walkBatch {
			p.walkRoots()
		}
	}
	p.walkRoots()
	stale.Clear()
	p.clean.Clear()
}

// walkRoots computes the batch. Its subtrees have nothing in common, so any order will do.
func (p *Pass) walkRoots() {
	for _, i := range p.roots {
		p.prefetch(i)
	}
	for _, i := range p.roots {
		p.prefetchBlock(i)
	}
	var blocks blockQueue
	for _, i := range p.roots {
		if p.hasAncestorIn(p.Stale, i) {
			continue
		}
		if !p.queueBlock(&blocks, i) {
			p.queue = append(p.queue, branch{index: i})
		}
	}
	blocks.finish()
	p.roots = p.roots[:0]
	p.descend()
}

// prefetch starts to load slot i's rows, and the ids and nodes where a small tree below it
// is likely to be. Finding a page takes longest, and one line of it is enough to start that.
func (p *Pass) prefetch(i uint32) {
	const nearby = 160 // bytes
	slot := &core.IndexOf(p.world).Slots()[i]
	if nodes := core.TreeOf(p.Attached).Nodes(); int(i) < len(nodes) {
		kernel.Fetch(mem.PtrOf(&nodes[i]), nearby+32)
	}
	if locals := core.ColumnOf(p.Local, slot.Table); locals != nil {
		kernel.Fetch(mem.PtrOf(&core.EntitiesOf(p.world, slot.Table)[slot.Row]), nearby/2)
		kernel.Fetch(locals.At(slot.Row), 1)
		kernel.Fetch(core.ColumnOf(p.Pose, slot.Table).At(slot.Row), 1)
	}
}

// hasAncestorIn reports whether an ancestor of slot i is in a set. It adds each
// ancestor that it passes to that set or to clean, so none is passed twice.
func (p *Pass) hasAncestorIn(set *bitset.Set, i uint32) bool {
	tree, clean := core.TreeOf(p.Attached), &p.clean
	end := tree.Target(i)
	for end != 0 && !clean.Has(end) && !set.Has(end) {
		end = tree.Target(end)
	}
	marks, found := clean, end != 0 && set.Has(end)
	if found {
		marks = set
	}
	for at := tree.Target(i); at != end; at = tree.Target(at) {
		marks.Add(at)
	}
	return found
}

// descend queues a job for each entity in the queue and everything below it,
// level by level.
func (p *Pass) descend() {
	tree, slots := core.TreeOf(p.Attached), core.IndexOf(p.world).Slots()
	queue, nodes := p.queue, tree.Nodes()
	for n := range queue {
		queue[n].above = p.poseAt(tree.Target(queue[n].index))
	}
	// Relatives usually share a table, so its columns are kept at hand.
	var table uint32
	var locals, poses *mem.Column
	for n := 0; n < len(queue); n++ {
		i, above := queue[n].index, queue[n].above
		slot := &slots[i]
		if slot.Table != table {
			table = slot.Table
			locals, poses = p.simpleColumns(table)
		}
		var pose *geom.Affine
		if locals != nil {
			pose = mem.At[geom.Affine](poses, slot.Row)
			p.jobs[p.pending&(batchSize-1)] = kernel.Job{Local: mem.At[kernel.Pose](locals, slot.Row), Parent: above, Out: pose}
			p.pending++
			if p.pending == batchSize {
				kernel.Prefetch(p.jobs[:])
				p.flush()
			}
		} else {
			pose = p.visit(i, above)
		}
		for child := tree.Node(i).First; child != 0; child = nodes[child].Next {
			queue = append(queue, branch{pose, child})
		}
	}
	clear(queue) // it would keep outgrown columns alive
	p.queue = queue[:0]
}
