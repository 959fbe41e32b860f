// Package trial runs the sides of a workload in turn, and checks that they compute the same.
// It imports nothing of Orrery, so that it changes nothing in how a timed loop is compiled.
package trial

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/orrery/orrery/bench/internal/must"
)

// ErrDisagree means that a side has done other work than the first.
var ErrDisagree = errors.New("the sides computed different results")

// A Setup readies one side of a workload, Orrery's or a baseline's, for a number of entities.
type Setup func(size int) Round

// A Round does a side's work once, and records in the sample what that cost and gave.
type Round func(*Sample)

// A Sample is the outcome of one round.
type Sample struct {
	Cost float64 // nanoseconds, or bytes
	Sum  Checksum
}

// Time adds the time that work takes to the cost. The rest of a round is free.
func (s *Sample) Time(work func()) {
	start := time.Now()
	work()
	s.Cost += float64(time.Since(start))
}

// Best runs the sides in turn for so many rounds, and returns the lowest cost of each.
// It fails with [ErrDisagree], or with what a side has passed to package must.
func Best(rounds int, sides ...Round) ([]float64, error) {
	best := slices.Repeat([]float64{math.Inf(1)}, len(sides))
	for n := range rounds {
		samples := make([]Sample, len(sides))
		for i, side := range sides {
			if err := must.Try(func() { side(&samples[i]) }); err != nil {
				return nil, fmt.Errorf("round %d: %w", n+1, err)
			}
			if samples[i].Sum != samples[0].Sum {
				return nil, fmt.Errorf("round %d: %w: Orrery's checksum is %016x and that of side %d is %016x",
					n+1, ErrDisagree, samples[0].Sum, i+1, samples[i].Sum)
			}
			best[i] = min(best[i], samples[i].Cost)
		}
	}
	return best, nil
}

// LiveHeap collects the garbage, and returns the bytes that are left.
func LiveHeap() float64 {
	runtime.GC()
	runtime.GC() // what a sync.Pool holds outlives one collection
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
