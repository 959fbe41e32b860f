package main

import (
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var exampleLine = regexp.MustCompile(`(?m)^ +orrery (.*)$`)

func TestEachHelpHasExamplesThatParse(t *testing.T) {
	names := []string{""}
	for _, command := range kong.Must(new(commandLine)).Model.Children {
		names = append(names, command.Name)
	}
	for _, name := range names {
		_, rest, _ := strings.Cut(succeed(t, strings.Fields("help "+name)...), "\nExamples:\n")
		lines := exampleLine.FindAllStringSubmatch(rest, -1)
		if len(lines) == 0 {
			t.Errorf("orrery help %s has no example", name)
		}
		for _, line := range lines {
			switch args := strings.Fields(line[1]); {
			case name != "" && args[0] != name:
				t.Errorf("orrery help %s has another command's example: %s", name, line[1])
			case args[0] == "help":
				succeed(t, args...)
			default:
				if _, err := kong.Must(new(commandLine)).Parse(args); err != nil {
					t.Errorf("the example %q does not parse: %v", line[1], err)
				}
			}
		}
	}
}

func TestVersionNamesTheBuild(t *testing.T) {
	platform := " " + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH
	const checkout = "v0.0.0-20260102030405-0123456789ab+dirty"
	for stamp, want := range map[string]string{"v1.2.3": "v1.2.3", checkout: checkout, "(devel)": "devel", "": "devel"} {
		if got := version(&debug.BuildInfo{Main: debug.Module{Version: stamp}}, true); got != "orrery "+want+platform {
			t.Errorf("a build stamped %q gives %q", stamp, got)
		}
	}
	if got := version(nil, false); got != "orrery devel"+platform {
		t.Errorf("a build with no information gives %q", got)
	}
	for _, args := range [][]string{{"--version"}, {"demo", "--version"}} {
		if got := succeed(t, args...); got != version(debug.ReadBuildInfo())+"\n" {
			t.Errorf("orrery %q printed %q", args, got)
		}
	}
}
