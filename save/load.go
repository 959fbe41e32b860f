package save

import (
	"fmt"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/snapshot"
)

// Load puts a saved world into w, which must have its types registered and be empty.
// Resources that the file lacks stay as they are. Custom policies materialize, and then
// add hooks run and systems hear of entries, as for a restored snapshot. An entity that
// had been given to DestroyLater dies when the next tick ends.
//
// If it fails, w is as it was. The causes are those of [File.Check] and of
// snapshot.Snapshot.Restore, [ErrNotEmpty], and ecs.ErrValue for a snapshot's file.
func (f *File) Load(w *ecs.World, options ...Option) (Report, error) {
	if f.IsSnapshot() {
		return nil, &ecs.Error{Op: "Load", Err: fmt.Errorf("%w: the file holds a snapshot; use File.Snapshot", ecs.ErrValue)}
	}
	whole := f.whole()
	notes, err := catalogOf(w).Load("Load", whole, settingsOf(options).read, nil)
	catalogOf(w).NoteLosses(whole, notes)
	if err != nil {
		return nil, err
	}
	for _, e := range f.saved.Marks {
		_ = (*core.World)(w).HoldDestroy("Load", e) // a hook may have destroyed it
	}
	return reportOf(notes), nil
}

// Snapshot returns a saved snapshot with the types, declarations and policies of w. It
// can be restored into any world like w. It fails as [File.Check] does, and with
// ecs.ErrValue for a world's file.
func (f *File) Snapshot(w *ecs.World, options ...Option) (*snapshot.Snapshot, Report, error) {
	if !f.IsSnapshot() {
		return nil, nil, &ecs.Error{Op: "Snapshot", Err: fmt.Errorf("%w: the file holds a whole world; use File.Load", ecs.ErrValue)}
	}
	batch, notes, err := f.unpack("Snapshot", w, options)
	if err != nil {
		return nil, nil, err
	}
	catalogOf(w).NoteLosses(f.saved.Whole, notes)
	return (*snapshot.Snapshot)(cargo.Seal(batch)), reportOf(notes), nil
}

func (f *File) unpack(op string, w *ecs.World, options []Option) (*cargo.Batch, []persist.Note, error) {
	batch, notes, err := catalogOf(w).Unpack(op, f.saved.Parcel, settingsOf(options).read)
	if err == nil {
		err = cargo.Of((*core.World)(w)).Check(op, batch)
	}
	if err == nil {
		err = checkRestorable(op, batch)
	}
	return batch, notes, err
}

// Check is a dry run of Load or Snapshot, for which w need not be empty. It reads and
// migrates every value, and runs no materializer and no hook. Only a load checks edges
// against ecs.OneOf and ecs.OwnsTargets.
//
// It fails with ecs.ErrUnknown for a type that w does not register, [ErrMismatch],
// [ErrNewer], [ErrDamaged], the error of a migration, ecs.ErrEntityLimit, or ecs.ErrRule,
// ecs.ErrCycle or ecs.ErrValue if the file breaks a rule of w.
func (f *File) Check(w *ecs.World, options ...Option) (Report, error) {
	if f.IsSnapshot() {
		_, notes, err := f.unpack("Check", w, options)
		return reportOf(notes), err
	}
	notes, err := catalogOf(w).Check("Check", f.whole(), settingsOf(options).read)
	return reportOf(notes), err
}
