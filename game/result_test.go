package game_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/game"
)

func TestResultIsAnErrorUnlessApplied(t *testing.T) {
	for want, result := range map[string]game.Result{
		"applied":             {Status: game.Applied},
		"rejected: not yours": {Status: game.Rejected, Reason: "not yours"},
		"failed: no luck":     {Status: game.Failed, Reason: "no luck"},
		"outcome unknown":     {Status: game.Unknown},
		"moved: east":         {Status: game.Moved, Reason: "east"},
		"none":                {},
	} {
		if got := fmt.Sprint(result); got != want {
			t.Errorf("%q should print as %q", got, want)
		}
		if err := result.Err(); (err == nil) != (result.Status == game.Applied) || err != nil && err.Error() != want {
			t.Errorf("the error of %q is %v", want, err)
		}
	}
}
