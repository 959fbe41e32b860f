//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// Name returns the name of the implementation that Run uses.
func Name() string {
	if cpu.X86.HasAVX2 {
		return "avx2"
	}
	return "go"
}

// Run does the jobs.
func Run(jobs []Job) {
	if cpu.X86.HasAVX2 {
		runAVX2(jobs)
	} else {
		runGo(jobs)
	}
}

//go:noescape
func runAVX2(jobs []Job)
