//go:build !wasm

package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	codes "modernc.org/sqlite/lib"
)

// Even to read a database in WAL mode, SQLite makes the WAL and its index if they are
// missing, and leaves them. That fails in a read-only folder, and the game cannot write files that
// another user has made. So how a folder is read depends on what is in it and on who is reading.

var errChanged = errors.New("the folder changed while it was being read; try again")

// snapshot is a read transaction on a data folder.
type snapshot struct {
	connection
	// unlocked is set if the database is read without SQLite's locks. Its files must then stay in this state.
	unlocked *fileStates
	// scratch is the folder of the private copy that is read, if any.
	scratch string
}

// check returns an error if what has been read so far cannot be trusted.
func (s snapshot) check() error {
	if s.unlocked != nil && s.unlocked.changed() {
		return errChanged
	}
	return nil
}

func (s snapshot) Close() error {
	return errors.Join(s.connection.Close(), os.RemoveAll(s.scratch))
}

// openSnapshot begins to read a data folder, given its absolute path. Its game may be running. It makes no file there
// that the game could not write.
func openSnapshot(ctx context.Context, dir string) (s snapshot, err error) {
	for range 3 { // the game may be starting or stopping
		s, err = trySnapshot(ctx, filepath.Join(dir, databaseName))
		if !errors.Is(err, errChanged) {
			break
		}
	}
	return s, err
}

func trySnapshot(ctx context.Context, path string) (snapshot, error) {
	if _, err := checkDataFolder(path); err != nil {
		return snapshot{}, err
	}
	database, databaseErr := os.Stat(path)
	folder, folderErr := os.Stat(filepath.Dir(path))
	if err := cmp.Or(databaseErr, folderErr); err != nil {
		return snapshot{}, err
	}
	states := statFiles(path)
	readOnly := database.Mode()&0o222 == 0 || isReadOnlyFolder(folder)
	owner := !readOnly && makesFilesAsOwnerOf(database)
	hasWAL := fileSize(path+walSuffix) > 0
	_, noIndex := os.Stat(path + shmSuffix)

	if readOnly && !hasWAL && fileSize(path+journalSuffix) == 0 {
		conn, err := beginReading(ctx, path, withoutWAL)
		return snapshot{connection: conn, unlocked: states}, err
	}
	if !owner && (!hasWAL || noIndex != nil) {
		return snapshotOfCopy(ctx, states)
	}
	conn, err := beginReading(ctx, path, "ro")
	if hasCode(err, codes.SQLITE_CANTOPEN) || hasCode(err, codes.SQLITE_READONLY) {
		return snapshotOfCopy(ctx, states)
	}
	// If the game stopped at this very moment, SQLite has made files that its next start will remove.
	if err == nil && !owner && fileSize(path+walSuffix) == 0 {
		return snapshot{}, errors.Join(errChanged, conn.Close())
	}
	return snapshot{connection: conn}, err
}

// snapshotOfCopy reads a private copy of a database that has no writer, which leaves the game free to start.
func snapshotOfCopy(ctx context.Context, states *fileStates) (snapshot, error) {
	const advice = "make a private copy to read, in the temporary folder (TMPDIR chooses another): %w"
	scratch, err := os.MkdirTemp("", "orrery-")
	if err != nil {
		return snapshot{}, fmt.Errorf(advice, err)
	}
	// Where open files can be removed, the copy thus ends with the process, however that dies. Elsewhere Close removes it.
	defer func() { _ = os.RemoveAll(scratch) }()
	path := filepath.Join(scratch, databaseName)
	for _, suffix := range stateSuffixes {
		if err := copyFile(ctx, states.path+suffix, path+suffix); err != nil {
			return snapshot{}, fmt.Errorf(advice, err)
		}
	}
	if states.changed() {
		return snapshot{}, errChanged
	}
	conn, err := beginReading(ctx, path, "ro")
	return snapshot{connection: conn, scratch: scratch}, err
}

// copyFile copies a file in steps, so that ctx can end it. It does nothing if there is no such file.
func copyFile(ctx context.Context, from, to string) error {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = source.Close() }() // nothing was written
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	for err == nil && ctx.Err() == nil {
		_, err = io.CopyN(copied, source, 64<<20)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, ctx.Err(), copied.Close())
}

// stateSuffixes name the files that hold a database's commits, or say what they are.
var stateSuffixes = [...]string{ackSuffix, "", walSuffix, journalSuffix}

// fileStates has the size and time of each of those files, or zeros for one that is missing.
type fileStates struct {
	path  string
	files [len(stateSuffixes)]struct{ size, modified int64 }
}

func statFiles(path string) *fileStates {
	states := &fileStates{path: path}
	for i, suffix := range stateSuffixes {
		info, err := os.Stat(path + suffix)
		if err == nil {
			states.files[i].size = info.Size()
			states.files[i].modified = info.ModTime().UnixNano()
		}
	}
	return states
}

func (s *fileStates) changed() bool { return *statFiles(s.path) != *s }
