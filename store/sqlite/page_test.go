//go:build !wasm

package sqlite

import (
	"path/filepath"
	"testing"
)

func TestAReadThatStopsEarlyHasFetchedLittle(t *testing.T) {
	w := openWriter(t)
	_, err := w.commits.do(t.Context(), w.commits.appends, 0, func(c connection) (bool, error) {
		return true, c.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
			INSERT INTO records SELECT 'a', i, 100, 0, zeroblob(100) FROM n`)
	})
	if err != nil {
		t.Fatal(err)
	}
	// Each record that is fetched is an allocation of its own.
	allocations := func(from uint64) float64 {
		return testing.AllocsPerRun(5, func() {
			for record, err := range w.Read(t.Context(), "a", from) {
				if err != nil || record.Sequence == from+4 {
					break
				}
			}
		})
	}
	if long, short := allocations(1), allocations(996); long > short+100 {
		t.Errorf("five records take %v allocations if many follow, and %v if none do", long, short)
	}
}

func TestLargePagesStayUntilABackup(t *testing.T) {
	dir, out := t.TempDir(), filepath.Join(t.TempDir(), "copy")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	conn, err := connect(t.Context(), filepath.Join(dir, databaseName), "rwc")
	check(err)
	check(conn.exec("PRAGMA page_size = 16384; PRAGMA journal_mode = wal"))
	check(conn.Close())
	pageSize := func(dir string) int64 {
		s, err := Open(t.Context(), dir)
		check(err)
		check(s.Close())
		return s.(*writer).commits.reserve.pageSize
	}
	old := pageSize(dir)
	check(Backup(t.Context(), dir, out))
	if copied := pageSize(out); old != 16<<10 || copied != newPageSize {
		t.Errorf("the folder has pages of %d bytes, and its backup of %d", old, copied)
	}
}
