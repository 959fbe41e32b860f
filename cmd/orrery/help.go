package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

var description = "Orrery is an engine for live worlds made of entity trees.\n\n" + examples(
	"orrery demo",
	"orrery new mygame --engine ~/src/orrery",
	"orrery help inspect",
)

// examples formats command lines for a help text, which leaves indented lines as they are.
func examples(lines ...string) string { return "Examples:\n\n\t" + strings.Join(lines, "\n\t") }

// details has what each command's help says after its summary.
var details = map[string]string{
	"demo": examples(
		"orrery demo",
		"orrery demo --data fleet --listen 127.0.0.1:9000",
		"orrery demo --ships 4000 --sectors 4 --ticks 600 --json",
	),
	"scene":       examples("orrery scene frigate.json", "orrery scene ship.glb --scene 0 --json"),
	"inspect":     examples("orrery inspect fleet", "orrery inspect world.save --values --json"),
	"log":         examples("orrery log fleet", "orrery log fleet --sector 1-1 --type orrery.Arrived --to 20"),
	"verify":      examples("orrery verify fleet", "orrery verify nats://127.0.0.1:4222 --json"),
	"backup":      examples("orrery backup fleet fleet-monday"),
	"accept-loss": examples("orrery accept-loss fleet"),
	"copy":        examples("orrery copy fleet nats://127.0.0.1:4222", "orrery copy nats://127.0.0.1:4222 fleet-again"),
	"new": "The game needs only Go: in its folder, \"go run .\" serves it.\n\n" + examples(
		"orrery new mygame --engine ~/src/orrery",
		"orrery new caves --engine ../orrery --module example.org/me/caves",
	),
}

// version describes a build. The go command stamps one from "go install" with the module's version, and
// one in a git checkout with the tag or a pseudo-version that ends in the commit.
func version(build *debug.BuildInfo, known bool) string {
	name := "devel"
	if known && build.Main.Version != "" && build.Main.Version != "(devel)" {
		name = build.Main.Version
	}
	return fmt.Sprintf("orrery %s %s %s/%s", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
