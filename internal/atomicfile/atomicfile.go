// Package atomicfile replaces a file so that a crash leaves the old one or the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Write fills a temporary file beside path, syncs it, renames it over path and syncs the
// folder. It follows a symbolic link, and keeps the permissions of an existing file. A
// crash can leave the temporary file, whose name is ".orrery-" and random letters.
func Write(path string, fill func(io.Writer) error) (err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, statErr := os.Stat(path)
	if statErr == nil && !old.Mode().IsRegular() {
		return &fs.PathError{Op: "write", Path: path, Err: errors.New("not a regular file")}
	}
	temporary := filepath.Join(filepath.Dir(path), ".orrery-"+rand.Text())
	defer func() {
		if err != nil {
			_ = os.Remove(temporary) // it may never have been made
			if failed := (*fs.PathError)(nil); errors.As(err, &failed) && failed.Path == temporary {
				failed.Path = path
			}
		}
	}()
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if statErr == nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = fill(f)
	}
	if err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	if err := os.Rename(temporary, path); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// SyncFolder makes the entries of a folder durable, where the system lets it.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
