package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/internal/atomicfile"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

// readFolder calls read with a data folder, which its errors then name. Its game may be running.
func readFolder(dir string, read func(context.Context, storedGame) error) (err error) {
	if err := checkFolder(dir); err != nil {
		return err
	}
	ctx := context.Background()
	reader, err := sqlite.OpenReader(ctx, dir)
	if err != nil {
		return err
	}
	if err = cmp.Or(readStore(ctx, reader, read), reader.Close()); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

// checkFolderName returns an error unless dir can name a folder.
func checkFolderName(dir string) error {
	switch {
	case dir == "":
		return errors.New("the folder name is empty")
	case isURL(dir):
		return fmt.Errorf("%s: this is a URL, and a data folder is needed", dir)
	}
	return nil
}

// checkFolder returns an error unless there is a folder at dir.
func checkFolder(dir string) error {
	if err := checkFolderName(dir); err != nil {
		return err
	}
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: there is no such folder", dir)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s: this is a file, and a data folder is needed", dir)
	}
	return nil
}

// makeFolder makes a data folder whole or not at all, where there is nothing or an empty folder.
// fill closes the store.
func makeFolder(ctx context.Context, dir string, fill func(store.Store) error) (err error) {
	if err := checkFolderName(dir); err != nil {
		return err
	}
	// A folder that exists is filled from inside, as it may be a mount point.
	_, err = os.Lstat(dir)
	exists, within := err == nil, dir
	if !exists {
		within = filepath.Dir(filepath.Clean(dir))
	}
	if err := checkFolder(within); err != nil {
		return err
	}
	temporary := filepath.Join(within, ".orrery-"+rand.Text())
	if err := checkEmpty(dir, temporary); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temporary)) }()
	data, err := sqlite.Open(ctx, temporary)
	if err != nil {
		return err
	}
	if err := cmp.Or(fill(data), checkEmpty(dir, temporary)); err != nil {
		return err
	}
	if exists {
		err = moveFiles(temporary, dir)
	} else {
		err = os.Rename(temporary, filepath.Clean(dir))
	}
	if err != nil {
		return err
	}
	return atomicfile.SyncFolder(within)
}

// checkEmpty returns an error if there is anything in dir but one path.
func checkEmpty(dir, but string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.Name() != filepath.Base(but) {
			return fmt.Errorf("%s is not empty (it has %s), and a copy replaces nothing", dir, entry.Name())
		}
	}
	return err
}

// moveFiles moves a closed data folder's files, of which one has all the data.
func moveFiles(from, to string) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		if err == nil {
			err = os.Rename(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		}
	}
	return err
}
