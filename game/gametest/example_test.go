package gametest_test

import (
	"fmt"
	"log"

	"github.com/orrery/orrery/examples/tabletop/server"
	"github.com/orrery/orrery/examples/tabletop/shared/board"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
)

// fatal stands in for the *testing.T of a test.
type fatal struct{ *log.Logger }

func (fatal) Helper() {}

func Example() {
	t := fatal{log.Default()}
	g, err := server.Game()
	if err != nil {
		t.Fatalf("%v", err)
	}
	ada := game.Player{ID: "ada"}

	s := gametest.New(t, g)
	knight, wolf := s.NewID(), s.NewID()
	s.Given(
		board.Joined{ID: s.NewID(), Seat: board.Seat{Player: "ada", Name: "Ada"}},
		board.Placed{Token: knight, Name: "knight", Owner: "ada"},
		board.Placed{Token: wolf, Name: "wolf", Owner: "gil"},
	)
	to := board.Square{X: 2, Y: 3}
	s.When(ada, board.Move{Token: knight, To: to}).Then(board.Moved{Token: knight, Name: "knight", To: to})
	s.When(ada, board.Move{Token: wolf, To: to}).ThenRejected("not yours")

	fmt.Println(s.World().Read(knight, "board.Square"))
	// Output: {2 3} <nil>
}
