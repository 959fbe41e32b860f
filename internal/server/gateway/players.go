package gateway

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/server/cluster"
	"github.com/orrery/orrery/internal/value/wire"
)

// players is the connections of a host, by player.
type players struct {
	mu   sync.Mutex
	byID map[string][]*connection
	// arriving has the connections that are being authenticated, with how often each player has been changed meanwhile.
	arriving map[*connection]map[string]int
	// loginClock is in microseconds since 1970, and is past every login that the host has made or heard of.
	loginClock uint64
}

// maxDismissed is how many connections a player may have, beyond the limit, that are being sent away.
const maxDismissed = 16

// expect notes a connection that is about to be authenticated, until the result is called.
func (p *players) expect(c *connection) (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.arriving[c] = map[string]int{}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.arriving, c)
	}
}

// takeChanges returns how often a player has been changed since a connection was expected, and counts anew.
func (p *players) takeChanges(c *connection, id string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	changes := p.arriving[c][id]
	clear(p.arriving[c])
	return changes
}

// add takes an expected connection, or says why it must try again. excused is how many changes to the player
// may be its authenticator's own.
func (p *players) add(player *game.Player, c *connection, excused int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	open, staying := p.byID[player.ID], 0
	for _, other := range open {
		replaced := c.config.ReplaceLogins && other.config.ReplaceLogins
		if !replaced && !other.login.over.Load() {
			staying++
		}
	}
	switch limit := c.config.MaxPerPlayer; {
	case p.arriving[c][player.ID] > excused:
		return errors.New("the player's permissions have just changed")
	case staying >= limit || len(open)-maxDismissed >= limit:
		return errors.New("too many connections of this player")
	}
	c.player.Store(player)
	p.byID[player.ID] = append(open, c)
	return nil
}

// remove forgets a connection that has ended.
func (p *players) remove(id string, c *connection) {
	c.mu.Lock()
	c.closeLocked(websocket.StatusNormalClosure, "") // so that the alarm stops, and no renewal sets it again
	c.setAlarmLocked()
	c.mu.Unlock()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.byID[id] = slices.DeleteFunc(p.byID[id], func(other *connection) bool { return other == c })
	if len(p.byID[id]) == 0 {
		delete(p.byID, id)
	}
}

func (p *players) of(id string) []*connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.byID[id])
}

// changing returns the connections of a player whose permissions are about to change.
func (p *players) changing(id string) []*connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, changes := range p.arriving {
		changes[id]++
	}
	return slices.Clone(p.byID[id])
}

// all returns every connection, and how many players they belong to.
func (p *players) all() (connections []*connection, players int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, open := range p.byID {
		connections = append(connections, open...)
	}
	return connections, len(p.byID)
}

// The rest of this file is [Config.ReplaceLogins].

const replacedReason = "logged in elsewhere"

// loginOrder ranks a player's connections, on whichever hosts. since is when the client first logged in, so that an
// old client which reconnects does not displace a newer one. connected is when it made this connection.
type loginOrder struct{ since, connected uint64 }

func (o loginOrder) after(other loginOrder) bool {
	return cmp.Or(cmp.Compare(o.since, other.since), cmp.Compare(o.connected, other.connected)) > 0
}

// nextLogin ranks a new connection. since is what its client was told at its first login, or 0.
func (p *players) nextLogin(since uint64) loginOrder {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.loginClock = max(p.loginClock+1, uint64(time.Now().UnixMicro()))
	if since == 0 || since > p.loginClock {
		since = p.loginClock
	}
	return loginOrder{since, p.loginClock}
}

// newestLogin returns the highest rank among a player's open connections that can be replaced, or zero.
func (p *players) newestLogin(id string) (newest loginOrder) {
	for _, c := range p.of(id) {
		if c.config.ReplaceLogins && !c.login.over.Load() && c.login.order.after(newest) {
			newest = c.login.order
		}
	}
	return newest
}

// announceLogin closes the older connections of a player, on every host.
func (g *Gateway) announceLogin(player string, order loginOrder) {
	order = g.replaceLogins(player, order)
	g.cluster.Broadcast(cluster.NewsLogin, player, wire.AppendUvarint(wire.AppendUvarint(nil, order.since), order.connected))
}

// handleLogin takes another host's announcement. If the player has a newer login here, that is announced in return.
func (g *Gateway) handleLogin(player string, r *wire.Reader) {
	order := loginOrder{since: r.UpTo(protocol.MaxNumber), connected: r.UpTo(protocol.MaxNumber)}
	if r.Err() != nil {
		return
	}
	g.players.mu.Lock()
	g.players.loginClock = max(g.players.loginClock, order.connected)
	g.players.mu.Unlock()
	if newest := g.replaceLogins(player, order); newest != order {
		g.announceLogin(player, newest)
	}
}

// replaceLogins returns the newest of a login and the player's logins on this host, and closes the others.
func (g *Gateway) replaceLogins(player string, newest loginOrder) loginOrder {
	if here := g.players.newestLogin(player); here.after(newest) {
		newest = here
	}
	for _, c := range g.players.of(player) {
		switch {
		case !c.config.ReplaceLogins || !newest.after(c.login.order):
		case c.login.order.since == newest.since:
			c.dismiss(websocket.StatusNormalClosure, "the client has reconnected", game.LeftDisconnected)
		default:
			c.dismiss(protocol.CloseRemoved, replacedReason, game.LeftReplaced)
		}
	}
	return newest
}
