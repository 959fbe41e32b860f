//go:build !js

package ecs_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// callsInUserCode compiles testdata/inlined, and returns the short names of what each function there calls, by its own.
func callsInUserCode(t *testing.T) map[string][]string {
	t.Helper()
	listing, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-S", "./testdata/inlined").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, listing)
	}
	noise := regexp.MustCompile(`\[go\.shape.*\]|[^\t ]*/|[()*]|SB`)
	calls := map[string][]string{}
	var function string
	for line := range strings.Lines(string(listing)) {
		if name, _, ok := strings.Cut(line, " STEXT"); ok {
			function = noise.ReplaceAllString(name, "")
			calls[function] = append(calls[function], "")
		} else if _, callee, ok := strings.Cut(line, "\tCALL\t"); ok {
			calls[function] = append(calls[function], noise.ReplaceAllString(strings.TrimSpace(callee), ""))
		}
	}
	return calls
}

func TestHotCallsAreInlinedForUsers(t *testing.T) {
	// These are made once a loop or a window, or only in the unusual case.
	loop := []string{"core.Query.Open", "core.Cursor.nextWindow"}
	tag := []string{"bitset.Set.flipAlone", "core.feed.publishEdge"}
	calls := callsInUserCode(t)
	for function, allowed := range map[string][]string{
		"inlined.Get":        {"core.Component.Read"},
		"inlined.Has":        nil,
		"inlined.Rows":       loop,
		"inlined.Chunks":     loop,
		"inlined.Parents":    append([]string{"core.Projection.open", "core.Projection.Next"}, loop...),
		"inlined.Toggle":     append([]string{"core.Component.BeginSet", "core.Component.EndSet", "core.Component.Remove"}, tag...),
		"ecs.Spawner2.Spawn": {"core.Spawner.spawnPlain", "core.Spawner.TryQueue", "core.Spawner.Begin", "core.World.endSpawn"},
	} {
		if calls[function] == nil {
			t.Errorf("the listing has no %s", function)
		}
		for _, callee := range calls[function] {
			harmless := callee == "" || regexp.MustCompile(`^runtime\.(panic|morestack|gcWrite|wb)`).MatchString(callee)
			if !harmless && !slices.Contains(allowed, callee) {
				t.Errorf("%s calls %s; see inlining.go and package inline", function, callee)
			}
		}
	}
}
