package gateway

import (
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server/runner"
)

// This file serves a client that follows its player: it has the player present, and says where their avatar is.

// The directory is asked for an avatar after lookAgain. While it has none that is after lookSoon, and twice as long each time.
const lookSoon, lookAgain = 10 * time.Millisecond, 500 * time.Millisecond

// follow turns outlooks on or off, for all the connection's watches. Only the goroutine that reads calls it.
func (c *connection) follow(call protocol.Call) {
	if c.follows.Swap(call.On) == call.On {
		return
	}
	c.mu.Lock()
	for _, r := range c.relays {
		if r.link.Waiting() > maxUnrelayed {
			c.closeLocked(closeTooMuch, "the server has too much to send")
		}
		r.send(nil, call)
	}
	c.mu.Unlock()
	c.wakeSectors()
	switch {
	case c.socket == nil || c.gateway.group.Game.Avatars == nil:
	case call.On:
		unfollowed := make(chan struct{})
		c.unfollowed = unfollowed
		c.relaying.Go(func() { c.attend(unfollowed) })
	default:
		close(c.unfollowed)
	}
}

// attend has the player present until they are followed no more, or the connection ends.
func (c *connection) attend(unfollowed <-chan struct{}) {
	g, player := c.gateway, c.player.Load().ID
	defer g.group.Attend(player)()
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	told, pause := "", lookSoon
	for {
		select {
		case <-alarm.C:
		case <-unfollowed:
			return
		case <-c.ending:
			return
		}
		at := g.cluster.LocateAvatar(player)
		if at != "" {
			g.cluster.SendMotion(sector.Motion{To: at, Kind: sector.WakeSector})
		}
		if at != told {
			told, pause = at, lookSoon
			c.send(protocol.AppendAvatar(nil, at, g.group.Game.Avatars.Key(player)), nil)
		}
		if at != "" {
			pause = lookAgain
		}
		alarm.Reset(pause)
		pause = min(2*pause, lookAgain)
	}
}

// isDormant reports whether a sector is a cell that no watch may load. In a game with avatars those wake the cells
// that a player has any business in.
func (c *connection) isDormant(s *runner.Runner) bool {
	g := c.gateway.group.Game
	_, isCell := g.Grid.CellNamed(s.Name)
	return isCell && g.Avatars != nil && s.Status().State == runner.Unloaded
}
