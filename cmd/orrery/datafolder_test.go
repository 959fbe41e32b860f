package main

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/orrery/orrery/examples/fleet"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store/sqlite"
)

// flownFolder returns a data folder of 40 ships that has had 100 ticks.
func flownFolder(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my data")
	succeed(t, "demo", "--ships=40", "--ticks=100", "--data", dir)
	return dir
}

// alter changes a folder's database behind the store's back.
func alter(t *testing.T, dir, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dir, "orrery.db"))
	must(t, err)
	_, err = db.ExecContext(t.Context(), statement)
	must(t, err)
	must(t, db.Close())
}

func TestADataFolderChangesNoHashAndResumes(t *testing.T) {
	for _, model := range [][]string{nil, {"--model", writeGLTF(t, twoScenes)}} {
		dir := filepath.Join(t.TempDir(), "data")
		fly := func(args ...string) summary {
			return decode[summary](t, succeed(t, slices.Concat([]string{"demo", "--ships=20", "--ticks=150", "--json"}, model, args)...))
		}
		bare, first := fly(), fly("--data", dir)
		if bare.Hash != first.Hash || bare.Handoffs != first.Handoffs {
			t.Errorf("%+v without a folder, and %+v with one", bare, first)
		}
		if again := decode[summary](t, succeed(t, "demo", "--data", dir, "--ticks=0", "--json")); again.Hash != first.Hash || again.Ticks != 150 {
			t.Errorf("%+v came back as %+v", first, again)
		}
		if next := fly("--data", dir); next.Ticks != 300 || next.Handoffs <= first.Handoffs || next.Entities != first.Entities {
			t.Errorf("%+v went on to %+v", first, next)
		}
		got := orrery("demo", "--data", dir, "--ticks=1", "--json", "--ships=20", "--seed=2", "--sectors=9", "--model", writeGLTF(t, `"nodes":[{}]`))
		if s := decode[summary](t, got.stdout); got.status != 0 || s.Sectors != 4 || s.Entities != first.Entities ||
			!strings.Contains(got.stderr, "ignoring --sectors 9 (it has 4), --seed 2 (it has 1), --model ") {
			t.Errorf("with other flags: %+v", got)
		}
	}
}

func TestBadFlagsMakeNoFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	fail(t, "sectors must be from 1", "demo", "--data", dir, "--sectors=0")
	fail(t, "unknown field", "demo", "--data", dir, "--model", writeScene(t, t.TempDir(), "a.json", `{"components": {"fleet.Crew": {"Age": 1}}}`))
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was made")
	}
}

func TestTheToolsWorkWhileAGameRuns(t *testing.T) {
	t.Parallel()
	dir, copied := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "copy")
	p := startProcess(t, "demo", anyPort, "--ships=200", "--json", "--data", dir)
	p.await(t, func() bool { return recordsIn(dir) > 60 }) // of which the first few are pruned
	fail(t, "another writer has the folder open", "demo", "--data", dir)
	succeed(t, "backup", dir, copied)
	for _, at := range []string{copied, dir, dir, dir, dir} {
		found := decode[struct {
			Sectors []struct {
				Entities   int
				Components map[string]int
			}
			Ships    int `json:"in_transit"`
			Entities int `json:"entities_in_transit"`
		}](t, succeed(t, "inspect", "--json", at))
		for _, s := range found.Sectors {
			found.Ships, found.Entities = found.Ships+s.Components["fleet.Ship"], found.Entities+s.Entities
		}
		checked := decode[verified](t, succeed(t, "verify", "--json", at))
		if found.Ships != 200 || found.Entities != 2200 || checked.Sectors != 4 || checked.Settings != 1 || checked.Records < 30 {
			t.Errorf("%s holds %+v and %+v", at, found, checked)
		}
		if !strings.Contains(succeed(t, "log", at), "orrery.Departed") {
			t.Errorf("%s has no departure", at)
		}
	}
	if runtime.GOOS == "windows" {
		return // it cannot send an interrupt
	}
	must(t, p.Process.Signal(os.Interrupt))
	<-p.ended
	if s := decode[summary](t, p.stdout.String()); !p.ProcessState.Success() || s.Ships != 200 || s.Entities != 2200 || besidesAddress(&p.stderr) != "" {
		t.Errorf("an interrupt gave %v, %+v, %q", p.ProcessState, s, &p.stderr)
	}
}

func logged(t *testing.T, args ...string) (events []loggedEvent) {
	t.Helper()
	for line := range strings.Lines(succeed(t, append([]string{"log"}, args...)...)) {
		events = append(events, decode[loggedEvent](t, line))
	}
	return events
}

func TestLogFiltersEvents(t *testing.T) {
	dir := flownFolder(t)
	all := logged(t, dir)
	if handoffs := decode[summary](t, succeed(t, "demo", "--data", dir, "--ticks=0", "--json")).Handoffs; len(all) != 3*handoffs {
		t.Errorf("%d events for %d handoffs", len(all), handoffs)
	}
	for flags, wanted := range map[string]func(loggedEvent) bool{
		"--sector=1-1 --sector=0-1": func(e loggedEvent) bool { return strings.HasSuffix(e.Sector, "-1") },
		"--type=orrery.Arrived":     func(e loggedEvent) bool { return e.Type == "orrery.Arrived" },
		"--from=3 --to=5":           func(e loggedEvent) bool { return e.Number >= 3 && e.Number <= 5 },
		"--sector=1-0 --to=1":       func(e loggedEvent) bool { return e.Sector == "1-0" && e.Number == 1 },
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(e loggedEvent) bool { return !wanted(e) })
		if got := logged(t, append(strings.Fields(flags), dir)...); len(want) == 0 || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s gave %d events, want %d", flags, len(got), len(want))
		}
	}
	fail(t, `there is no sector "1_1"; did you mean "1-1"?`, "log", dir, "--sector=1_1")
	fail(t, "--from 2 is after --to 1", "log", dir, "--from=2", "--to=1")
	if got := orrery("log", dir, "--type=Arrived"); got.status != 0 || got.stdout != "" || !strings.Contains(got.stderr, `did you mean "orrery.Arrived"?`) {
		t.Errorf("a type that is misspelt: %+v", got)
	}
}

func TestLogShowsWhoGaveACommand(t *testing.T) {
	dir := t.TempDir()
	data, err := sqlite.Open(t.Context(), dir)
	must(t, err)
	f, err := fleet.Start(t.Context(), fleet.Config{Sectors: 1}, fleet.Options{Store: data, Manual: true})
	must(t, err)
	_, err = f.Submit(t.Context(), host.Command{Player: game.Player{ID: "ann"}, ID: 7, Payload: shared.Launch{}})
	must(t, err)
	events, err := f.Host().Recent(t.Context(), "0-0", 0, 1)
	must(t, err)
	ship := strconv.FormatUint(uint64(events[0].Payload.(shared.Launched).Ship), 10)
	must(t, f.Close(t.Context()))
	must(t, data.Close())
	want := `{"sector":"0-0","number":1,"time":"1970-01-01T00:00:00Z","type":"fleet.Launched","version":1,"player":"ann",` +
		`"command":"fleet.Launch","command_id":7,"audience":{"who_sees":` + ship + `},"data":{"Player":"ann",`
	if got := succeed(t, "log", dir); !strings.HasPrefix(got, want) {
		t.Errorf("got %s", got)
	}
	fail(t, "another game", "demo", "--data", dir) // this one has no setting
}

func TestOldEventsArePruned(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	succeed(t, "demo", "--ships=2", "--sectors=2", "--ticks=9000", "--data", dir)
	succeed(t, "verify", dir)
	got := orrery("log", dir, "--sector=0-0", "--from=1")
	oldest, _, _ := strings.Cut(got.stdout, "\n")
	// The run has lasted 150 seconds.
	if e := decode[loggedEvent](t, oldest); e.Time.Unix() < 45 || e.Time.Unix() > 100 || !strings.Contains(got.stderr, fmt.Sprint("keeps no events before number ", e.Number)) {
		t.Errorf("the log starts with %s, and says %q", oldest, got.stderr)
	}
}

func TestVerifyNamesTheDamage(t *testing.T) {
	sound := flownFolder(t)
	const shorten = "SET data = substr(data, 2), size = size - 1 WHERE blob = 0 AND "
	for statement, want := range map[string]string{
		"UPDATE records " + shorten + "log = '1-0' AND sequence = 3": `sector "1-0", record 3: `,
		"DELETE FROM records WHERE log = '0-1' AND sequence = 2":     `sector "0-1", record 2: `,
		"DELETE FROM records WHERE sequence = 1 AND log LIKE '%-0'":  `missing from the log; sector "1-0", record 1: `,
		"UPDATE checkpoints " + shorten + "log = '1-1'":              `sector "1-1", checkpoint of record`,
		"DELETE FROM checkpoints WHERE log = '0-0'":                  "no such checkpoint",
		"UPDATE records " + shorten + "log = '@fleet'":               `setting "fleet": `,
		"DELETE FROM records WHERE log = '1-1'":                      "a handoff is not accounted for",
		"DELETE FROM records WHERE log = '1-1' AND sequence > 1":     "a handoff is not accounted for",
	} {
		dir := filepath.Join(t.TempDir(), "copy")
		succeed(t, "backup", sound, dir)
		succeed(t, "verify", dir)
		alter(t, dir, statement)
		fail(t, want, "verify", dir)
	}
}

func TestAFolderThatCannotBeReadIsNamed(t *testing.T) {
	empty, foreign, newer := t.TempDir(), t.TempDir(), flownFolder(t)
	file, out := filepath.Join(foreign, "orrery.db"), filepath.Join(t.TempDir(), "out")
	must(t, os.WriteFile(file, []byte("a shopping list"), 0o600))
	fail(t, "exists, and a backup replaces nothing", "backup", newer, empty)
	fail(t, "there is no such folder", "backup", newer, filepath.Join(out, "below"))
	alter(t, newer, "PRAGMA user_version = 99")
	for dir, want := range map[string]string{
		empty: "not a data folder", foreign: "not an Orrery database", newer: "written by a newer Orrery",
		out: "there is no such folder", file: "this is a file", "": "the folder name is empty",
	} {
		fail(t, want, "log", dir)
		fail(t, want, "verify", dir)
		fail(t, want, "backup", dir, out)
		if dir == empty || dir == foreign || dir == newer {
			fail(t, want, "inspect", dir)
		}
		if dir == foreign || dir == newer || dir == "" {
			fail(t, want, "demo", "--data", dir)
		}
	}
}
