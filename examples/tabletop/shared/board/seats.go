package board

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
)

// Seat is the trait of a player's own entity, which has the key [SeatKey].
type Seat struct {
	Player, Name string
	GM           bool
}

// SeatKey returns the key of a player's seat.
func SeatKey(player string) string { return "seat/" + player }

// Join takes a seat, which every other command needs.
type Join struct{ Name string }

// Check bounds the name.
func (c Join) Check() error { return checkText("a name", c.Name, 32) }

// Joined is a seat being taken.
type Joined struct {
	ID   ecs.Entity
	Seat Seat
}

// Audience is everyone.
func (Joined) Audience() game.Audience { return game.Everyone() }

// Say is a line of chat.
type Say struct{ Text string }

// Check bounds the text.
func (c Say) Check() error { return checkText("a message", c.Text, 500) }

// Said is a line of chat, with the name of the speaker's seat.
type Said struct{ Name, Text string }

// Audience is everyone.
func (Said) Audience() game.Audience { return game.Everyone() }

func checkText(what, text string, most int) error {
	if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > most {
		return fmt.Errorf("%s must have 1 to %d characters", what, most)
	}
	return nil
}

func defineSeats(p *game.Plugin) {
	game.DefineTrait[Seat](p, "Seat", game.Replicated())
	game.DefineCommand[Join](p, "Join")
	game.DefineEvent[Joined](p, "Joined")
	game.DefineCommand[Say](p, "Say")
	game.DefineEvent[Said](p, "Said")

	game.ReactShared(p, "seat", func(r *game.SharedReaction, e Joined) error {
		r.SpawnAt(e.ID, e.Seat)
		r.SetKey(e.ID, SeatKey(e.Seat.Player))
		return nil
	}, game.Spawns(), game.Writes[Seat]())
}
