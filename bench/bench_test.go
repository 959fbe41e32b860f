package main

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
)

const testSize = 2000

func output(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := run(append([]string{"--size=200", "--rounds=5"}, args...), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGoBaselinesAgree(t *testing.T) {
	for _, w := range workloads() {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			r, err := bench{size: testSize, rounds: minRounds, ark: true}.measure(w)
			if err != nil {
				t.Fatal(err)
			}
			if ran, want := r.Baseline != nil, w.against != "" && w.against != againstEnTT && w.against != againstColyseus; ran != want {
				t.Errorf("baseline ran: %v, want %v", ran, want)
			}
			if ran, want := r.Ark != nil, arkSides[w.name] != nil; ran != want {
				t.Errorf("Ark ran: %v, want %v", ran, want)
			}
		})
	}
}

func TestEnTTAgrees(t *testing.T) {
	prefix := os.Getenv("ORRERY_ENTT_DIR")
	if prefix == "" {
		t.Skip("set ORRERY_ENTT_DIR to a folder that holds include/entt")
	}
	entt := &peer{name: againstEnTT}
	defer func() {
		if err := entt.close(); err != nil {
			t.Error(err)
		}
	}()
	if err := must.Try(func() { entt.start(prefix) }); err != nil {
		t.Fatal(err)
	}
	b := bench{size: testSize, rounds: minRounds, peers: map[string]*peer{againstEnTT: entt}}
	for _, w := range workloads() {
		if w.against != againstEnTT {
			continue
		}
		t.Run(w.name, func(t *testing.T) {
			if r, err := b.measure(w); err != nil || r.Baseline == nil {
				t.Fatalf("baseline %v, error %v", r.Baseline, err)
			}
			honest := w.cases[0].orrery
			w.cases[0].orrery = func(size int) trial.Round { return honest(size - input.TreeSize) }
			if _, err := b.measure(w); !errors.Is(err, trial.ErrDisagree) {
				t.Errorf("with ten entities too few: got %v, want a disagreement", err)
			}
		})
	}
}

func TestSidesTakeTurnsAndKeepTheirBest(t *testing.T) {
	var turns string
	side := func(name string, costs ...float64) trial.Setup {
		return func(int) trial.Round {
			return func(s *trial.Sample) {
				turns += name
				s.Cost, costs = costs[0], costs[1:]
			}
		}
	}
	r, err := bench{size: 10}.measure(workload{
		unit: nsPerEntity, rounds: 3, cases: sides(side("o", 50, 20, 30), side("b", 90, 100, 80)),
	})
	if err != nil {
		t.Fatal(err)
	}
	if turns != "obobob" || r.Orrery != 2 || *r.Baseline != 8 || *r.Ratio != 0.25 {
		t.Errorf("turns %s gave %v / %v = %v, want obobob and 2 / 8 = 0.25", turns, r.Orrery, *r.Baseline, *r.Ratio)
	}
}

func TestLessWorkIsADisagreement(t *testing.T) {
	for _, w := range workloads() {
		if w.against == againstBare || w.against == againstEcho || w.against == againstRead { // these take long, and round the size
			continue
		}
		size := 200
		if w.name == "border-tick" { // it has at least 800 entities
			size = 820
		}
		for _, c := range w.cases {
			for _, other := range []trial.Setup{c.baseline, arkSides[w.name]} {
				if other == nil || w.against == "" {
					continue
				}
				if _, err := trial.Best(1, c.orrery(size-10), other(size)); !errors.Is(err, trial.ErrDisagree) {
					t.Errorf("%s %s: got %v, want a disagreement", w.name, c.name, err)
				}
			}
		}
	}
}

func TestARowOfSeveralCasesGivesItsWorst(t *testing.T) {
	costing := func(cost float64) trial.Setup {
		return func(int) trial.Round { return func(s *trial.Sample) { s.Cost = cost } }
	}
	r, err := bench{size: 10}.measure(workload{unit: nsPerEntity, rounds: 1, against: "plain", cases: []pair{
		{"slow", costing(200), costing(100)},
		{"worst", costing(30), costing(10)},
		{"best", costing(10), costing(10)},
	}})
	if err != nil {
		t.Fatal(err)
	}
	if want := "plain (slow 2.00, worst 3.00, best 1.00)"; r.Orrery != 3 || *r.Ratio != 3 || r.against != want {
		t.Errorf("got %v ns and the ratio %v against %q, want 3, 3 and %q", r.Orrery, *r.Ratio, r.against, want)
	}
}

func TestMarkdownHasArkBesideTheBaseline(t *testing.T) {
	var out strings.Builder
	r := result{Workload: "get", Orrery: 3, Baseline: new(2.0), Unit: "ns/entity", Ratio: new(1.5), Ark: new(4.0), ArkRatio: new(0.75), against: "EnTT", target: 1.4}
	table{&out, true, true}.printRow(r, true)
	want := "| Workload | Orrery | Baseline | Unit | Ratio | Target | Ark | Over Ark | Against |\n" +
		"|---|--:|--:|---|--:|--:|--:|--:|---|\n" +
		"| `get` | 3.00 | 2.00 | ns/entity | 1.500 | 1.40, missed | 4.00 | 0.750 | EnTT |\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("table (-want +got):\n%s", diff)
	}
}

func TestJSONShape(t *testing.T) {
	var rows []map[string]any
	if err := json.Unmarshal([]byte(output(t, "--json", "--only", "iterate,get,forest-bytes")), &rows); err != nil {
		t.Fatal(err)
	}
	var got [][]any
	for _, row := range rows {
		keys := slices.Sorted(maps.Keys(row))
		if diff := cmp.Diff([]string{"baseline", "orrery", "ratio", "unit", "workload"}, keys); diff != "" {
			t.Errorf("keys (-want +got):\n%s", diff)
		}
		_, orrery := row["orrery"].(float64)
		_, baseline := row["baseline"].(float64)
		got = append(got, []any{row["workload"], row["unit"], orrery, baseline})
		if !baseline && row["ratio"] != nil {
			t.Errorf("%v has a ratio and no baseline", row)
		}
	}
	want := [][]any{
		{"iterate", "ns/entity", true, true},
		{"get", "ns/entity", true, false},
		{"forest-bytes", "bytes/node", true, false},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
}

func TestTableAndProfile(t *testing.T) {
	profile, chart := filepath.Join(t.TempDir(), "cpu.prof"), filepath.Join(t.TempDir(), "chart.svg")
	table := output(t, "--only", "spawn", "--cpuprofile", profile, "--chart", chart)
	for _, want := range []string{"target", "spawn", "ns/entity", "0.65", "needs --entt"} {
		if !strings.Contains(table, want) {
			t.Errorf("the table lacks %q:\n%s", want, table)
		}
	}
	for _, file := range []string{profile, chart} {
		if data, err := os.ReadFile(file); len(data) == 0 {
			t.Errorf("%s was not written: %v", file, err)
		}
	}
}

func TestBadFlagsAreClearErrors(t *testing.T) {
	empty := t.TempDir()
	for want, args := range map[string][]string{
		`unknown workload "itrate"; choose from iterate, `: {"--only", "get,itrate"},
		"--rounds is 4":      {"--rounds", "4"},
		"--size is 0":        {"--size", "0"},
		"--size is 105":      {"--size", "105"},
		"holds include/entt": {"--entt", empty},
		"--cpuprofile":       {"--cpuprofile", empty},
		"--fast":             {"--fast"},
	} {
		if err := run(args, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", args, err, want)
		}
	}
}

func TestColyseusAgrees(t *testing.T) {
	folder := os.Getenv("ORRERY_COLYSEUS_DIR")
	if folder == "" {
		t.Skip("set ORRERY_COLYSEUS_DIR to a folder that holds node_modules/@colyseus/schema")
	}
	if out := output(t, "--colyseus", folder, "--only", "replicate-bytes,replicate-fanout"); strings.Contains(out, "needs") {
		t.Errorf("a baseline has not run:\n%s", out)
	}
}
