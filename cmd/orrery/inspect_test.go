package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/save"
)

const goldenSaves = "../../save/testdata/format1/"

func writeSave(t *testing.T, name string, w *ecs.World, errs ...error) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	f, err := save.Capture(w)
	if err = errors.Join(append(errs, err)...); err == nil {
		err = f.WriteFile(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func smallSave(t *testing.T) string {
	type Hull struct{ Sound bool }
	type Likes struct{ Much int8 }
	w := ecs.NewWorld()
	gone := w.Destroy(w.Spawn())
	a, b, c := w.Spawn(Hull{true}), w.Spawn(), w.Spawn(Hull{})
	ecs.ResourceOf[string](w, ecs.Named("Motto")).Set("onward")
	likes := ecs.RelationOf[Likes](w)
	return writeSave(t, "game.save", w, gone, w.SetKey(a, "ship"), w.SetParent(c, a), likes.Set(c, b, Likes{2}), likes.Set(c, a, Likes{1}))
}

func TestInspectPrintsCountsAndValues(t *testing.T) {
	const counts = `game.save: world, entities 3, tick 0, time 0s
        2 component Hull (version 1, 2 bytes)
        1 relation ChildOf (version 1, 0 bytes)
        2 relation Likes (version 1, 2 bytes)
        1 resource Motto (version 1, 7 bytes)
        1 keys
`
	const values = `resources
  Motto: "onward"
entity 1v1 (2097153)
  Hull: {"Sound":true}
  key "ship"
entity 2v0 (4194304)
entity 3v0 (6291456)
  Hull: {"Sound":false}
  ChildOf -> 1v1: {}
  Likes -> 2v0: {"Much":2}
  Likes -> 1v1: {"Much":1}
`
	const asJSON = `{"sectors":[{"name":"game.save","kind":"world","tick":0,"time_ns":0,"entities":3,"keys":1,
		"components":{"Hull":2},"relations":{"ChildOf":1,"Likes":2},"resources":{"Motto":1},
		"values":{"resources":{"Motto":"onward"},"entities":[
			{"id":2097153,"key":"ship","components":{"Hull":{"Sound":true}},"relations":{}},
			{"id":4194304,"key":"","components":{},"relations":{}},
			{"id":6291456,"key":"","components":{"Hull":{"Sound":false}},"relations":{"ChildOf":[{"target":2097153,"data":{}}],
				"Likes":[{"target":4194304,"data":{"Much":2}},{"target":2097153,"data":{"Much":1}}]}}]}}],"in_transit":0}`
	path := smallSave(t)
	if diff := cmp.Diff(counts, succeed(t, "inspect", path)) + cmp.Diff(counts+values, succeed(t, "inspect", path, "--values")) +
		cmp.Diff(decode[any](t, asJSON), decode[any](t, succeed(t, "inspect", path, "--values", "--json"))); diff != "" {
		t.Error(diff)
	}
}

func TestInspectShowsAnySave(t *testing.T) {
	type sector struct {
		Name, Kind     string
		Tick, Entities int
		Components     map[string]int
	}
	components := map[string]int{"Cargo": 1, "Docked": 1, "Mass": 2, "Voice": 1, "transform.Local": 2}
	for path, want := range map[string]sector{
		goldenSaves + "world.save":            {"world.save", "world", 2, 5, components},
		goldenSaves + "compressed.save":       {"compressed.save", "world", 2, 5, components},
		goldenSaves + "prefab.save":           {"prefab.save", "snapshot", 0, 3, components},
		writeSave(t, "empty", ecs.NewWorld()): {"empty", "world", 0, 0, map[string]int{}},
	} {
		for _, flags := range [][]string{{"--json"}, {"--json", "--values"}} {
			got := decode[struct{ Sectors []sector }](t, succeed(t, append([]string{"inspect", path}, flags...)...))
			if diff := cmp.Diff([]sector{want}, got.Sectors); diff != "" {
				t.Error(diff)
			}
		}
	}
}

func TestInspectKeepsSeveralSectorsApart(t *testing.T) {
	both := inspection{census: &history.Census{InTransit: []handoff.Contents{{Members: 1}, {Members: 2}, {Members: 4}}}}
	for _, name := range []string{"world.save", "prefab.save"} {
		found, err := (&inspectCommand{Path: goldenSaves + name, SizeLimit: 1 << 20}).open()
		if err != nil {
			t.Fatal(err)
		}
		both.sectors = append(both.sectors, found.sectors...)
	}
	var text, asJSON strings.Builder
	both.writeText(&text, true)
	both.writeJSON(&asJSON, true)
	got := decode[map[string]any](t, asJSON.String())
	if len(got["sectors"].([]any)) != 2 || got["in_transit"] != 3.0 || !strings.HasSuffix(text.String(), "in transit: trees 3, their entities 7, messages 0\n") {
		t.Errorf("got %s and %s", &text, &asJSON)
	}
}

func TestInspectLetsNoTextSteerTheTerminal(t *testing.T) {
	const nasty = "a\x1b[2J\u009b\u202e\x7f\r\xff%s船"
	w := ecs.NewWorld()
	ecs.Of[map[string]string](w, ecs.Named(nasty))
	ecs.ResourceOf[string](w, ecs.Named(nasty)).Set(nasty)
	e := w.Spawn(map[string]string{nasty: nasty})
	path := writeSave(t, "\u202e.save", w, w.SetKey(e, nasty), ecs.RelationOf[string](w, ecs.Named(nasty+"!")).Set(e, e, nasty))
	asJSON := succeed(t, "inspect", path, "--values", "--json")
	decode[any](t, asJSON)
	for _, out := range []string{asJSON, succeed(t, "inspect", path, "--values")} {
		if strings.ContainsAny(out, "\x1b\u009b\u202e\x7f\r") || strings.Contains(out, "\xff") || strings.Count(out, "%s船") != 11 {
			t.Errorf("got %q", out)
		}
	}
}

func TestInspectRefusesBadFilesInOneLine(t *testing.T) {
	good := smallSave(t)
	data, err := os.ReadFile(good)
	if err != nil {
		t.Fatal(err)
	}
	file := func(data []byte) string {
		path := filepath.Join(t.TempDir(), "bad.save")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	// The two values of Hull follow its indexes and their length.
	badBool := bytes.Replace(data[:len(data)-4], []byte{2, 1, 2, 2, 1, 0}, []byte{2, 1, 2, 2, 1, 7}, 1)
	badBool = binary.LittleEndian.AppendUint32(badBool, change.Checksum(0, badBool))
	for want, args := range map[string][]string{
		"the file name is empty":           {""},
		"missing.save: ":                   {filepath.Join(t.TempDir(), "missing.save")},
		"bad.save: not an Orrery save":     {file([]byte("{}"))},
		"bad.save: data is damaged: it is": {file(data[:40])},
		"--size-limit raises it":           {good, "--size-limit", "10"},
		`component "Hull" in slot 3`:       {file(badBool), "--values"},
	} {
		got := orrery(append([]string{"inspect"}, args...)...)
		if got.status != statusFailed || got.stdout != "" || strings.Count(got.stderr, "\n") != 1 || !strings.Contains(got.stderr, want) {
			t.Errorf("got %+v; want one line with %q", got, want)
		}
	}
}
