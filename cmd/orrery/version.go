package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version describes a build. The go command stamps one from "go install" with the module's version, and
// one in a git checkout with the tag or a pseudo-version that ends in the commit.
func version(build *debug.BuildInfo, known bool) string {
	name := "devel"
	if known && build.Main.Version != "" && build.Main.Version != "(devel)" {
		name = build.Main.Version
	}
	return fmt.Sprintf("orrery %s %s %s/%s", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
