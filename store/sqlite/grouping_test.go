//go:build !wasm

package sqlite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/server/patience"
	"github.com/orrery/orrery/store"
)

func openWriter(t *testing.T, options ...Option) *writer {
	t.Helper()
	s, err := Open(t.Context(), t.TempDir(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s.(*writer)
}

// inOneGroup starts calls while the committer is held, so that all wait for the same commit.
// It needs a synctest bubble.
func inOneGroup(t *testing.T, w *writer, calls ...func() error) []error {
	release := make(chan struct{})
	go func() {
		_, _ = w.commits.do(t.Context(), w.commits.appends, 0, func(connection) (bool, error) { <-release; return false, nil })
	}()
	synctest.Wait()
	errs := make([]error, len(calls))
	for i, call := range calls {
		go func() { errs[i] = call() }()
		synctest.Wait()
	}
	close(release)
	synctest.Wait()
	return errs
}

func TestWaitingAppendsShareATransaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := openWriter(t)
		var calls []func() error
		for i := range 20 {
			calls = append(calls, func() error { return w.Append(t.Context(), fmt.Sprint(i/2), 1, []byte{byte(i)}) })
		}
		var written int
		var committed []string
		calls = append(calls, func() error {
			_, err := w.commits.do(t.Context(), w.commits.appends, 0, func(c connection) (_ bool, err error) {
				committed, err = w.Logs(t.Context())
				return false, errors.Join(err, c.row("SELECT count(*) FROM records").Scan(&written))
			})
			return err
		})
		for i, err := range inOneGroup(t, w, calls...) {
			if want := []error{nil, store.ErrConflict}[i%2]; !errors.Is(err, want) {
				t.Errorf("call %d: got %v, want %v", i, err, want)
			}
		}
		if written != 10 || len(committed) != 0 {
			t.Errorf("at the group's end %d records were written and %d committed, want 10 and 0", written, len(committed))
		}
	})
}

func TestPatientAppendsLingerUntilOneThatIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, patient := openWriter(t), patience.Grant(t.Context())
		waits := make(chan time.Duration, 3)
		add := func(ctx context.Context, log string) {
			began := time.Now()
			if err := w.Append(ctx, log, 1, nil); err != nil {
				t.Error(err)
			}
			waits <- time.Since(began)
		}
		add(patient, "alone")
		if wait := <-waits; wait != linger {
			t.Errorf("a patient append alone has waited for %v", wait)
		}
		for _, log := range []string{"a", "b"} {
			go add(patient, log)
			time.Sleep(time.Millisecond)
		}
		add(t.Context(), "c")
		got := slices.Sorted(slices.Values([]time.Duration{<-waits, <-waits, <-waits}))
		if fmt.Sprint(got) != "[0s 1ms 2ms]" {
			t.Errorf("the appends have waited for %v", got)
		}
	})
}

func TestAppendThatDoesNotFitSparesItsGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := openWriter(t, SizeLimit(64<<10))
		add := func(log string, size int) func() error {
			return func() error { return w.Append(t.Context(), log, 1, make([]byte, size)) }
		}
		errs := inOneGroup(t, w, add("a", 10), add("b", 100<<10), add("c", 10))
		logs, err := w.Logs(t.Context())
		if errs[0] != nil || !errors.Is(errs[1], ErrFull) || errs[2] != nil || fmt.Sprint(logs) != "[a c]" {
			t.Errorf("outcomes %v left logs %v: %v", errs, logs, err)
		}
	})
}

func TestAppendOvertakesALargeCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := openWriter(t)
		var parts int
		errs := inOneGroup(t, w,
			func() error { return w.PutCheckpoint(t.Context(), "a", "x", make([]byte, 8*partBytes)) },
			func() error {
				_, err := w.commits.do(t.Context(), w.commits.appends, 0, func(c connection) (bool, error) {
					return false, c.row("SELECT count(*) FROM parts").Scan(&parts)
				})
				return err
			})
		if err := errors.Join(errs...); err != nil || parts > 1 {
			t.Errorf("the append waited for %d parts: %v", parts, err)
		}
	})
}

func TestWritingConnectionIsDurable(t *testing.T) {
	w := openWriter(t)
	var mode, sync string
	_, err := w.commits.do(t.Context(), w.commits.appends, 0, func(c connection) (bool, error) {
		return false, c.row("SELECT * FROM pragma_journal_mode, pragma_synchronous").Scan(&mode, &sync)
	})
	if mode != "wal" || sync != "2" {
		t.Errorf("journal_mode is %q and synchronous %q: %v", mode, sync, err)
	}
}

func TestIgnoredPragmaIsAnError(t *testing.T) {
	conn, err := connect(t.Context(), "unused", "memory")
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(prepare(conn), conn.Close()); err == nil || !strings.Contains(err.Error(), "journal_mode is memory") {
		t.Errorf("a database that cannot use WAL gave %v", err)
	}
}
