package host

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/persist"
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

// Handler returns the WebSocket endpoint for players, which any server can mount at any path. Its
// connections end when the host is closed. It panics if access has no Authenticate.
func (h *Host) Handler(access HandlerConfig) http.Handler {
	return &handler{host: h, access: access.complete()}
}

type handler struct {
	host   *Host
	access HandlerConfig
	open   atomic.Int64
}

func (d *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := d.host
	defer d.open.Add(-1)
	h.mu.RLock()
	refused := d.open.Add(1) > int64(d.access.MaxConnections) || h.closed || h.stranded.Load()
	if !refused {
		h.running.Add(1)
		defer h.running.Done()
	}
	h.mu.RUnlock()
	if refused {
		http.Error(w, "the game is full or closed", http.StatusServiceUnavailable)
		return
	}
	// A browser drops a handshake that agrees on nothing, and would never hear that it must reload.
	versions := []string{protocol.Subprotocol}
	for offered := range strings.SplitSeq(r.Header.Get("Sec-WebSocket-Protocol"), ",") {
		if offered = strings.TrimSpace(offered); strings.HasPrefix(offered, "orrery.") {
			versions = append(versions, offered)
		}
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: versions, OriginPatterns: d.access.Origins})
	if err != nil {
		return // Accept has answered
	}
	socket.SetReadLimit(-1) // read has its own, to say why it closes
	c := newConnection(h, &d.access)
	c.socket = socket
	c.serve(func(ctx context.Context) {
		if socket.Subprotocol() != protocol.Subprotocol {
			c.close(protocol.CloseVersion, "this server speaks "+protocol.Subprotocol+"; reload")
		} else if player, ok := d.greet(ctx, c, r); ok {
			defer h.players.remove(player, c)
			c.listen(ctx)
		}
	})
}

// greet reads the hello, and lets the player in or closes the connection.
func (d *handler) greet(ctx context.Context, c *connection, r *http.Request) (id string, ok bool) {
	h := d.host
	ctx, cancel := context.WithTimeout(ctx, d.access.Idle)
	defer cancel()
	hello, ok := c.read(ctx)
	if ok && hello.Kind != protocol.Hello {
		c.close(protocol.CloseMalformed, "the first message must be a hello")
		return "", false
	} else if !ok {
		return "", false
	}
	defer h.players.expect(c)()
	var player game.Player
	err := persist.Protect(func() (err error) { player, err = d.access.Authenticate(r, hello.Token); return err })
	if err == nil {
		err = checkName("a player's id", player.ID)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		h.config.Logger.Info("orrery: a player is not authenticated", "address", r.RemoteAddr, "error", err)
		c.close(protocol.CloseUnauthorized, "not authenticated")
		return "", false
	}
	c.player.Store(&player)
	greeting := protocol.Greeting{Player: player.ID, Roles: player.Roles, Interval: h.config.Interval, Manifest: h.game.Manifest}
	greeting.Clock, greeting.Sectors = uint64(time.Now().UnixMicro()), h.names()
	for _, s := range h.game.Surfaces {
		greeting.Surfaces = append(greeting.Surfaces, protocol.Surface(s))
	}
	// The welcome must be the first message, and is sent only if the player gets in.
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := h.players.add(player.ID, c, d.access.MaxPerPlayer); err != nil {
		c.closeLocked(websocket.StatusTryAgainLater, err.Error())
		return "", false
	}
	c.sendLocked(greeting.Append(nil), nil)
	return player.ID, true
}
