package hierarchy_test

import (
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/snapshot"
)

func TestPathsAreEscapedAndSurviveAMove(t *testing.T) {
	f := newFamily(t)
	paths := map[string]ecs.Entity{
		"": f.a, "b/d": f.d, "b/d[1]": spawn(f.w, f.b, "d"), "[0]": spawn(f.w, f.a, ""), "[1]": spawn(f.w, f.a, ""),
		`c/in\/out`: spawn(f.w, f.c, "in/out"), `c/x\[1]`: spawn(f.w, f.c, "x[1]"), `c/\\`: spawn(f.w, f.c, `\`),
	}
	same(t, "Join", hierarchy.Join("c", "in/out", ""), `c/in\/out/[0]`)
	for path, e := range paths {
		same(t, "Path", must(f.tree.Path(f.a, e)), path)
	}
	next := ecs.NewWorld()
	tree := hierarchy.Of(next)
	moved := must(snapshot.Move(f.w, next, []ecs.Entity{f.a}))
	for path, e := range paths {
		same(t, path, must(tree.FindPath(moved.Entity(f.a), path)), moved.Entity(e))
	}
}

func TestFailedSearchSaysWhy(t *testing.T) {
	f := newFamily(t)
	spawn(f.w, f.b, "turret")
	spawn(f.w, f.b, "bone[2]")
	spawn(f.w, f.c, "turet")
	for path, text := range map[string]string{
		"b/turet/x": `step 2, "turet", not found under entity ` + f.b.String() + `; did you mean "turret"?`,
		"b/bone[2]": `did you mean "bone\\[2]"?`,
		"b/d[1]":    "the last of that name is [0]",
		"a":         `step 1, "a"`,

		strings.Repeat("x", 1000): `x"..., not found`,
	} {
		fails(t, errorOf(f.tree.FindPath(f.a, path)), "FindPath", hierarchy.ErrNotFound, text)
	}
	for text, paths := range map[string][]string{
		"is empty":  {"/", "/b", "b/", "b//d", "nowhere//d"},
		"backslash": {`b\`, `\b`},
		"brackets":  {"b[", "b[]", "b[0", "b[-1]", "b[+0]", "b[0]x", "b[0][0]", "b[99999999999999999999]"},
	} {
		for _, path := range paths {
			fails(t, errorOf(f.tree.FindPath(f.a, path)), "FindPath", hierarchy.ErrBadPath, text)
		}
	}
	fails(t, errorOf(f.tree.Find(f.b, "turet")), "Find", hierarchy.ErrNotFound, `did you mean "turret"?`)
}
