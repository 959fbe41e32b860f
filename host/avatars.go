package host

import (
	"context"
	"fmt"

	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/server"
)

// Attend has a player count as present until leave is called, as a connection does: their avatar is made or comes
// back, and is not parked. It is for bots and tests, and does not wait. [Host.Locate] finds the avatar's key once that
// has arrived, which in a manual host is after the next [Host.Settle].
//
// [Host.RemovePlayer] and [Host.ErasePlayer] end it too. It fails with [ErrInvalid] if the game has no game.Avatar.
func (h *Host) Attend(player string) (leave func(), err error) {
	if h.game.Avatars == nil {
		return nil, fmt.Errorf("%w: the game has no game.Avatar", server.ErrInvalid)
	}
	if err := server.CheckName("a player's id", player); err != nil {
		return nil, err
	}
	return h.group.Attend(player), nil
}

// ErasePlayer removes a player from the game: their connections, their avatar with its mail, wherever it is, and the
// results of their commands in every sector, each of which it loads in turn. If they come back they start afresh.
//
// It returns once the request is durable, and the rest follows even across a restart. Their events and what has been
// destroyed leave the store after Config.KeepEvents.
func (h *Host) ErasePlayer(ctx context.Context, player string) error {
	if err := server.CheckName("a player's id", player); err != nil {
		return err
	}
	name := rules.HomeOf(player)
	if err := h.cluster.Make(ctx, name, true); err != nil {
		return err
	}
	home, err := h.cluster.Reach(ctx, name)
	if err != nil {
		return err
	}
	return home.ErasePlayer(ctx, player)
}
