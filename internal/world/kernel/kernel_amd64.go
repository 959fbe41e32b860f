//go:build !purego

package kernel

import (
	"golang.org/x/sys/cpu"

	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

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

// Consecutive reports whether each id's index is one more than the last one's.
func Consecutive(ids *[64]entity.Entity) bool {
	if cpu.X86.HasAVX2 {
		return consecutiveAVX2(ids)
	}
	return consecutiveGo(ids)
}

//go:noescape
func consecutiveAVX2(ids *[64]entity.Entity) bool

// Prefetch starts to load the memory of jobs that lie far apart.
//
//go:noescape
func Prefetch(jobs []Job)

// Fetch starts to load some bytes, which need not all exist.
//
//go:noescape
func Fetch(p mem.Ptr, bytes uintptr)

// Prepare corrects the places of the distant ones among up to Window steps, and starts to load their rows. The
// processor waits while it finds the page of each, but can find several at a time if they are asked for together.
func (s *Sweep) Prepare(steps []Step) {
	if len(steps) > Window {
		panic("kernel: too many steps to prepare")
	}
	prepareAMD64(s, steps)
}

//go:noescape
func prepareAMD64(s *Sweep, steps []Step)

// Run computes the pose of each step whose entity or parent is stale, and corrects the places that it uses.
// It stops at such a step if its table has no Locals, and leaves that one out of Stale. It returns the position
// of that step or else len(steps), and how many poses it computed.
func (s *Sweep) Run(steps []Step) (stop, done int) {
	if cpu.X86.HasAVX2 {
		return sweepAVX2(s, steps)
	}
	return sweepGo(s, steps)
}

//go:noescape
func sweepAVX2(s *Sweep, steps []Step) (stop, done int)

// Run computes the block's poses.
func (b *Block) Run() {
	if cpu.X86.HasAVX2 {
		blockAVX2(b)
	} else {
		blockGo(b)
	}
}

//go:noescape
func blockAVX2(b *Block)

// Keep tests the points from first on, of which there must be at least one, and no more than Kept has room for.
func (s *Sieve) Keep(points []Point, first int) {
	if count := len(points) - first; first < 0 || count < 1 || count > SieveSize-s.Kept.Len {
		panic("kernel: a sieve is given no points, or too many")
	}
	if cpu.X86.HasAVX2 && cap(points)-len(points) >= 3 { // it reads four at a time
		keepAVX2(s, points, first)
	} else {
		s.keepGo(points, first)
	}
}

//go:noescape
func keepAVX2(s *Sieve, points []Point, first int)
