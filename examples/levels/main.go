// Levels walks a player with a lantern through three levels, each a world of its own.
//
// A system that sees the player at the exit cannot swap worlds in the middle of a
// tick, so it queues a transition on the runner. At the tick boundary that builds the
// next level with the travellers' ids reserved, and carries them over with
// snapshot.Transfer. The ids that the game holds stay good throughout.
//
//	go run ./examples/levels
package main

import (
	"fmt"
	"io"
	"os"
)

func main() {
	if err := run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "levels:", err)
		os.Exit(1)
	}
}

func run(out io.Writer) error {
	g, err := newGame(out, []level{
		{name: "cellar", length: 3, rats: 1, damp: true},
		{name: "tunnel", length: 4, rats: 5},
		{name: "tower", length: 2},
	})
	if err != nil {
		return err
	}
	// A game would call Run or Advance. Step does not wait for the clock.
	for !g.won {
		if err := g.runner.Step(); err != nil {
			return err
		}
	}
	return nil
}
