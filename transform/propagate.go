package transform

import (
	"math/bits"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/bitset"
	"github.com/orrery/orrery/internal/edge"
	"github.com/orrery/orrery/internal/kernel"
	"github.com/orrery/orrery/internal/mem"
)

// The pass keeps no order of entities between runs, so spawning and reparenting
// cost it nothing. For each stale entity it climbs to the highest stale
// ancestor and walks down from there, handing the kernel a batch at a time.

const batchSize = 64

// pass is the scratch memory of Propagate.
type pass struct {
	jobs    [batchSize]kernel.Job
	pending int // how many of jobs are filled
	done    int
	// parents holds the entities whose children are still to be visited.
	parents []parent
	// clean holds entities known to have nothing stale at or above them.
	clean bitset.Set
	// framed is the parent pose of the one job in the batch that has an Offset.
	framed geom.Affine

	// While world poses are observed, each job's entity and old pose are kept.
	observed bool
	indexes  [batchSize]uint32
	before   [batchSize]geom.Affine
	changed  []ecs.Entity
}

type parent struct {
	pose       *geom.Affine
	firstChild uint32
}

// Propagate brings every [WorldPose] up to date and returns how many it
// computed. It computes each entity whose pose or attachment has changed, and
// each entity below one, exactly once, and never visits the rest. Watchers and
// set hooks of WorldPose hear afterwards, and only of poses that differ.
func (s *Space) Propagate() int {
	p := &s.pass
	p.done, p.observed = 0, s.pose.Observed()
	stale := &s.stale.Touched
	for word, ok := stale.NextWord(0); ok; word, ok = stale.NextWord(word + 1) {
		for members := &stale.Words()[word]; *members != 0; {
			s.descend(s.highestStale(word<<6 + uint32(bits.TrailingZeros64(*members))))
		}
		stale.RemoveWord(word, 0)
	}
	s.flush()
	p.clean.Clear()
	done := p.done
	if changed := p.changed; len(changed) > 0 {
		p.changed = nil // a hook may propagate again
		s.pose.Rederived(changed)
		p.changed = changed[:0]
	}
	return done
}

// highestStale returns the stale entity nearest the root on the way up from i,
// which is stale, and the world pose of its parent.
func (s *Space) highestStale(i uint32) (top uint32, above *geom.Affine) {
	tree, clean := s.attached.Tree(), &s.pass.clean
	top = i
	for at := tree.Target(i); at != 0 && !clean.Has(at); at = tree.Target(at) {
		if s.stale.Touched.Has(at) {
			top = at
		}
	}
	up := tree.Target(top)
	if up == 0 {
		return top, &s.identity
	}
	for at := up; at != 0 && !clean.Has(at); at = tree.Target(at) {
		clean.Add(at)
	}
	if pose := mem.As[geom.Affine](s.pose.Get(s.world.Index().At(up))); pose != nil {
		return top, pose
	}
	return top, &s.identity
}

// descend queues a job for top and for everything below it.
func (s *Space) descend(top uint32, above *geom.Affine) {
	p := &s.pass
	nodes, slots, stale := s.attached.Tree().Nodes(), s.world.Index().Slots(), s.stale.Touched.Words()
	parents := p.parents[:0]

	// Relatives usually share a table, so its columns are kept at hand.
	table := ^uint32(0)
	var locals, poses *mem.Column
	var simple bool
	for i := top; ; {
		if int(i>>6) < len(stale) {
			stale[i>>6] &^= 1 << (i & 63)
		}
		slot := &slots[i]
		if slot.Table != table {
			table = slot.Table
			locals, poses = s.local.Column(table), s.pose.Column(table)
			simple = locals != nil && !p.observed && s.offset.Column(table) == nil
		}
		var pose *geom.Affine
		if simple {
			pose = mem.At[geom.Affine](poses, slot.Row)
			p.jobs[p.pending&(batchSize-1)] = kernel.Job{Local: mem.At[kernel.Pose](locals, slot.Row), Parent: above, Out: pose}
			if p.pending++; p.pending == batchSize {
				s.flush()
			}
		} else {
			pose = s.visit(i, above)
		}

		var node edge.Node
		if int(i) < len(nodes) {
			node.First, node.Next = nodes[i].First, nodes[i].Next
		}
		if node.First != 0 {
			parents = append(parents, parent{pose, node.First})
		}
		if node.Next != 0 && i != top {
			i = node.Next
		} else if n := len(parents) - 1; n >= 0 {
			above, i, parents = parents[n].pose, parents[n].firstChild, parents[:n]
		} else {
			break
		}
	}
	p.parents = parents
}

// visit is the general step of descend. It returns the pose that the entity's
// children are relative to.
func (s *Space) visit(i uint32, above *geom.Affine) *geom.Affine {
	p, slot := &s.pass, s.world.Index().Slots()[i]
	locals := s.local.Column(slot.Table)
	if locals == nil {
		return &s.identity
	}
	pose := mem.At[geom.Affine](s.pose.Column(slot.Table), slot.Row)
	offsets := s.offset.Column(slot.Table)
	if offsets != nil {
		s.flush() // above may be waiting in the batch
		p.framed = above.Mul(*mem.At[geom.Affine](offsets, slot.Row))
		above = &p.framed
	}
	p.indexes[p.pending], p.before[p.pending] = i, *pose
	p.jobs[p.pending] = kernel.Job{Local: mem.At[kernel.Pose](locals, slot.Row), Parent: above, Out: pose}
	if p.pending++; p.pending == batchSize {
		s.flush()
	}
	return pose
}

func (s *Space) flush() {
	p := &s.pass
	kernel.Run(p.jobs[:p.pending])
	for k := 0; p.observed && k < p.pending; k++ {
		if s.pose.Type().Diff(mem.PtrOf(&p.before[k]), mem.PtrOf(p.jobs[k].Out), 1) != 0 {
			p.changed = append(p.changed, s.world.Index().At(p.indexes[k]))
		}
	}
	p.done += p.pending
	p.pending = 0
}
