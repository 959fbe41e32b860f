// Package gateway serves players' sockets. It finds out who they are, holds them to their limits, and passes their
// calls to the runners of this host, or relays them to another's gateway. Sectors only ever add to a connection's
// queue, so no player can keep one waiting.
package gateway

import (
	"crypto/sha256"
	"sync"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/cluster"
	"github.com/orrery/orrery/internal/server/identity"
	"github.com/orrery/orrery/internal/server/limit"
	"github.com/orrery/orrery/internal/server/runner"
	"github.com/orrery/orrery/internal/value/wire"
)

// Gateway is all the players' connections to one host. Any goroutine may call its methods.
type Gateway struct {
	group   *runner.Group
	cluster *cluster.Cluster
	// manifest is a hash of all that decides the bytes of a frame.
	manifest []byte

	players players
	checker identity.Checker
	// unsent counts the bytes that wait for players.
	unsent limit.Memory
	// buffers has a *[]byte for each writer that is joining the parts of a message.
	buffers sync.Pool
	// serving counts the requests that its handlers are serving. entering is held while one is added.
	serving  sync.WaitGroup
	entering sync.Mutex
}

// New returns a gateway with no connections.
func New(group *runner.Group, c *cluster.Cluster) *Gateway {
	manifest := sha256.Sum256((&protocol.WelcomeMessage{Manifest: group.Game.Manifest}).Append([]byte(protocol.Subprotocol)))
	g := &Gateway{group: group, cluster: c, manifest: manifest[:]}
	g.players.byID, g.players.arriving = map[string][]*connection{}, map[*connection]map[string]int{}
	return g
}

// enter counts a request in serving, and reports whether the host takes players.
func (g *Gateway) enter() bool {
	g.entering.Lock()
	defer g.entering.Unlock()
	open := !server.IsClosed(g.group.Closing) && !g.cluster.CutOff()
	if open {
		g.serving.Add(1)
	}
	return open
}

// Wait implements cluster.Players.
func (g *Gateway) Wait() {
	g.entering.Lock()
	g.entering.Unlock() //nolint:staticcheck // whoever has found the host open is counted by now
	g.serving.Wait()
}

// Count returns how many players and connections there are, and how many bytes wait for them.
func (g *Gateway) Count() (players, connections, unsent int) {
	all, players := g.players.all()
	return players, len(all), g.unsent.Total()
}

// SetRoles is host.Host.SetRoles.
func (g *Gateway) SetRoles(player string, roles []string) {
	g.setRoles(player, roles)
	g.cluster.Broadcast(cluster.NewsRoles, player, wire.AppendStrings(nil, roles))
}

func (g *Gateway) setRoles(player string, roles []string) {
	for _, c := range g.players.changing(player) {
		c.setRoles(player, roles)
	}
}

// RemovePlayer is host.Host.RemovePlayer.
func (g *Gateway) RemovePlayer(player, reason string) {
	for _, c := range g.players.changing(player) {
		c.remove(reason)
	}
	g.cluster.Broadcast(cluster.NewsRemoved, player, wire.AppendString(nil, reason))
}

// Remove is RemovePlayer on this host alone, for a caller that is known not to be its authenticator.
func (g *Gateway) Remove(player, reason string) {
	g.group.Dismiss(player)
	for _, c := range g.players.changing(player) {
		c.dismiss(protocol.CloseRemoved, reason, game.LeftRemoved)
	}
}

// HandleNews implements cluster.Players.
func (g *Gateway) HandleNews(kind byte, player string, r *wire.Reader) {
	switch kind {
	case cluster.NewsRoles:
		roles := r.Strings()
		if r.Err() == nil {
			g.setRoles(player, roles)
		}
	case cluster.NewsRemoved:
		reason := r.Text()
		if r.Err() == nil {
			g.Remove(player, reason)
		}
	case cluster.NewsLogin:
		g.handleLogin(player, r)
	}
}

// Reconnect implements cluster.Players.
func (g *Gateway) Reconnect(reason string) {
	all, _ := g.players.all()
	for _, c := range all {
		c.close(websocket.StatusTryAgainLater, reason)
	}
}
