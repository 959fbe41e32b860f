//go:build !wasm

package sqlite_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

const victimVariable = "ORRERY_SQLITE_VICTIM"

var victimLogs = []string{"a", "b", "c", "d"}

func victimCheckpoint() []byte { return bytes.Repeat([]byte("checkpoint"), 150_000) }

// runVictim writes and prints what is acknowledged, until it is killed or its parent dies.
func runVictim(t *testing.T, dir string) {
	ctx, s := context.Background(), open(t, dir)
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	for _, log := range victimLogs {
		go func() {
			_, n, err := s.Bounds(ctx, log)
			check(err)
			for n++; ; n++ {
				check(s.Append(ctx, log, n, entry(log, n)))
				fmt.Println(log, n)
			}
		}()
	}
	go func() {
		for data := victimCheckpoint(); ; {
			check(s.PutCheckpoint(ctx, "a", "x", data))
			check(s.DeleteCheckpoint(ctx, "a", "x"))
		}
	}()
	_, err := io.Copy(io.Discard, os.Stdin)
	must(t, err)
}

// killVictim starts a writer, kills it at a random moment, and notes what it acknowledged.
func killVictim(t *testing.T, dir string, random *rand.Rand, acknowledged map[string]uint64) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), victimVariable+"="+dir)
	var stderr bytes.Buffer
	child.Stderr = &stderr
	_, err := child.StdinPipe()
	must(t, err)
	stdout, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	left := 1 + random.IntN(60)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		var log string
		var n uint64
		if _, err := fmt.Sscan(lines.Text(), &log, &n); err != nil {
			t.Errorf("the child said %q", lines.Text())
			continue
		}
		acknowledged[log] = n
		if left--; left == 0 {
			_, err := sqlite.Open(t.Context(), dir)
			wantError(t, err, sqlite.ErrLocked)
			r := openReader(t, dir)
			if _, last, err := r.Bounds(t.Context(), log); last < n {
				t.Errorf("a reader finds %d records of the %d acknowledged: %v", last, n, err)
			}
			must(t, r.Close())
			time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
			must(t, child.Process.Kill())
		}
	}
	if err := child.Wait(); err == nil || left > 0 || stderr.Len() > 0 {
		t.Fatalf("the child ended by itself: %v\n%s", err, &stderr)
	}
}

func TestKilledWriterLosesNothingAcknowledged(t *testing.T) {
	if dir := os.Getenv(victimVariable); dir != "" {
		runVictim(t, dir)
		return
	}
	ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(6, 9))
	acknowledged := map[string]uint64{}
	check := func(r sqlite.Reader) {
		t.Helper()
		for _, log := range victimLogs {
			last := checkedLast(t, r, log)
			if last-acknowledged[log] > 1 {
				t.Fatalf("log %s ends at %d, and %d was acknowledged", log, last, acknowledged[log])
			}
			acknowledged[log] = last
		}
		if data, err := r.Checkpoint(ctx, "a", "x"); err != nil {
			wantError(t, err, store.ErrNotFound)
		} else if !bytes.Equal(data, victimCheckpoint()) {
			t.Fatalf("the checkpoint is torn: it has %d bytes", len(data))
		}
		must(t, r.Close())
	}
	kills := 12
	if testing.Short() {
		kills = 3
	}
	for i := range kills {
		killVictim(t, dir, random, acknowledged)
		switch i % 3 { // each is the first to meet the wreck in turn
		case 0:
			check(openReader(t, dir))
		case 1:
			out := filepath.Join(t.TempDir(), "copy")
			must(t, sqlite.Backup(ctx, dir, out))
			check(openReader(t, out))
		case 2:
			check(open(t, dir))
		}
	}
	var integrity string
	var rubbish int
	must(t, raw(t, dir).QueryRow(`SELECT integrity_check, (SELECT count(*) FROM loose) + (SELECT count(*) FROM parts
		WHERE blob NOT IN (SELECT blob FROM records UNION SELECT blob FROM checkpoints)) FROM pragma_integrity_check`).Scan(&integrity, &rubbish))
	if integrity != "ok" || rubbish != 0 {
		t.Errorf("integrity is %q, with %d rows of rubbish", integrity, rubbish)
	}
}
