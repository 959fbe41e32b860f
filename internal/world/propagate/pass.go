package propagate

import (
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

// batchSize is how many jobs the kernel is given at a time.
const batchSize = 64

// Inputs is what package transform gives a pass.
type Inputs struct {
	// Local has the layout of kernel.Pose. Pose is derived from it, and has that of geom.Affine.
	Local, Pose *core.Component
	Attached    *core.Relation // exclusive and acyclic
	// Frame returns what the Local of e is relative to, given its parent's pose. It is called only for
	// an entity that has Offset or Socket.
	Frame          func(e core.Entity, parent geom.Affine) geom.Affine
	Offset, Socket *core.Component
	// Stale has the slots of the entities whose own pose or attachment has changed. Run empties it.
	Stale *bitset.Set
}

// New returns a pass, which keeps its memory from one run to the next.
func New(in Inputs) *Pass {
	p := &Pass{Inputs: in, world: in.Local.World(), identity: geom.Identity()}
	p.relinked.Only = core.Spawned | core.Added | core.Removed
	p.Local.Watch(&p.relinked)
	p.Attached.Watch(&p.relinked)
	p.reorderTask = func() error {
		p.reorder()
		return nil
	}
	return p
}

// Pass computes the world poses of one world.
type Pass struct {
	Inputs
	world    *core.World
	identity geom.Affine

	jobs    [batchSize]kernel.Job
	pending int // how many of jobs are filled
	// stale and done count the last run's stale entities and its jobs.
	stale, done int
	// framed is the parent pose of the one job in the batch that has an Offset or Socket.
	framed geom.Affine

	order order
	// relinked has the entities that have gained or lost a Local or a parent since the order was brought up to date.
	relinked core.Watcher
	stack    []uint32 // scratch of appendSubtree and postponeLate
	sweeper  kernel.Sweep
	noRows   [1]core.Entity // the entities of table 0, for the sweeper

	round       round
	reorderTask func() error // calls reorder

	roots []uint32 // the walk's batch of stale entities
	queue []branch // what it has to descend from
	// clean holds the entities that hasAncestorIn has found to be outside its set, with all of their ancestors.
	clean bitset.Set

	// While world poses are observed, each job's entity and old pose are kept.
	observed bool
	indexes  [batchSize]uint32
	before   [batchSize]geom.Affine
	changed  []core.Entity
}

// Run brings the poses at and below the stale entities up to date, and returns how many it computed.
// It tells no feed and runs no hook. If Pose is observed, it appends to changed those whose pose differs.
func (p *Pass) Run(changed []core.Entity) (int, []core.Entity) {
	stale := p.Stale.Len()
	// A run much like the last will reach about as many descendants.
	expected := stale
	if 2*stale >= p.stale {
		expected = max(stale, p.done)
	}
	p.stale, p.done, p.observed, p.changed = stale, 0, p.Pose.Observed(), changed
	p.relink()
	if sweepShare*expected >= p.order.len() {
		p.sweep()
	}
	p.walk()
	p.flush()
	changed, p.changed = p.changed, nil
	return p.done, changed
}

// hasFrame reports whether anything lies between a table's entities and their parents.
func (p *Pass) hasFrame(table uint32) bool {
	return core.ColumnOf(p.Offset, table) != nil || core.ColumnOf(p.Socket, table) != nil
}

// simpleColumns returns a table's columns if its rows need only a plain job.
func (p *Pass) simpleColumns(table uint32) (locals, poses *mem.Column) {
	if p.observed || p.hasFrame(table) {
		return nil, nil
	}
	return core.ColumnOf(p.Local, table), core.ColumnOf(p.Pose, table)
}

// poseAt returns the pose that the children of slot i are relative to.
func (p *Pass) poseAt(i uint32) *geom.Affine {
	slot := &core.IndexOf(p.world).Slots()[i]
	if poses := core.ColumnOf(p.Pose, slot.Table); poses != nil {
		return mem.At[geom.Affine](poses, slot.Row)
	}
	return &p.identity
}

// visit queues the job of any entity, and returns its poseAt.
func (p *Pass) visit(i uint32, above *geom.Affine) *geom.Affine {
	slot := core.IndexOf(p.world).Slots()[i]
	locals := core.ColumnOf(p.Local, slot.Table)
	if locals == nil {
		return &p.identity
	}
	pose := p.poseAt(i)
	if p.hasFrame(slot.Table) {
		p.flush() // above may be waiting in the batch
		p.framed = p.Frame(core.IndexOf(p.world).At(i), *above)
		above = &p.framed
	}
	p.indexes[p.pending], p.before[p.pending] = i, *pose
	p.jobs[p.pending] = kernel.Job{Local: mem.At[kernel.Pose](locals, slot.Row), Parent: above, Out: pose}
	p.pending++
	if p.pending == batchSize {
		p.flush()
	}
	return pose
}

func (p *Pass) flush() {
	kernel.Run(p.jobs[:p.pending])
	for k := 0; p.observed && k < p.pending; k++ {
		if p.Pose.Type().Diff(mem.PtrOf(&p.before[k]), mem.PtrOf(p.jobs[k].Out), 1) != 0 {
			p.changed = append(p.changed, core.IndexOf(p.world).At(p.indexes[k]))
		}
	}
	p.done += p.pending
	p.pending = 0
}
