// Package predictor is the inside of the WebAssembly module that predicts a game's steps in a browser.
//
// A game seldom names it, as web.BuildPredictor writes the program that does. To build a module by other means, call
// [Serve] from an init function of a main package, and build that with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared
package predictor

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/web/internal/bridge"
)

// Shared is a function that returns what a game's clients share with its server: the definitions and the steps.
type Shared interface {
	func() *game.Plugin | func() []*game.Plugin | func() *game.Game | func() (*game.Game, error)
}

// answer replies to the page's calls. It is global because a module's exports are plain functions.
var answer = refuse(errors.New("the module has not called predictor.Serve from an init function"))

func refuse(err error) func(call []byte) []byte {
	return func([]byte) []byte { return bridge.Failure(err) }
}

// Serve has the module predict the steps of a game. If that cannot be made, the page logs why, and plays without prediction.
func Serve[F Shared](shared F) {
	g, err := newGame(shared)
	if err == nil && g == nil {
		err = errors.New("it is nil")
	}
	if err != nil {
		answer = refuse(fmt.Errorf("making the shared game: %w", err))
		return
	}
	answer = bridge.New(rules.Open(g)).Call
}

func newGame(shared any) (*game.Game, error) {
	switch shared := shared.(type) {
	case func() *game.Plugin:
		return game.New(shared())
	case func() []*game.Plugin:
		return game.New(shared()...)
	case func() *game.Game:
		return shared(), nil
	default:
		return shared.(func() (*game.Game, error))()
	}
}
