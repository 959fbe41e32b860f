//go:build !amd64 || purego

package kernel

// Name returns the name of the implementation that Run uses.
func Name() string { return "go" }

// Run does the jobs.
func Run(jobs []Job) { runGo(jobs) }
