package save

import (
	"fmt"
	"io"
	"os"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/atomicfile"
	"github.com/orrery/orrery/internal/cargo"
	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/persist"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/snapshot"
)

// File is a save in memory, of a whole world or of a snapshot. It shares nothing with
// any world and never changes, so another goroutine can write it while the game goes on.
type File struct {
	change *change.Change
	parcel *persist.Parcel // nil for a world
}

// Capture saves a world: its entities with their ids, keys, components and edges, its
// resources, its reserved and used ids, and its schedule's time. What is derived or
// transient is left out. Equal worlds give equal bytes, whatever their history of moves
// between tables and their order of registration.
//
// It fails with [ErrUnstorable], ecs.ErrDeferred or the error of a custom snapshot policy.
func Capture(w *ecs.World) (*File, error) {
	whole, err := catalogOf(w).Capture("Capture")
	if err != nil {
		return nil, err
	}
	return &File{change: whole}, nil
}

// FromSnapshot saves a snapshot, with the declarations of a world that registers its
// types. It fails with [ErrUnstorable] or ecs.ErrUnknown.
func FromSnapshot(w *ecs.World, s *snapshot.Snapshot) (*File, error) {
	parcel, err := catalogOf(w).Pack("FromSnapshot", (*cargo.Sealed)(s).Load())
	if err != nil {
		return nil, err
	}
	return &File{parcel.Change, parcel}, nil
}

// Write writes the file. It fails with [ErrTooLarge], before it writes anything, or with
// the error of dst.
func (f *File) Write(dst io.Writer, options ...Option) error {
	content, encode := change.WorldFile, f.change.Append
	if f.parcel != nil {
		content, encode = change.SnapshotFile, f.parcel.Append
	}
	s, body := settingsOf(options), encode(nil)
	if int64(len(body)) > s.limit {
		return fmt.Errorf("the save is %w of %d bytes: it has %d (see save.SizeLimit)", ErrTooLarge, s.limit, len(body))
	}
	return change.WriteFile(dst, content, body, s.compress)
}

// WriteFile is [File.Write] to a path. When it returns nil the file is on disk. A
// failure, a full disk or a crash leaves any old file whole.
func (f *File) WriteFile(path string, options ...Option) error {
	return atomicfile.Write(path, func(dst io.Writer) error { return f.Write(dst, options...) })
}

// Read reads one file from src, and checks all of it that needs no Go types. It takes
// memory only in proportion to the bytes that arrive or decompress. It fails with
// [ErrNotSave], [ErrDamaged], [ErrNewer], [ErrTooLarge] or the error of src.
func Read(src io.Reader, options ...Option) (*File, error) {
	content, body, err := change.ReadFile(src, settingsOf(options).limit)
	if err != nil {
		return nil, err
	}
	f, r, types := &File{}, wire.NewReader(body), &change.Types{}
	switch content {
	case change.WorldFile:
		f.change = types.ReadWhole(r)
	case change.SnapshotFile:
		f.parcel = persist.ReadParcel(types, r)
		f.change = f.parcel.Change
	default:
		return nil, fmt.Errorf("%w: it holds neither a world nor a snapshot", ErrNotSave)
	}
	if err := r.End(); err != nil {
		return nil, err
	}
	return f, nil
}

// ReadFile is [Read] from a path, which its errors name.
func ReadFile(path string, options ...Option) (*File, error) {
	src, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer src.Close() //nolint:errcheck // nothing was written
	f, err := Read(src, options...)
	if err == nil {
		if n, _ := src.Read([]byte{0}); n > 0 {
			err = fmt.Errorf("%w: it goes on after its end", ErrDamaged)
		}
	}
	if _, named := err.(*os.PathError); named { //nolint:errorlint // only if nothing wraps it
		return nil, err
	} else if err != nil {
		return nil, &os.PathError{Op: "read", Path: path, Err: err}
	}
	return f, nil
}

// IsSnapshot reports whether the file holds a snapshot and not a world.
func (f *File) IsSnapshot() bool { return f.parcel != nil }

// Len returns how many entities the file holds.
func (f *File) Len() int { return f.change.Living() }
