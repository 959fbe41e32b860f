package layering_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/orrery/orrery/"

// layers lists the public packages and the groups of internal ones, each of which may import only
// those in earlier rows. An entry also stands for the folders below it.
var layers = [][]string{
	{"geom", "internal/lag"},
	{"internal/world"},
	{"internal/value", "column"},
	{"ecs"},
	{"hierarchy"},
	{"schedule"},
	{"internal/format"},
	{"internal/transfer"},
	{"snapshot"},
	{"transform"},
	{"spatial"},
	{"save", "scene"},
	{"internal/rules"},
	{"game"},
	{"internal/replication"},
	{"internal/sector"},
	{"game/gametest"},
	{"store"},
	{"internal/server"},
	{"host"},
	{"store/sqlite", "store/jetstream"},
	{"client"},
	{"web", "inspector"},
	{"examples"},
	{"bench", "cmd/orrery"},
	{"internal/testkit"},
}

// outsideWorld has the packages through which code could reach past its own goroutine.
var outsideWorld = []string{"sync", "sync/atomic", "net", "net/http", "os"}

func within(pkg, folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") }

func isInternal(pkg string) bool { return slices.Contains(strings.Split(pkg, "/"), "internal") }

// layerOf returns the longest entry that covers a package, and its row or -1.
func layerOf(pkg string) (entry string, row int) {
	row = -1
	for i, layer := range layers {
		for _, folder := range layer {
			if within(pkg, folder) && len(folder) > len(entry) {
				entry, row = folder, i
			}
		}
	}
	return entry, row
}

// graph maps each package's folder to the imports of its files other than tests.
type graph map[string][]string

func readGraph(t *testing.T) graph {
	t.Helper()
	g, root := graph{}, os.DirFS("../../..")
	err := fs.WalkDir(root, ".", func(file string, d fs.DirEntry, err error) error {
		if err != nil || file == "." {
			return err
		}
		if name := d.Name(); d.IsDir() && (name[0] == '.' || name[0] == '_' || name == "testdata" || name == "node_modules") {
			return fs.SkipDir
		}
		if d.IsDir() || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), "../../../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		imports := g[path.Dir(file)]
		for _, spec := range parsed.Imports {
			imports = append(imports, strings.Trim(spec.Path.Value, "\"`"))
		}
		g[path.Dir(file)] = imports
		return nil
	})
	if err != nil || !slices.Contains(g["ecs"], module+"internal/world/core") {
		t.Fatalf("cannot read the module: %v", err)
	}
	return g
}

// reach returns what a package imports, itself or through internal packages.
func (g graph) reach(pkg string) []string {
	reached := slices.Clone(g[pkg])
	for i := 0; i < len(reached); i++ {
		if inner, own := strings.CutPrefix(reached[i], module); own && isInternal(inner) && slices.Index(reached, reached[i]) == i {
			reached = append(reached, g[inner]...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(reached)))
}

// violations returns the rules that a package breaks.
func (g graph) violations(pkg string) (broken []string) {
	forbid := func(when bool, imported, why string) {
		if when {
			broken = append(broken, fmt.Sprintf("%s imports %s: %s", pkg, imported, why))
		}
	}
	for _, imported := range g[pkg] {
		forbid(imported == "unsafe" && pkg != "internal/world/mem", imported, "only internal/world/mem may")
		forbid(within(pkg, "examples") && isInternal(imported), imported, "examples use only the public API")
	}
	entry, row := layerOf(pkg)
	if row < 0 {
		return append(broken, pkg+" is in no layer")
	}
	for _, imported := range g[pkg] {
		inner, own := strings.CutPrefix(imported, module)
		other, otherRow := layerOf(inner)
		forbid(own && other != entry && otherRow >= row, inner, "that is not in an earlier layer")
		forbid(within(pkg, "internal/sector") && slices.Contains(outsideWorld, imported), imported, "a sector has no lock, socket or file")
	}
	if within(pkg, "internal") {
		return broken
	}
	_, lastLean := layerOf("spatial")
	for _, imported := range g.reach(pkg) {
		inner, own := strings.CutPrefix(imported, module)
		if !own {
			host, _, _ := strings.Cut(imported, "/")
			forbid(row <= lastLean && strings.Contains(host, ".") && !within(imported, "golang.org/x/sys"),
				imported, "it may need only the standard library and golang.org/x/sys")
			continue
		}
		server := slices.ContainsFunc([]string{"host", "store", "internal/sector", "internal/server"}, func(folder string) bool { return within(inner, folder) })
		forbid(entry == "client" && server, inner, "a client carries no server")
	}
	return broken
}

func TestModuleKeepsItsLayers(t *testing.T) {
	g := readGraph(t)
	for _, pkg := range slices.Sorted(maps.Keys(g)) {
		for _, violation := range g.violations(pkg) {
			t.Error(violation)
		}
	}
}

func TestRulesCatchViolations(t *testing.T) {
	for _, c := range []struct{ pkg, imported, want string }{
		{"ecs", module + "transform", "earlier layer"},
		{"save", module + "scene", "earlier layer"},
		{"host", module + "store/sqlite", "earlier layer"},
		{"ecs", module + "internal/server/upward", "earlier layer"},
		{"internal/world/core", module + "internal/value/clone", "earlier layer"},
		{"internal/rules", module + "game", "earlier layer"},
		{"internal/sector", module + "store", "earlier layer"},
		{"internal/sector/timer", "sync", "no lock"},
		{"transform", module + "internal/world/heavy", "standard library"},
		{"internal/world/core", "unsafe", "only internal/world/mem"},
		{"examples/fleet", module + "internal/world/core", "public API"},
		{"client", module + "store", "no server"},
		{"client", module + "internal/rules/upward", "no server"},
		{"stray", "fmt", "no layer"},
		{"internal/stray", "fmt", "no layer"},
	} {
		g := graph{"internal/rules/upward": {module + "host"}, "internal/world/heavy": {"example.com/heavy"}, c.pkg: {c.imported}}
		if got := g.violations(c.pkg); len(got) != 1 || !strings.Contains(got[0], c.want) {
			t.Errorf("%s importing %s gives %q, want one violation with %q", c.pkg, c.imported, got, c.want)
		}
	}
}
