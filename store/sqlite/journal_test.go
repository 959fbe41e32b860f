//go:build !wasm

package sqlite_test

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/orrery/orrery/store/sqlite"
)

func TestAFolderLeftInItsFirstWriteIsBlank(t *testing.T) {
	live, killed := t.TempDir(), filepath.Join(t.TempDir(), "data")
	db, err := sql.Open("sqlite", filepath.Join(live, "orrery.db"))
	if err != nil {
		t.Fatal(err)
	}
	// The small cache makes pages reach the file before the commit.
	_, err = db.ExecContext(t.Context(), "PRAGMA cache_size = 1; BEGIN; CREATE TABLE t (b); INSERT INTO t VALUES (zeroblob(100000)), (1)")
	if err = errors.Join(err, os.CopyFS(killed, os.DirFS(live)), db.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := sqlite.OpenReader(t.Context(), killed); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading gives %v", err)
	}
	s, err := sqlite.Open(t.Context(), killed)
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
}
