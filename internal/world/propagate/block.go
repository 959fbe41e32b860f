package propagate

import (
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

// prefetchBlock starts to load the nodes of the entities in the rows after slot i's, which a small block would have.
// Those whose slots follow i are on their way already.
func (p *Pass) prefetchBlock(i uint32) {
	const likely = 12
	top, nodes := &core.IndexOf(p.world).Slots()[i], core.TreeOf(p.Attached).Nodes()
	if top.Table == 0 || int(i) >= len(nodes) || nodes[i].Count == 0 {
		return
	}
	rows := core.EntitiesOf(p.world, top.Table)[top.Row:]
	if len(rows) > 1 && rows[1].Index() == i+1 {
		return
	}
	for _, e := range rows[1:min(len(rows), likely)] {
		if int(e.Index()) < len(nodes) {
			kernel.Fetch(mem.PtrOf(&nodes[e.Index()]), 20)
		}
	}
}

// findBlock reports whether the subtree at slot i is a kernel.Block, and if so sets the Size and Parents of b.
func (p *Pass) findBlock(b *kernel.Block, i uint32) bool {
	top, nodes := &core.IndexOf(p.world).Slots()[i], core.TreeOf(p.Attached).Nodes()
	if locals, _ := p.simpleColumns(top.Table); locals == nil || int(i) >= len(nodes) {
		return false
	}
	rows := core.EntitiesOf(p.world, top.Table)[top.Row:]
	rows = rows[:min(len(rows), kernel.MaxBlock)]
	size := 1
	// missing counts the children of the block so far that are not in it.
	for missing := nodes[i].Count; missing > 0; size++ {
		if size >= len(rows) || int(rows[size].Index()) >= len(nodes) {
			return false
		}
		node := &nodes[rows[size].Index()]
		parent := size - 1
		if guess := node.Target - i; guess < uint32(size) {
			parent = int(guess) // which is right if the slots are consecutive too
		}
		if rows[parent].Index() != node.Target {
			parent = size - 1
			for parent >= 0 && rows[parent].Index() != node.Target {
				parent--
			}
			if parent < 0 {
				return false
			}
		}
		b.Parents[size] = uint8(parent)
		missing += node.Count - 1
	}
	b.Size = size
	return true
}

// blockQueue holds a few blocks back while their rows are on the way from memory.
type blockQueue struct {
	blocks [4]kernel.Block // those of Size 0 are not in use
	added  uint
}

// queueBlock adds the subtree at slot i to the queue, and reports false if it is no block. It computes the oldest to make room.
func (p *Pass) queueBlock(q *blockQueue, i uint32) bool {
	b := &q.blocks[q.added%uint(len(q.blocks))]
	if b.Size > 0 {
		b.Run()
		b.Size = 0
	}
	if !p.findBlock(b, i) {
		return false
	}
	q.added++
	top := &core.IndexOf(p.world).Slots()[i]
	locals, poses := core.ColumnOf(p.Local, top.Table), core.ColumnOf(p.Pose, top.Table)
	b.Locals, b.Poses, b.Above = locals.At(top.Row), poses.At(top.Row), p.poseAt(core.TreeOf(p.Attached).Target(i))
	kernel.Fetch(b.Locals, uintptr(b.Size)*locals.Type.Size)
	kernel.Fetch(b.Poses, uintptr(b.Size)*poses.Type.Size)
	p.done += b.Size
	return true
}

// finish computes the blocks that are left, oldest first.
func (q *blockQueue) finish() {
	for n := range uint(len(q.blocks)) {
		if b := &q.blocks[(q.added+n)%uint(len(q.blocks))]; b.Size > 0 {
			b.Run()
		}
	}
}
