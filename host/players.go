package host

import (
	"errors"
	"slices"
	"sync"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/protocol"
	"github.com/orrery/orrery/internal/wire"
)

// players is the connections of a host, by player.
type players struct {
	mu   sync.Mutex
	byID map[string][]*connection
	// arriving has the connections that are being authenticated, with the players changed meanwhile.
	arriving map[*connection][]string
	// noLocators logs that players name keys in a game that lets them locate none.
	noLocators sync.Once
}

// expect notes a connection that is about to be authenticated, until the result is called.
func (p *players) expect(c *connection) (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byID == nil {
		p.byID, p.arriving = map[string][]*connection{}, map[*connection][]string{}
	}
	p.arriving[c] = nil
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.arriving, c)
	}
}

// add takes an expected connection, or says why it must try again.
func (p *players) add(id string, c *connection, limit int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case slices.Contains(p.arriving[c], id):
		return errors.New("the player's permissions have just changed")
	case len(p.byID[id]) >= limit:
		return errors.New("too many connections of this player")
	}
	p.byID[id] = append(p.byID[id], c)
	return nil
}

func (p *players) remove(id string, c *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byID[id] = slices.DeleteFunc(p.byID[id], func(other *connection) bool { return other == c }); len(p.byID[id]) == 0 {
		delete(p.byID, id)
	}
}

// changing returns the connections of a player whose permissions are about to change.
func (p *players) changing(id string) []*connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	for c, changed := range p.arriving {
		p.arriving[c] = append(changed, id)
	}
	return slices.Clone(p.byID[id])
}

func (p *players) all() (connections []*connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, open := range p.byID {
		connections = append(connections, open...)
	}
	return connections
}

func (p *players) count() (players, connections int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, open := range p.byID {
		connections += len(open)
	}
	return len(p.byID), connections
}

// SetRoles changes the roles of a player's open connections. Commands that have yet to run, and the next
// frames, go by the new ones. A later connection gets what the authenticator says.
func (h *Host) SetRoles(player string, roles ...string) {
	h.setRoles(player, roles)
	h.tellOfPlayer(protocol.AppendStrings(about(newsRoles, player), roles))
}

func (h *Host) setRoles(player string, roles []string) {
	for _, c := range h.players.changing(player) {
		c.player.Store(&game.Player{ID: player, Roles: slices.Clone(roles)})
		c.send(protocol.AppendStrings([]byte{protocol.Roles}, roles), nil)
		c.relayPlayer()
		c.nudge()
	}
}

// RemovePlayer closes a player's connections, with a reason, and tells the clients not to come back.
func (h *Host) RemovePlayer(player, reason string) {
	h.removePlayer(player, reason)
	h.tellOfPlayer(wire.AppendString(about(newsRemoved, player), reason))
}

func (h *Host) removePlayer(player, reason string) {
	for _, c := range h.players.changing(player) {
		c.close(protocol.CloseRemoved, reason)
	}
}
