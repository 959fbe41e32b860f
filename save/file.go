package save

import (
	"fmt"
	"io"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/atomicfile"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/snapshot"
)

// File is a save in memory, of a whole world or of a snapshot. It shares nothing with
// any world and never changes, so another goroutine can write it while the game goes on.
type File struct {
	// saved has no Whole if there is an image, which is of a world that has been captured.
	saved persist.Save
	image *persist.Image
	// losses has the stored types that its world was loaded from without some field.
	losses persist.Losses
}

// Capture saves a world: its entities with their ids, keys, components and edges, its
// resources, its reserved and used ids, and its schedule's time and marks of DestroyLater.
// What is derived or transient is left out. Equal worlds give equal bytes, whatever their
// history of moves between tables and their order of registration.
//
// It fails with [ErrUnstorable], ecs.ErrDeferred or the error of a custom snapshot policy.
func Capture(w *ecs.World) (*File, error) {
	image, err := catalogOf(w).Freeze("Capture")
	if err != nil {
		return nil, err
	}
	marks := (*core.World)(w).AppendHeld(nil)
	return &File{saved: persist.Save{Marks: marks}, image: image, losses: catalogOf(w).Losses()}, nil
}

// FromSnapshot saves a snapshot, with the declarations of a world that registers its
// types. It fails with ecs.ErrUnknown or [ErrUnstorable], which includes a type with an
// entity that could not be renamed: one in a marshaler's bytes, under a shared field, or
// behind a slice, map or pointer under snapshot.Shallow.
func FromSnapshot(w *ecs.World, s *snapshot.Snapshot) (*File, error) {
	const op = "FromSnapshot"
	batch := (*cargo.Sealed)(s).Batch()
	if err := checkWritable(op, w, batch); err != nil {
		return nil, err
	}
	parcel, err := catalogOf(w).Pack(op, batch)
	if err != nil {
		return nil, err
	}
	return &File{saved: persist.Save{Whole: parcel.Change, Parcel: parcel}, losses: catalogOf(w).Losses()}, nil
}

// Write writes the file. It fails with [ErrTooLarge], before it writes anything, or with
// the error of dst.
func (f *File) Write(dst io.Writer, options ...Option) error {
	s := settingsOf(options)
	content, body := f.encode()
	if int64(body.Len()) > s.limit {
		return fmt.Errorf("the save is %w of %d bytes: it has %d (see save.SizeLimit)", ErrTooLarge, s.limit, body.Len())
	}
	return change.WriteFile(dst, content, body, s.compress)
}

func (f *File) encode() (change.Content, change.Pieces) {
	if f.saved.Parcel != nil {
		return change.SnapshotFile, change.Pieces{f.saved.Parcel.Append(nil)}
	}
	var body change.Pieces
	if f.image != nil {
		body = f.image.Pieces()
	} else {
		body = change.Pieces{f.saved.Whole.Append(nil)}
	}
	if len(f.saved.Marks) > 0 {
		return change.MarkedWorldFile, append(body, persist.AppendMarks(nil, f.saved.Marks))
	}
	return change.WorldFile, body
}

// whole returns a world's change from an empty one.
func (f *File) whole() *change.Change {
	if f.image != nil {
		return f.image.Change()
	}
	return f.saved.Whole
}

// WriteFile is [File.Write] to a path. When it returns nil the file is on disk. A
// failure, a full disk or a crash leaves any old file whole.
//
// If the world was loaded without a stored field that [RetireFields] does not name, it fails with
// [ErrMismatch] rather than replace a save that has values of that field.
func (f *File) WriteFile(path string, options ...Option) error {
	if err := f.checkReplaces(path, options); err != nil {
		return err
	}
	return atomicfile.Write(path, func(dst io.Writer) error { return f.Write(dst, options...) })
}

// checkReplaces passes over whatever cannot be read as a save, as no value was loaded from that.
func (f *File) checkReplaces(path string, options []Option) error {
	if f.losses == nil {
		return nil
	}
	old, err := ReadFile(path, options...)
	if err != nil {
		return nil
	}
	if err := f.losses.Check(old.saved.Whole); err != nil {
		return fmt.Errorf("replacing %s: %w", path, err)
	}
	return nil
}

// Read reads one file from src, and checks its checksum and its structure. It takes
// memory only in proportion to the bytes that arrive or decompress. It fails with
// [ErrNotSave], [ErrDamaged], [ErrNewer], [ErrTooLarge] or the error of src.
func Read(src io.Reader, options ...Option) (*File, error) {
	return fileOf(persist.ReadSave(src, settingsOf(options).limit))
}

// ReadFile is [Read] from a path, which its errors name.
func ReadFile(path string, options ...Option) (*File, error) {
	return fileOf(persist.OpenSave(path, settingsOf(options).limit))
}

func fileOf(s persist.Save, err error) (*File, error) {
	if err != nil {
		return nil, err
	}
	return &File{saved: s}, nil
}

// IsSnapshot reports whether the file holds a snapshot and not a world.
func (f *File) IsSnapshot() bool { return f.saved.Parcel != nil }

// Len returns how many entities the file holds.
func (f *File) Len() int {
	if f.image != nil {
		return f.image.Living()
	}
	return f.saved.Whole.Living()
}
