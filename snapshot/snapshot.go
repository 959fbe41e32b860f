package snapshot

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/world/core"
)

// Snapshot is a copy of some trees that belongs to no world. Apart from shallow
// copies and shared fields it shares no memory with any. It never changes, so any
// number of goroutines may restore it at once, each into its own world.
type Snapshot cargo.Sealed

func (s *Snapshot) batch() *cargo.Batch { return (*cargo.Sealed)(s).Batch() }

// Capture copies the trees under the roots, without their keys, and leaves the
// world as it is. It costs in proportion to the trees.
//
// It fails with ecs.ErrDead, ecs.ErrCycle, [ErrOverlap], [ErrExternal],
// [ErrUncopyable], [ErrForbidden], ecs.ErrUnknown for a listed type that the world
// lacks, or the error of a [Custom] policy.
func Capture(w *ecs.World, roots []ecs.Entity, options ...Option) (*Snapshot, error) {
	const op = "Capture"
	source := (*core.World)(w)
	if source.Deferred() {
		return nil, &ecs.Error{Op: op, Err: ecs.ErrDeferred}
	}
	gather := cargo.GatherOptions{Along: source.ChildOf()}
	applyOptions(source, &gather, options)
	source.Enter()
	defer source.Leave()
	copier := cargo.Of(source)
	defer copier.Finish()
	if _, err := copier.Gather(op, roots, &gather); err != nil {
		return nil, err
	}
	batch, err := copier.Detach()
	if err != nil {
		return nil, err
	}
	return (*Snapshot)(cargo.Seal(batch)), nil
}

// Len returns how many entities the snapshot holds.
func (s *Snapshot) Len() int { return len(s.batch().IDs) }

// Restore builds the trees in a world, as fresh entities. It checks the types,
// allocates all the entities, sets their components, adds the edges with those of
// the trees first, and sets the edges' data. Then the add and set hooks run, once
// each, and systems hear of the entries.
//
// It fails with ecs.ErrUnknown for a type that the world does not register,
// [ErrForbidden], ecs.ErrEntityLimit, a [Custom] policy's error, a panic in an add
// hook, or ecs.ErrRule, ecs.ErrCycle or ecs.ErrValue if the trees break a rule of
// this world.
func (s *Snapshot) Restore(w *ecs.World) (result Result, err error) {
	const op = "Restore"
	to, batch := (*core.World)(w), s.batch()
	if to.Deferred() {
		return Result{}, &ecs.Error{Op: op, Err: ecs.ErrDeferred}
	}
	to.Enter()
	defer to.Leave()
	copier := cargo.Of(to)
	ids := copier.NewIDs(len(batch.IDs))
	dropped, err := copier.Build(cargo.BuildOptions{Op: op, Batch: batch, IDs: ids})
	if err != nil {
		return Result{}, err
	}
	result.set(batch, ids, dropped)
	return result, nil
}

// QueueRestore is [Snapshot.Restore] that also works while the world is deferred.
// It then returns the new ids at once, and later changes can name them. Types and
// room are checked at once. Any later failure goes to the world's error handler, and
// the changes that name the ids are dropped.
func (s *Snapshot) QueueRestore(w *ecs.World) (result Result, err error) {
	const op = "Restore"
	to, batch := (*core.World)(w), s.batch()
	if !to.Deferred() {
		return s.Restore(w)
	}
	to.MustNotBeFrozen()
	copier, ids := cargo.Of(to), make([]ecs.Entity, s.Len())
	if err := copier.CheckTypes(op, batch); err != nil {
		return Result{}, err
	}
	err = to.QueueArrival(op, ids, func(held []ecs.Entity) error {
		_, err := copier.Build(cargo.BuildOptions{Op: op, Batch: batch, IDs: held, Chosen: true})
		return err
	})
	if err != nil {
		return Result{}, err
	}
	result.set(batch, ids, batch.Dropped)
	return result, nil
}
