package space

import (
	"errors"
	"testing"

	"github.com/orrery/orrery/bench/internal/trial"
)

func TestAnIndexThatIsNotKeptUpIsADisagreement(t *testing.T) {
	const size = 2000
	c := newCrowd(size)
	g := newGrid(c)
	stale := func(s *trial.Sample) {
		c.move()
		s.Sum.Add(g.search(c.places(checks)))
	}
	if _, err := trial.Best(1, Update(size), stale); !errors.Is(err, trial.ErrDisagree) {
		t.Errorf("got %v, want a disagreement", err)
	}
}
