package poses

import (
	"errors"
	"testing"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
)

func TestWrongWorkIsADisagreement(t *testing.T) {
	const size = 2000
	nothing := func(*input.Random, input.Shape) change { return change{} }
	for name, sides := range map[string][2]trial.Setup{
		"propagate":        {Sparse, AllFlat},
		"propagate-sparse": {propagating(nothing), SparseBaseline},
		"propagate-churn":  {All, ChurnBaseline},
		"propagate-aged":   {All, Fresh},
	} {
		if _, err := trial.Best(5, sides[0](size), sides[1](size)); !errors.Is(err, trial.ErrDisagree) {
			t.Errorf("%s: got %v, want a disagreement", name, err)
		}
	}
}
