package core

import (
	"fmt"

	"github.com/orrery/orrery/internal/edge"
	"github.com/orrery/orrery/internal/mem"
)

// Add makes an edge, unless it exists.
func (r *Relation) Add(source, target Entity) error {
	return r.request(opLink, source, target)
}

// Reparent is Add that refuses a cycle whatever the relation's rules. With no
// target it removes the source's edges.
func (r *Relation) Reparent(source, target Entity) error {
	if target == 0 {
		return r.remove("SetParent", source, 0)
	}
	return r.request(opReparent, source, target)
}

// Argument returns where the caller of Set puts the edge's data.
func (r *Relation) Argument() mem.Ptr {
	r.world.MustNotBeFrozen()
	return r.argument
}

// Set makes an edge if need be, and gives it the data in Argument.
func (r *Relation) Set(source, target Entity) error {
	err := r.request(opLinkData, source, target)
	r.mem.Clear(r.argument)
	return err
}

func (op opcode) linkName() string {
	switch op {
	case opLinkData:
		return "Set"
	case opReparent:
		return "SetParent"
	default:
		return "Add"
	}
}

func (r *Relation) request(op opcode, source, target Entity) error {
	w := r.world
	s, t := w.index.Find(source), w.index.Find(target)
	if s == nil || t == nil || w.scope.depth != 0 || !r.direct {
		return r.requestInScope(command{op: op, id: r.id, entity: source, target: target})
	}
	if r.tree.Target(source.Index()) == target.Index() && op != opReparent {
		return nil
	}
	if (op == opReparent || r.rules&Acyclic != 0) && r.tree.Reaches(target.Index(), source.Index()) {
		return r.cycleError(op, source, target)
	}
	if r.tree.Target(source.Index()) != target.Index() {
		s.Flags |= r.flag
		t.Flags |= r.flag
		r.used = true
		r.tree.Link(source.Index(), target.Index())
		mark(r.watchers, source.Index())
	}
	return nil
}

func (r *Relation) requestInScope(c command) error {
	w := r.world
	if err := w.canQueue(c.op.linkName(), c.entity, &r.Kind); err != nil {
		return err
	}
	if !w.Addressable(c.target) {
		return r.deadTargetError(c)
	}
	w.Enter()
	defer w.Leave()
	if c.op == opLinkData {
		c.row = w.queue.stage(&r.staged)
		r.mem.Copy(r.staged.column.At(c.row), r.argument)
	}
	if w.scope.depth > 1 {
		w.enqueue(c)
		return nil
	}
	err := r.applyLink(c)
	if len(w.queue.commands) == 0 {
		w.queue.reset() // no flush will do it
	}
	return err
}

func (r *Relation) cycleError(op opcode, source, target Entity) error {
	return failure(op.linkName(), source, &r.Kind, cycleThrough(target))
}

func cycleThrough(target Entity) error { return fmt.Errorf("%w through target %v", ErrCycle, target) }

func deadTarget(target Entity) error { return fmt.Errorf("target %v: %w", target, ErrDead) }

func (r *Relation) deadTargetError(c command) error {
	return failure(c.op.linkName(), c.entity, &r.Kind, deadTarget(c.target))
}

// applyLink makes or updates an edge from a living source. The world must be
// deferred.
func (r *Relation) applyLink(c command) error {
	var data mem.Ptr
	if c.op == opLinkData {
		data = r.staged.column.At(c.row)
	}
	return r.linkChecked(c, data)
}

func (r *Relation) linkChecked(c command, data mem.Ptr) error {
	if !r.world.Alive(c.target) {
		return r.deadTargetError(c)
	}
	source, target := c.entity.Index(), c.target.Index()
	isNew := r.Find(source, target) == 0
	if (c.op == opReparent || isNew && r.rules&Acyclic != 0) && r.Reaches(target, source) {
		return r.cycleError(c.op, c.entity, c.target)
	}
	if !isNew {
		if !data.IsNil() && r.mem.Size != 0 {
			r.mem.Copy(r.Data(source, target), data)
			mark(r.watchers, source)
		}
		return nil
	}
	if err := r.checkRules(source, target); err != nil {
		return failure(c.op.linkName(), c.entity, &r.Kind, err)
	}
	w, owns := r.world, r.rules&OwnsTargets != 0
	if owns && w.childOf.Target(target) != source {
		w.childOf.link(target, source, mem.Ptr{})
	}
	if old := r.link(source, target, data); owns && old != 0 {
		w.DestroyNow(w.index.At(old))
	}
	return nil
}

// link makes a new edge that the rules allow, with optional data, and returns
// the target that it replaced, or 0.
func (r *Relation) link(source, target uint32, data mem.Ptr) (old uint32) {
	w := r.world
	if old = r.tree.Target(source); old != 0 {
		r.fire(OnRemove, source, old)
	}
	c := change{entity: source, relation: r, lost: old, gained: target}
	w.suspectEdge(c)
	w.beforeChange(c)
	if old != 0 {
		r.cut(source, old)
	}
	r.Tie(source, target)
	if !data.IsNil() {
		r.mem.Copy(r.Data(source, target), data)
	}
	w.afterChange()
	r.fire(OnAdd, source, target)
	return old
}

// Remove removes an edge, if it exists.
func (r *Relation) Remove(source, target Entity) error {
	if target == 0 {
		return r.world.canQueue("Remove", source, &r.Kind)
	}
	return r.remove("Remove", source, target)
}

// RemoveAll removes every edge of source.
func (r *Relation) RemoveAll(source Entity) error { return r.remove("RemoveAll", source, 0) }

func (r *Relation) remove(op string, source, target Entity) error {
	w := r.world
	if err := w.canQueue(op, source, &r.Kind); err != nil {
		return err
	}
	w.Enter()
	defer w.Leave()
	if w.scope.depth == 1 {
		return r.applyUnlink(source, target)
	}
	w.enqueue(command{op: opUnlink, id: r.id, entity: source, target: target})
	return nil
}

// applyUnlink removes an edge of a living source, or all of them if target is
// zero. The world must be deferred.
func (r *Relation) applyUnlink(source, target Entity) error {
	w, s := r.world, source.Index()
	if r.Target(s) == 0 || target != 0 && r.Get(source, target).IsNil() {
		return nil
	}
	if r == w.childOf {
		if err := w.canAdopt(s, 0); err != nil {
			return failure("Remove", source, &r.Kind, err)
		}
	}
	if target != 0 {
		r.unlink(s, target.Index())
		return nil
	}
	// The death of an owned target may take the source along, and so its edges.
	for t := r.Target(s); t != 0; t = r.Target(s) {
		r.unlink(s, t)
	}
	return nil
}

func (r *Relation) unlink(source, target uint32) {
	if r.PartNow(source, target); r.rules&OwnsTargets != 0 {
		r.world.DestroyNow(r.world.index.At(target))
	}
}

// Tie adds an edge with zero data. It checks no rule and runs no hook. The edge
// must be new, and so must its source if the relation is exclusive.
func (r *Relation) Tie(source, target uint32) {
	slots := r.world.index.Slots()
	slots[source].Flags |= r.flag
	slots[target].Flags |= r.flag
	r.used = true
	id := source
	if r.graph == nil {
		r.tree.Link(source, target)
	} else {
		id = r.graph.Link(source, target)
	}
	if r.mem.Size != 0 {
		r.data.Reserve(int(id) + 1)
	}
	mark(r.watchers, source)
	r.tellRosters(source, target)
}

// Tie is an edge between two entities of a list, by their positions, with the row of its data.
type Tie struct{ Source, Target, Row uint32 }

// TieAmong is Relation.Tie for each of some edges.
func (r *Relation) TieAmong(ids []Entity, ties []Tie) {
	if r.graph != nil || r.mem.Size != 0 || len(r.rosters) > 0 {
		for _, t := range ties {
			r.Tie(ids[t.Source].Index(), ids[t.Target].Index())
		}
		return
	}
	slots, flag := r.world.index.Slots(), r.flag
	for _, t := range ties {
		source, target := ids[t.Source].Index(), ids[t.Target].Index()
		slots[source].Flags |= flag
		slots[target].Flags |= flag
		r.tree.LinkFresh(source, target)
	}
	r.used = r.used || len(ties) > 0
	for _, watcher := range r.watchers {
		for _, t := range ties {
			watcher.Touched.Add(ids[t.Source].Index())
		}
	}
}

// cut removes an existing edge, and runs no hook.
func (r *Relation) cut(source, target uint32) {
	r.erase(r.Find(source, target))
	mark(r.watchers, source)
	r.tellRosters(source, target)
}

func (r *Relation) tellRosters(source, target uint32) {
	for _, roster := range r.rosters {
		roster.noteEdge(source, target)
	}
}

func (r *Relation) erase(id uint32) {
	if r.graph == nil {
		r.tree.Unlink(id)
	} else {
		r.graph.Unlink(id)
	}
	if r.mem.Size != 0 {
		r.data.Zero(id, 1)
	}
}

// isolate removes every edge at the doomed.
func (r *Relation) isolate(doomed []uint32) {
	if r.graph != nil {
		for _, i := range doomed {
			for id, _ := r.graph.Out(i); id != 0; id, _ = r.graph.Out(i) {
				r.erase(id)
			}
			for id, _ := r.graph.In(i); id != 0; id, _ = r.graph.In(i) {
				r.cut(r.graph.Ends(id))
			}
		}
		return
	}
	// Only an edge with a surviving end needs unlinking. The rest go wholesale.
	nodes, slots := r.tree.Nodes(), r.world.index.Slots()
	for _, i := range doomed {
		if int(i) >= len(nodes) {
			continue
		}
		if target := nodes[i].Target; target != 0 && slots[target].Flags&flagDoomed == 0 {
			r.erase(i)
		}
		if r.rules&DestroySources != 0 {
			continue
		}
		for next := nodes[i].First; next != 0; {
			source := next
			if next = nodes[source].Next; slots[source].Flags&flagDoomed == 0 {
				r.cut(source, i)
			}
		}
	}
	for _, i := range doomed {
		if int(i) >= len(nodes) {
			continue
		}
		if r.mem.Size != 0 && nodes[i].Target != 0 {
			r.data.Zero(i, 1)
		}
		nodes[i] = edge.Node{}
	}
}
