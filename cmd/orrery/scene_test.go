package main

import (
	"fmt"
	"strings"
	"testing"
)

// The order of its tree is not that of its indexes, and node 1 is in another scene.
const twoScenes = `"scene":1,"scenes":[{"name":"Dock","nodes":[1]},{"nodes":[3,4]}],"nodes":[
	{"name":"barrel","translation":[0,0,1]},
	{"name":"crane"},
	{"name":"turret","translation":[0,2,0],"children":[0]},
	{"name":"hull","translation":[5,0,0],"scale":[-1,1,1],"children":[2]},
	{}]`

func TestSceneJSONUsesTheFilesIndexes(t *testing.T) {
	const want = `{"nodes":[
{"index":0,"name":"barrel","parent":2,"world":[-1,0,0,0,0,1,0,0,0,0,1,0,5,2,1,1]},
{"index":2,"name":"turret","parent":3,"world":[-1,0,0,0,0,1,0,0,0,0,1,0,5,2,0,1]},
{"index":3,"name":"hull","parent":-1,"world":[-1,0,0,0,0,1,0,0,0,0,1,0,5,0,0,1]},
{"index":4,"name":"","parent":-1,"world":[1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1]}
]}
`
	if got := succeed(t, "scene", "--json", writeGLTF(t, twoScenes)); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if got := succeed(t, "scene", "--json", writeGLTF(t, `"nodes":[]`)); got != "{\"nodes\":[\n]}\n" {
		t.Errorf("an empty scene gave %q", got)
	}
}

func TestScenePrintsTheChosenTree(t *testing.T) {
	file := writeGLTF(t, twoScenes)
	const want = "#3 hull at (5, 0, 0)\n  #2 turret at (5, 2, 0)\n    #0 barrel at (5, 2, 1)\n#4 at (0, 0, 0)\n"
	if got := succeed(t, "scene", file); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	for _, choice := range []string{"0", "Dock"} {
		if got := succeed(t, "scene", file, "--scene", choice); got != "#1 crane at (0, 0, 0)\n" {
			t.Errorf("--scene %s gave %q", choice, got)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	file := writeGLTF(t, `"nodes":[{"name":"船\u001b[2J\n\u007f\u009b\u202eé"}]`)
	if got, want := succeed(t, "scene", file), `#0 船\x1b[2J\n\x7f\u009b\u202eé at (0, 0, 0)`+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	out := succeed(t, "scene", "--json", file)
	if strings.ContainsAny(out, "\x1b\x7f\u009b\u202e") {
		t.Errorf("raw control characters in %q", out)
	}
	if got := decode[struct{ Nodes []placedNode }](t, out).Nodes[0].Name; got != "船\x1b[2J\n\x7f\u009b\u202eé" {
		t.Errorf("the name came back as %q", got)
	}
}

func TestADeepTreePrintsShortLines(t *testing.T) {
	const depth = 5000
	var nodes strings.Builder
	for i := range depth {
		fmt.Fprintf(&nodes, `{"translation":[1,0,0],"children":[%d]},`, i+1)
	}
	out := succeed(t, "scene", writeGLTF(t, `"nodes":[`+nodes.String()+`{}]`))
	if len(out) > 120*depth || !strings.HasSuffix(out, " [depth 5000] #5000 at (5000, 0, 0)\n") {
		t.Errorf("%d bytes, ending %q", len(out), out[len(out)-100:])
	}
}
