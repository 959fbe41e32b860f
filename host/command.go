package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/runner"
)

// Command is a player's intent.
type Command struct {
	// Player has an ID of up to 128 bytes of UTF-8 with no control characters.
	Player game.Player
	// ID is from 1 up, and each command that is submitted for a player to a sector has its own. They
	// should ascend: once a result has been forgotten, a lower id that is new may be too old to run.
	// The ids that the player's clients use are apart from these.
	ID uint64
	// Payload is a value of a type that the game defines as a command.
	Payload any
	// Subject, unless it is empty, is the key of the entity that the command is for, and only the
	// sector that has that runs it. If it has gone to another, or is on its way, the result is
	// game.Moved. So it is for any key that cannot be found while the host of some sector has fallen
	// silent. Otherwise a key that no sector has is game.Rejected. Moved is remembered like any result,
	// so give the command to the sector that it names with a new ID.
	Subject string
}

// Submit runs a command in a sector, between two ticks, and returns its result once that is
// durable. A command whose id has been submitted for the player gets the first one's result, and is
// not run. Calls that overlap have no order: where it matters, see one through before the next.
//
// After an error from ctx, or [ErrUnavailable], the command may have been applied or not: give
// it again, with the same id. It also fails with [ErrNoSector], [ErrClosed], [ErrInvalid],
// game.ErrUndeclared, or ecs.ErrValue for a payload that is too large.
func (h *Host) Submit(ctx context.Context, sector string, command Command) (game.Result, error) {
	if err := h.cluster.Make(ctx, sector, false); err != nil {
		return game.Result{}, err
	}
	s, err := h.cluster.Reach(ctx, sector)
	if err != nil {
		return game.Result{}, err
	}
	if err := server.CheckName("a player's id", command.Player.ID); err != nil {
		return game.Result{}, err
	}
	if command.ID == 0 {
		return game.Result{}, fmt.Errorf("%w: a command's id must be at least 1", ErrInvalid)
	}
	payload, err := h.game.NewCommand(command.Payload)
	if err != nil {
		return game.Result{}, err
	}
	player := game.Player{ID: command.Player.ID, Roles: slices.Clone(command.Player.Roles)}
	return s.Submit(ctx, runner.Submission{Player: player, ID: command.ID, Subject: command.Subject, Payload: payload})
}
