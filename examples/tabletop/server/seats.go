package server

import (
	"errors"
	"math/rand/v2"

	"github.com/orrery/orrery/examples/tabletop/shared/board"
	"github.com/orrery/orrery/game"
)

// seatOf finds the asking player's entity by its key.
func seatOf(c *game.Check) (board.Seat, error) {
	id, _ := c.Lookup(board.SeatKey(c.Player().ID))
	seat, ok := game.Get[board.Seat](c, id)
	if !ok {
		return seat, errors.New("join the table first")
	}
	return seat, nil
}

func mustBeGM(c *game.Check) error {
	if !c.Player().Is(board.GM) {
		return errors.New("only the game master may do that")
	}
	_, err := seatOf(c)
	return err
}

var d20 = board.Dice{Count: 1, Sides: 20}

func roll(random *rand.Rand, dice board.Dice) (total int, faces []int) {
	for range dice.Count {
		face := 1 + random.IntN(dice.Sides)
		total, faces = total+face, append(faces, face)
	}
	return total, faces
}

func seatRules(p *game.Plugin) {
	game.Handle(p, func(c *game.Check, join board.Join) (board.Seat, error) {
		if _, taken := c.Lookup(board.SeatKey(c.Player().ID)); taken {
			return board.Seat{}, errors.New("you have a seat already")
		}
		return board.Seat{Player: c.Player().ID, Name: join.Name, GM: c.Player().Is(board.GM)}, nil
	}, func(d *game.Decision, _ board.Join, seat board.Seat) error {
		d.Emit(board.Joined{ID: d.NewID(), Seat: seat})
		return nil
	})

	game.Handle(p, func(c *game.Check, _ board.Say) (board.Seat, error) {
		return seatOf(c)
	}, func(d *game.Decision, say board.Say, seat board.Seat) error {
		d.Emit(board.Said{Name: seat.Name, Text: say.Text})
		return nil
	})

	game.Handle(p, func(c *game.Check, _ board.Roll) (board.Seat, error) {
		return seatOf(c)
	}, func(d *game.Decision, c board.Roll, seat board.Seat) error {
		total, faces := roll(d.Rand(), c.Dice)
		d.Emit(board.Rolled{Player: seat.Player, Name: seat.Name, Dice: c.Dice, Faces: faces, Total: total, Secret: c.Secret})
		d.Reply(total)
		return nil
	})
}
