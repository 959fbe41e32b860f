// Tabletop plays a scripted round of a small tabletop game on a host, and prints each event
// with who may hear of it. The game's definitions are under shared/, and its rules in server/.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/tabletop/server"
	"github.com/orrery/orrery/examples/tabletop/shared/board"
	"github.com/orrery/orrery/examples/tabletop/shared/combat"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "tabletop:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) error {
	g, err := server.Game()
	if err != nil {
		return err
	}
	var log []host.Event
	h, err := host.Start(ctx, host.Config{Game: g, Seed: 4, OnEvent: func(e host.Event) { log = append(log, e) }})
	if err != nil {
		return err
	}
	t := table{host: h, err: h.Add(ctx, "table", nil)}
	t.play(ctx)
	if err := errors.Join(t.err, h.Close(ctx)); err != nil {
		return err
	}
	for _, e := range log {
		audience := strings.Join(append(e.Audience.Players, e.Audience.Roles...), ",")
		if e.Audience.Everyone {
			audience = "all"
		}
		if _, err := fmt.Fprintf(out, "%2d %-6s %s %v\n", e.Number, audience, e.Name, e.Payload); err != nil {
			return err
		}
	}
	return nil
}

// table gives commands until one goes wrong.
type table struct {
	host *host.Host
	last uint64
	err  error
}

// do returns the id that the command replies with, if any.
func (t *table) do(ctx context.Context, player game.Player, command any) ecs.Entity {
	if t.err != nil {
		return 0
	}
	t.last++
	result, err := t.host.Submit(ctx, "table", host.Command{Player: player, ID: t.last, Payload: command})
	if t.err = err; err == nil && result.Status != game.Applied {
		t.err = fmt.Errorf("%T is %v: %s", command, result.Status, result.Reason)
	}
	id, _ := game.ReplyOf[ecs.Entity](result)
	return id
}

// play is written for the dice that the seed gives.
func (t *table) play(ctx context.Context) {
	gm, ada := game.Player{ID: "gil", Roles: []string{board.GM}}, game.Player{ID: "ada"}
	t.do(ctx, gm, board.Join{Name: "Gil"})
	t.do(ctx, ada, board.Join{Name: "Ada"})
	knight := t.do(ctx, ada, board.Place{Name: "knight", At: board.Square{X: 1, Y: 1}})
	ogre := t.do(ctx, gm, combat.Summon{Kind: "ogre", At: board.Square{X: 5, Y: 2}, Hidden: true})
	t.do(ctx, ada, board.Say{Text: "Is anyone there?"})
	t.do(ctx, ada, board.Roll{Dice: board.Dice{Count: 1, Sides: 20}, Secret: true})
	t.do(ctx, gm, combat.RollInitiative{})

	t.do(ctx, ada, board.Move{Token: knight, To: board.Square{X: 4, Y: 2}})
	t.do(ctx, ada, combat.EndTurn{})

	attack := t.do(ctx, gm, combat.Strike{Attacker: ogre, Target: knight})
	t.do(ctx, ada, combat.Defend{Attack: attack})
	t.do(ctx, gm, combat.RollDamage{Attack: attack})
	t.do(ctx, gm, combat.EndTurn{})
}
