package gateway

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/runner"
)

// This file serves a client that follows its player: it has the player present, and says where their avatar is.

// wakeAgain is how often the sector of a present player's avatar is woken, as that may be lost.
const wakeAgain = time.Second

// A connection's calls may load so many dormant cells at once, and then one in each loadEvery.
const loadBurst, loadEvery = 4, 10 * time.Second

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
	var latest atomic.Pointer[string]
	moved := make(chan struct{}, 1)
	defer g.cluster.Attend(player, func(sector string) {
		latest.Store(&sector)
		server.Signal(moved)
	})()
	again := time.NewTicker(wakeAgain)
	defer again.Stop()
	var told *string
	for {
		select {
		case <-moved:
		case <-again.C:
		case <-unfollowed:
			return
		case <-c.ending:
			return
		}
		at := latest.Load()
		if at == nil {
			continue
		}
		if *at != "" {
			g.cluster.SendMotion(sector.Motion{To: *at, Kind: sector.WakeSector})
		}
		if told == nil || *at != *told {
			told = at
			c.send(protocol.AppendAvatar(nil, *at, g.group.Game.Avatars.Key(player)), nil)
		}
	}
}

// mayReach reports whether a command or a request may go to a sector at this moment. One for a dormant cell cannot be
// refused for good, as it may be the repeat of a command that has been applied there. So those are only slowed.
func (c *connection) mayReach(s *runner.Runner) bool {
	if !c.isDormant(s) {
		return true
	}
	if c.loads == nil {
		c.loads = rate.NewLimiter(rate.Every(loadEvery), loadBurst)
	}
	return c.loads.Allow()
}

// isDormant reports whether a sector is a cell that no watch may load. In a game with avatars those wake the cells
// that a player has any business in.
func (c *connection) isDormant(s *runner.Runner) bool {
	g := c.gateway.group.Game
	_, isCell := g.Grid.CellNamed(s.Name)
	return isCell && g.Avatars != nil && s.Status().State == runner.Unloaded
}
