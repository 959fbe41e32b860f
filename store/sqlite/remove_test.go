//go:build !wasm

package sqlite_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

var churnedLogs = flag.Int("churned-logs", 200, "how many logs TestRemovedLogsTakeNoRoom makes and removes")

func TestRemovedLogsTakeNoRoom(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	churn := func(from, to int) int64 {
		s := open(t, dir)
		for n := from; n < to; n++ {
			log := fmt.Sprint("dungeon/", n)
			must(t, s.Append(ctx, log, 1, make([]byte, 2000)))
			must(t, s.PutCheckpoint(ctx, log, "x", make([]byte, 9000)))
			must(t, s.Remove(ctx, log, 1))
		}
		must(t, s.Close())
		return size(t, dir, "orrery.db")
	}
	if early, late := churn(0, 10), churn(10, *churnedLogs); late > early {
		t.Errorf("the database has grown from %d bytes to %d", early, late)
	}
}

func TestARemovalIsNotTakenForLostCommits(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := open(t, dir)
	fill(t, s, "a", 1, 3)
	must(t, s.Remove(t.Context(), "a", 3))
	wantLast(t, openReader(t, dir), "a", 0) // which checks the folder as a start after a crash does
}

func TestWhatIsDeletedLeavesTheFiles(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(1, 2))
		s := open(t, dir)
		value := func(word string) []byte {
			return bytes.Repeat([]byte(word), 2+random.IntN([]int{10, 100, 1000}[random.IntN(3)]))
		}
		found := func() (count int) {
			for _, name := range []string{"orrery.db", "orrery.db-wal"} {
				data, err := os.ReadFile(filepath.Join(dir, name))
				must(t, err)
				count += bytes.Count(data, []byte("secret"))
			}
			return count
		}
		for n := uint64(1); n <= 100; n++ {
			must(t, s.Append(ctx, "kept", n, value("public")))
			must(t, s.Append(ctx, "pruned", n, value("secret")))
			must(t, s.Append(ctx, "removed", n, value("secret")))
		}
		must(t, s.Append(ctx, "pruned", 101, nil))
		must(t, s.PutCheckpoint(ctx, "kept", "x", bytes.Repeat([]byte("secret"), 50000)))
		if found() == 0 {
			t.Fatal("nothing is found before it is deleted")
		}
		for before := uint64(11); before <= 101; before += 10 {
			must(t, s.Prune(ctx, "pruned", before))
		}
		must(t, s.Remove(ctx, "removed", 100))
		must(t, s.DeleteCheckpoint(ctx, "kept", "x"))
		for n := uint64(101); n <= 411; n++ { // never quiet
			must(t, s.Append(ctx, "kept", n, nil))
			time.Sleep(100 * time.Millisecond)
		}
		if n := found(); n > 0 {
			t.Errorf("the files have the secret %d times", n)
		}
	})
}
