//go:build !amd64 || purego

package kernel

import (
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Name returns the name of the implementation that Run uses.
func Name() string { return "go" }

// Run does the jobs.
func Run(jobs []Job) { runGo(jobs) }

// Consecutive reports whether each id's index is one more than the last one's.
func Consecutive(ids *[64]entity.Entity) bool { return consecutiveGo(ids) }

// Prefetch starts to load the memory of jobs that lie far apart.
func Prefetch([]Job) {}

// Fetch starts to load some bytes, which need not all exist.
func Fetch(mem.Ptr, uintptr) {}

// Prepare corrects the places of the distant ones among up to Window steps.
func (s *Sweep) Prepare(steps []Step) { prepareGo(s, steps) }

// Run computes the pose of each step whose entity or parent is stale, and corrects the places that it uses.
// It stops at such a step if its table has no Locals, and leaves that one out of Stale. It returns the position
// of that step or else len(steps), and how many poses it computed.
func (s *Sweep) Run(steps []Step) (stop, done int) {
	return sweepGo(s, steps)
}

// Run computes the block's poses.
func (b *Block) Run() { blockGo(b) }

// Keep tests the points from first on, of which there must be at least one, and no more than Kept has room for.
func (s *Sieve) Keep(points []Point, first int) { s.keepGo(points, first) }
