package fleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

// meteredStore counts the bytes of the records and checkpoints that it is given.
type meteredStore struct {
	store.Store
	given atomic.Int64
}

func (m *meteredStore) Append(ctx context.Context, log string, sequence uint64, data []byte) error {
	m.given.Add(int64(len(data)))
	return m.Store.Append(ctx, log, sequence, data)
}

func (m *meteredStore) PutCheckpoint(ctx context.Context, log, id string, data []byte) error {
	m.given.Add(int64(len(data)))
	return m.Store.PutCheckpoint(ctx, log, id, data)
}

// bytesWritten returns how much this process has written to files, so no test may run beside its caller.
func bytesWritten(t *testing.T) (written int64) {
	counters, err := os.ReadFile("/proc/self/io")
	if err != nil {
		t.Skip("the kernel does not count a process's writes: ", err)
	}
	_, err = fmt.Sscanf(string(counters), "rchar: %d\nwchar: %d", new(int64), &written)
	must(t, err)
	return written
}

func TestTheDemoWritesAtMostThreeTimesItsLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// A folder fills its reserve once, which some file systems can do only by writing it.
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "orrery.reserve"), make([]byte, 8<<20), 0o666))
		before := bytesWritten(t)
		folder, err := sqlite.Open(t.Context(), dir)
		must(t, err)
		data := &meteredStore{Store: folder}
		f, err := Start(t.Context(), Config{Ships: 1000, Sectors: 4, Seed: 1}, Options{Store: data})
		must(t, err)
		time.Sleep(8 * time.Second)
		// Closing moves the write-ahead log into the database, which is half of the cost.
		must(t, f.Close(t.Context()))
		must(t, folder.Close())
		given, written := data.given.Load(), bytesWritten(t)-before
		t.Logf("%d bytes were written for %d", written, given)
		if written > 3*given {
			t.Error("that is over three times as many")
		}
	})
}
