//go:build !wasm

package sqlite_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

func TestReaderKeepsItsMoment(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s := open(t, dir)
	fill(t, s, "a", 1, 8)
	must(t, s.PutCheckpoint(ctx, "a", "x", entry("a", 7)))
	r := openReader(t, dir)

	fill(t, s, "a", 9, 10)
	fill(t, s, "b", 1, 1)
	must(t, s.Prune(ctx, "a", 10))
	must(t, s.DeleteCheckpoint(ctx, "a", "x"))
	must(t, s.Close())
	fill(t, open(t, dir), "b", 2, 8) // nor does a reader keep a writer out

	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if data, err := r.Checkpoint(ctx, "a", "x"); string(data) != string(entry("a", 7)) {
				t.Errorf("the checkpoint has %d bytes, with error %v", len(data), err)
			}
		})
	}
	group.Wait()
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err := r.Logs(cancelled)
	wantError(t, err, context.Canceled)
	wantLast(t, r, "a", 8)
	wantLast(t, r, "b", 0)
	must(t, r.Close())
	_, err = r.Logs(ctx)
	wantError(t, err, store.ErrClosed)
}

func TestCopiesOfARunningGameAreConsistent(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	ctx, stop := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	fill(t, s, "a", 1, 8)
	fill(t, s, "b", 1, 8)
	group.Go(func() { // at every moment a is level with b or one ahead
		for n := uint64(9); ctx.Err() == nil && n < 1000; n++ {
			for _, log := range []string{"a", "b"} {
				if err := s.Append(t.Context(), log, n, entry(log, n)); err != nil {
					t.Error(err)
					return
				}
			}
		}
	})
	for i := range 4 {
		out := filepath.Join(t.TempDir(), fmt.Sprint(i))
		must(t, sqlite.Backup(ctx, dir, out))
		wantFiles(t, out, "[orrery.db]")
		for _, r := range []sqlite.Reader{openReader(t, dir), openReader(t, out)} {
			if a, b := checkedLast(t, r, "a"), checkedLast(t, r, "b"); b < 8 || a-b > 1 {
				t.Fatalf("a ends at %d and b at %d", a, b)
			}
		}
		restored := open(t, out)
		last := checkedLast(t, restored, "a")
		fill(t, restored, "a", last+1, last+1)
	}
}

func TestBackupOverwritesNothing(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s := open(t, dir)
	must(t, s.PutCheckpoint(ctx, "a", "x", entry("a", 7)))
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("empty", 0o777))
	must(t, os.WriteFile("file", []byte("mine"), 0o666))
	must(t, sqlite.Backup(ctx, dir, "copy/"))
	must(t, s.DeleteCheckpoint(ctx, "a", "x"))
	for _, out := range []string{"empty", "file", "copy", dir} {
		wantError(t, sqlite.Backup(ctx, dir, out), fs.ErrExist)
	}
	wantError(t, sqlite.Backup(ctx, dir, "missing/copy"), fs.ErrNotExist)
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	wantError(t, sqlite.Backup(cancelled, dir, "cancelled"), context.Canceled)

	wantFiles(t, ".", "[copy empty file]")
	wantFiles(t, "empty", "[]")
	if data, err := openReader(t, "copy").Checkpoint(ctx, "a", "x"); string(data) != string(entry("a", 7)) {
		t.Errorf("the copy's checkpoint has %d bytes, with error %v", len(data), err)
	}
}

func TestFailedBackupLeavesNothing(t *testing.T) {
	dir, parent := t.TempDir(), t.TempDir()
	s := open(t, dir)
	fill(t, s, "a", 1, 8)
	must(t, s.Close())
	path := filepath.Join(dir, "orrery.db")
	data, err := os.ReadFile(path)
	must(t, err)
	clear(data[4096:])
	must(t, os.WriteFile(path, data, 0o666))
	if err := sqlite.Backup(t.Context(), dir, filepath.Join(parent, "copy")); err == nil {
		t.Error("copied a damaged database")
	}
	wantFiles(t, parent, "[]")
}
