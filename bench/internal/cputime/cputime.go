// Package cputime tells the CPU time of a server from that of its load, when both are in one process.
package cputime

import (
	"runtime"
	"time"

	"github.com/orrery/orrery/bench/internal/must"
)

// OfOthers calls load on a thread of its own, and returns the CPU time that all the other threads have used meanwhile, in
// the kernel too.
func OfOthers(load func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	others := func() time.Duration { return must.Get(process()) - must.Get(thread()) }
	before := others()
	load()
	return others() - before
}
