//go:build !wasm

package sqlite

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/internal/format/atomicfile"
)

func backup(ctx context.Context, dir, out string) (err error) {
	dir, dirErr := absolute(dir)
	out, outErr := absolute(out)
	if err := cmp.Or(outErr, dirErr); err != nil {
		return err
	}
	if _, err := os.Lstat(out); err == nil {
		return &fs.PathError{Op: "create", Path: out, Err: fs.ErrExist}
	}
	parent := filepath.Dir(out)
	if _, err := os.Stat(parent); err != nil {
		return err
	}
	source, err := openSnapshot(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()

	// The copy is as private as the original.
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	temporary := filepath.Join(parent, ".orrery-"+rand.Text())
	if err := os.Mkdir(temporary, info.Mode().Perm()|0o700); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temporary)) }()

	// VACUUM INTO is a read transaction of its own.
	if err := source.exec(fmt.Sprint("COMMIT; PRAGMA page_size = ", newPageSize)); err != nil {
		return err
	}
	path := filepath.Join(temporary, databaseName)
	if _, err := source.ExecContext(ctx, "VACUUM INTO ?", uri(path, "")); err != nil {
		return errors.Join(ctx.Err(), err)
	}
	if err := source.check(); err != nil {
		return err
	}
	if err := finishCopy(ctx, path); err != nil {
		return err
	}
	// Renaming a folder replaces neither a file nor a folder that has anything in it.
	if err := os.Rename(temporary, out); err != nil {
		return err
	}
	return atomicfile.SyncFolder(parent)
}

// finishCopy marks a copy as closed, puts it in WAL mode, so that its readers cannot block its
// first writer, and syncs it.
func finishCopy(ctx context.Context, path string) error {
	conn, err := connect(ctx, path, "rwc")
	if err != nil {
		return err
	}
	if err := errors.Join(markClosed(conn, ack{}), conn.set("journal_mode", "wal"), conn.Close()); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return atomicfile.SyncFolder(filepath.Dir(path))
}
