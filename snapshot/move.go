package snapshot

import (
	"weak"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/core"
)

// state is what this package keeps in each world.
type state struct {
	self weak.Pointer[core.World]
	// As a source:
	selection selection
	settings  settings
	// As a destination:
	copier copier
	routes routeCache
}

func stateOf(w *ecs.World) *state {
	return core.Extra((*core.World)(w), func(s *state, w *core.World) {
		s.self, s.selection.world, s.copier.to = weak.Make(w), w, w
		s.copier.cloner.Rename = s.copier.rename
	})
}

// Move takes the trees under the roots to another world, where they get fresh
// ids. Components, keys and the edges among the trees go along, entity fields
// are renamed, and siblings keep their order. The destination's add hooks run
// once everything is in place; then the originals are destroyed as by Destroy.
// It costs in proportion to the trees.
//
// If it fails, both worlds are as they were. The causes are ecs.ErrDead,
// ecs.ErrCycle, ecs.ErrDeferred, ecs.ErrEntityLimit, ecs.ErrKeyInUse,
// ecs.ErrUnknown for a type that the destination does not register, a panic in
// an add hook, and this package's errors.
func Move(from, to *ecs.World, roots []ecs.Entity, options ...Option) (Result, error) {
	const op = "Move"
	if from == to {
		return Result{}, &ecs.Error{Op: op, Err: ErrSameWorld}
	}
	if from.Deferred() || to.Deferred() {
		return Result{}, &ecs.Error{Op: op, Err: ecs.ErrDeferred}
	}
	source, destination := stateOf(from), stateOf(to)
	source.settings = settings{}
	for _, option := range options {
		option.apply(&source.settings)
	}
	selected, c := &source.selection, &destination.copier
	w := selected.world
	if err := selected.gather(op, w.ChildOf(), roots); err != nil {
		selected.reset()
		return Result{}, err
	}

	n := len(selected.members)
	ids := make([]ecs.Entity, 2*n)
	for k, i := range selected.members {
		ids[k] = w.Index().At(i)
	}
	c.op, c.from, c.settings, c.routes = op, selected, &source.settings, destination.routes.from(source.self)
	err := c.build(ids[n:])
	c.from, c.settings = nil, nil
	selected.reset()
	if err != nil {
		return Result{}, err
	}
	result := newResult(ids[:n], ids[n:], len(roots), c.dropped)

	w.Enter()
	defer w.Leave()
	defer c.to.Leave()
	if err := c.arrival.Commit(c.to.ChildOf()); err != nil {
		return Result{}, err
	}
	w.DestroyNow(roots...)
	return result, nil
}
