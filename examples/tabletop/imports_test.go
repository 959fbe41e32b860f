package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestSharedPackagesHoldNoServerCode(t *testing.T) {
	const module = "github.com/orrery/orrery/"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./shared/...").Output()
	if err != nil || !strings.Contains(string(out), module+"game\n") {
		t.Fatalf("go list gives %q and %v", out, err)
	}
	for _, server := range []string{"examples/tabletop/server", "host", "store"} {
		if strings.Contains(string(out), module+server) {
			t.Errorf("the shared packages import %s", server)
		}
	}
}
