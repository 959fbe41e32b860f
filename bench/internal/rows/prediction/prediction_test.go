//go:build !js

package prediction

import (
	"testing"

	"github.com/orrery/orrery/bench/internal/must"
)

func TestWhatNoClientCanPredictIsCounted(t *testing.T) {
	var corrections int
	if err := must.Try(func() { corrections = runCourse(lapSteps/2, 0.001) }); err != nil || corrections == 0 {
		t.Errorf("in a wind there are %d corrections, and the error %v", corrections, err)
	}
}
