package predictor

import (
	"errors"
	"strings"
	"testing"

	"github.com/orrery/orrery/game"
)

func TestThePageIsToldWhyThereIsNoGame(t *testing.T) {
	plugin := func() *game.Plugin { return game.NewPlugin("a", "1.0.0") }
	expect := func(want string) {
		t.Helper()
		if got := string(answer([]byte{99})); !strings.Contains(got, want) {
			t.Errorf("the reply is %q, which lacks %q", got, want)
		}
	}
	Serve(func() (*game.Game, error) { return nil, errors.New("out of ideas") })
	expect("out of ideas")
	Serve(func() *game.Game { return nil })
	expect("it is nil")
	Serve(plugin)
	expect("99 is no call")
	Serve(func() []*game.Plugin { return []*game.Plugin{plugin(), plugin()} })
	expect("making the shared game")
}
