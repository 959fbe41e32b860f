package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const frigate = "../../scene/testdata/frigate.json"

func TestSceneListsWhatItHasNoTypeFor(t *testing.T) {
	out := succeed(t, "scene", frigate)
	if !strings.Contains(out, "#4 barrel at (108, 0, 1)\n") ||
		!strings.HasSuffix(out, "components with no type here: Health, Weapon\nrelations with no type here: ReportsTo\n") {
		t.Errorf("got\n%s", out)
	}
	file := writeScene(t, t.TempDir(), "a.json", `{"components": {"Hull": 1}, "relations": {"transform.AttachedTo": "#sun"}}`)
	want := `{"nodes":[
{"index":0,"name":"","parent":-1,"world":[1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1]}
],"unknown_components":["Hull"],"outside_keys":["sun"]}
`
	if got := succeed(t, "scene", "--json", file); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestDemoFliesASceneFile(t *testing.T) {
	got := orrery("demo", "--model", frigate, "--ships", "5", "--ticks", "300", "--json")
	if got.status != 0 || !strings.HasPrefix(got.stderr, "orrery: leaving out components with no type here: Health, Weapon\n") {
		t.Fatalf("%+v", got)
	}
	if result := decode[struct{ Entities, Handoffs int }](t, got.stdout); result.Entities != 5*12 || result.Handoffs == 0 {
		t.Errorf("%+v", result)
	}
	succeed(t, "demo", "--model", "../../examples/fleet/ship.json", "--ships", "5", "--ticks", "300")
}

func writeScene(t *testing.T, folder, name, entities string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(`{"entities": [`+entities+`]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func fail(t *testing.T, want string, args ...string) {
	t.Helper()
	if got := orrery(args...); got.status != statusFailed || got.stdout != "" || !strings.Contains(got.stderr, want) {
		t.Errorf("orrery %q = %+v, want %q", args, got, want)
	}
}

func TestFaultsNameTheFileAsTheUserWould(t *testing.T) {
	folder := t.TempDir()
	part := writeScene(t, folder, "parts/b.json", `{"components": {"fleet.Turret": {"Rat": 1}, "transform.Bounds": 1}}`)
	main := writeScene(t, folder, "a.json", `{"include": "parts/b.json"}`)
	fail(t, "orrery: "+part+":1:79: transform.Bounds: expected an object", "scene", main)
	fail(t, "orrery: "+part+`:1:48: fleet.Turret: unknown field "Rat"; did you mean "Rate"?`, "demo", "--model", main)
	fail(t, "only the root", "demo", "--model", writeScene(t, folder, "c.json", `{"components": {"fleet.Ship": {}}}`))
}

func TestIncludesStayInsideTheRoot(t *testing.T) {
	folder := t.TempDir()
	outside := writeScene(t, folder, "b.json", `{"name": "outside"}`)
	climber := writeScene(t, folder, "levels/a.json", `{"include": "../b.json"}`)
	fail(t, "--root for a wider folder", "scene", climber)
	fail(t, "is not inside --root", "scene", outside, "--root", filepath.Dir(climber))
	if out := succeed(t, "scene", climber, "--root", folder); !strings.Contains(out, "outside") {
		t.Errorf("got %q", out)
	}

	link := filepath.Join(folder, "levels", "link.json")
	if err := os.Symlink("../b.json", link); err != nil {
		t.Skip(err)
	}
	fail(t, "escapes", "scene", writeScene(t, folder, "levels/c.json", `{"include": "link.json"}`))
	succeed(t, "scene", link) // the user may name a link
}
