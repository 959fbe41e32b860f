package transform

import (
	"math/bits"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/kernel"
	"github.com/orrery/orrery/internal/mem"
)

// branch is an entity to compute, with the pose that it is relative to.
type branch struct {
	above *geom.Affine
	index uint32
}

// walk computes the subtree of each stale entity that has no stale ancestor. It
// takes a batch of them level by level, so that their cache misses overlap.
func (s *Space) walk() {
	p, stale := &s.pass, &s.stale.Touched
	for word, ok := stale.NextWord(0); ok; word, ok = stale.NextWord(word + 1) {
		for members := stale.Words()[word]; members != 0; members &= members - 1 {
			if i := word<<6 + uint32(bits.TrailingZeros64(members)); !s.shadowed(i) {
				p.queue = append(p.queue, branch{index: i})
			}
		}
		if len(p.queue) >= batchSize {
			s.descend()
		}
	}
	s.descend()
	stale.Clear()
	p.clean.Clear()
}

// shadowed reports whether an ancestor of slot i is stale. It marks each
// ancestor that it passes as clean or as stale, so none is passed twice.
func (s *Space) shadowed(i uint32) bool {
	tree, clean, stale := s.attached.Tree(), &s.pass.clean, &s.stale.Touched
	end := tree.Target(i)
	for end != 0 && !clean.Has(end) && !stale.Has(end) {
		end = tree.Target(end)
	}
	marks, found := clean, end != 0 && stale.Has(end)
	if found {
		marks = stale
	}
	for at := tree.Target(i); at != end; at = tree.Target(at) {
		marks.Add(at)
	}
	return found
}

// descend queues a job for each entity in the queue and everything below it.
func (s *Space) descend() {
	p, tree, slots := &s.pass, s.attached.Tree(), s.world.Index().Slots()
	queue, nodes := p.queue, tree.Nodes()
	for n := range queue {
		queue[n].above = s.poseAt(tree.Target(queue[n].index))
	}
	// Relatives usually share a table, so its columns are kept at hand.
	var table uint32
	var locals, poses *mem.Column
	for n := 0; n < len(queue); n++ {
		i, above := queue[n].index, queue[n].above
		slot := &slots[i]
		if slot.Table != table {
			table = slot.Table
			locals, poses = s.simpleColumns(table)
		}
		var pose *geom.Affine
		if locals != nil {
			pose = mem.At[geom.Affine](poses, slot.Row)
			p.jobs[p.pending&(batchSize-1)] = kernel.Job{Local: mem.At[kernel.Pose](locals, slot.Row), Parent: above, Out: pose}
			if p.pending++; p.pending == batchSize {
				kernel.Prefetch(p.jobs[:])
				s.flush()
			}
		} else {
			pose = s.visit(i, above)
		}
		for child := tree.Node(i).First; child != 0; child = nodes[child].Next {
			queue = append(queue, branch{pose, child})
		}
	}
	clear(queue) // it would keep outgrown columns alive
	p.queue = queue[:0]
}
