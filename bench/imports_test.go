package main

import (
	"go/build"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/orrery/orrery/"

// orreryImports returns the packages of Orrery that a folder of the benchmark imports, itself or through the
// benchmark's other packages.
func orreryImports(t *testing.T, folder string) []string {
	t.Helper()
	pkg, err := build.ImportDir(folder, 0)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, path := range pkg.Imports {
		switch {
		case strings.HasPrefix(path, module+"bench/"):
			found = append(found, orreryImports(t, strings.TrimPrefix(path, module+"bench/"))...)
		case strings.HasPrefix(path, module):
			found = append(found, strings.TrimPrefix(path, module))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// A further import can let Go inline calls in a timed loop that it does not inline for a user.
func TestTimedLoopsImportOnlyWhatAUserWould(t *testing.T) {
	public := map[string][]string{
		"ark":           nil,
		"borders":       {"client", "ecs", "game", "geom", "host", "schedule", "spatial", "store", "transform"},
		"commands/bank": {"ecs", "game"},
		"entities":      {"ecs"},
		"hosted":        {"ecs", "examples/fleet", "examples/fleet/shared", "geom", "schedule", "snapshot", "store", "store/sqlite", "transform"},
		"inputs/field":  {"ecs", "game"},
		"instances":     {"ecs", "game", "host", "store", "store/sqlite"},
		"logged":        {"ecs", "game", "host", "schedule", "store", "transform"},
		"parked":        {"ecs", "game", "host", "store", "store/sqlite", "transform"},
		"poses":         {"ecs", "geom", "transform"},
		"restart":       {"ecs", "game", "geom", "host", "schedule", "store", "store/sqlite", "transform"},
		"saves":         {"ecs", "save"},
		"space":         {"ecs", "geom", "spatial", "transform"},
		"systems":       {"ecs", "schedule"},
		"trees":         {"ecs", "geom", "snapshot", "transform"},
		"vector":        {"column", "ecs"},
		"watch/ships":   {"ecs", "game", "geom", "schedule", "transform"},
	}
	apart := []string{"commands", "inputs", "prediction", "replicate", "watch"} // their package comments say why they need internal packages

	for _, name := range slices.Sorted(maps.Keys(public)) {
		if got := orreryImports(t, "internal/rows/"+name); !slices.Equal(got, public[name]) {
			t.Errorf("%s imports %v, want %v", name, got, public[name])
		}
	}
	err := fs.WalkDir(os.DirFS("internal/rows"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || !entry.IsDir() {
			return err
		}
		if _, listed := public[name]; !listed && !slices.Contains(apart, name) {
			t.Errorf("list what %s may import", name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
