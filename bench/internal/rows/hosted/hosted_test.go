package hosted

import (
	"errors"
	"testing"

	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/schedule"
)

func TestASectorThatStandsStillIsADisagreement(t *testing.T) {
	const size = 2000
	f := newBareFleet(fleetConfig(size))
	schedule.Of(f[1].world).System("fleet.Fly").Disable()
	wrong := func(s *trial.Sample) { timeFleet(s, f, Ticks(size)) }
	if _, err := trial.Best(1, wrong, OnBareWorlds(size)); !errors.Is(err, trial.ErrDisagree) {
		t.Errorf("got %v, want a disagreement", err)
	}
}
