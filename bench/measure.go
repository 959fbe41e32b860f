package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
)

// bench holds what the workloads of one run share.
type bench struct {
	size   int
	rounds int  // zero leaves it to each workload
	ark    bool // whether the rows of arkSides run Ark too
	// peers has the running programs of other libraries, by workload.against. A row whose peer is missing has no baseline.
	peers map[string]*peer
}

// measure returns the result of a workload's only case, or of the one with the worst ratio.
func (b bench) measure(w workload) (result, error) {
	if len(w.cases) == 1 {
		return b.measurePair(w, w.cases[0])
	}
	var worst result
	var ratios []string
	for _, c := range w.cases {
		r, err := b.measurePair(w, c)
		if err != nil {
			return result{}, fmt.Errorf("%s: %w", c.name, err)
		}
		if worst.Ratio == nil || r.Ratio != nil && *r.Ratio > *worst.Ratio {
			worst = r
		}
		ratios = append(ratios, c.name+" "+figure("%.2f", r.Ratio))
	}
	worst.against += " (" + strings.Join(ratios, ", ") + ")"
	return worst, nil
}

func (b bench) measurePair(w workload, c pair) (result, error) {
	setups := []trial.Setup{c.orrery}
	if c.baseline != nil {
		setups = append(setups, c.baseline)
	} else if p := b.peers[w.against]; p != nil {
		setups = append(setups, func(size int) trial.Round { return p.baseline(w.name, size) })
	}
	hasBaseline := len(setups) == 2
	hasArk := b.ark && arkSides[w.name] != nil
	if hasArk {
		setups = append(setups, arkSides[w.name])
	}

	var rounds []trial.Round
	err := must.Try(func() {
		for _, setup := range setups {
			rounds = append(rounds, setup(b.size))
		}
	})
	if err != nil {
		return result{}, err
	}
	best, err := trial.Best(cmp.Or(b.rounds, w.rounds), rounds...)
	if err != nil {
		return result{}, err
	}

	divisor := float64(w.unit.divisor(b.size))
	r := result{Workload: w.name, Orrery: best[0] / divisor, Unit: w.unit.name, against: w.against, target: w.target}
	if hasBaseline {
		r.Baseline = new(best[1] / divisor)
		r.Ratio = ratio(best[0], best[1])
	}
	if hasArk {
		ark := best[len(best)-1]
		r.Ark = new(ark / divisor)
		r.ArkRatio = ratio(best[0], ark)
	}
	return r, nil
}

// ratio returns nil if the other cost is zero, as when a coarse clock has missed a short round.
func ratio(orrery, other float64) *float64 {
	if other <= 0 {
		return nil
	}
	return new(orrery / other)
}
