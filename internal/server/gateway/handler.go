package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/server/identity"
	"github.com/orrery/orrery/internal/server/limit"
	"github.com/orrery/orrery/internal/value/wire"
)

// Config is host.HandlerConfig, which documents it, with its defaults filled in.
type Config struct {
	Authenticate  identity.Authenticator
	Origins       []string
	AddressHeader string
	ReplaceLogins bool

	MaxConnections, MaxPerPlayer, MaxWatches, MaxMessage, Backlog int
	Rate, ByteRate                                                float64
	Idle                                                          time.Duration
}

// Handler returns a WebSocket endpoint for players.
func (g *Gateway) Handler(config Config) http.Handler {
	messages := limit.Rate{PerSecond: config.Rate, Burst: config.Rate}
	// A client sends a message of inputs each tick, and for a moment more: as it catches up, or as two tabs take turns.
	inputRate := max(config.Rate, 4/g.group.Interval.Seconds())
	inputs := limit.Rate{PerSecond: inputRate, Burst: inputRate}
	bytes := limit.Rate{PerSecond: config.ByteRate, Burst: max(16*config.ByteRate, readChunk)}
	logins := limit.Rate{PerSecond: max(5, config.Rate/40), Burst: 2 * float64(config.MaxPerPlayer)}
	allowances := limit.NewAllowances(messages, inputs, bytes, logins)
	return &handler{gateway: g, config: config, admission: limit.NewAdmission(config.MaxConnections), allowances: allowances}
}

type handler struct {
	gateway    *Gateway
	config     Config
	admission  *limit.Admission
	allowances *limit.Allowances
}

const fullOrClosed = "the game is full or closed"

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if hasLargeHeader(r) {
		http.Error(w, "the request's header is too large", http.StatusRequestHeaderFieldsTooLarge)
		return
	}
	g := h.gateway
	if !g.enter() {
		http.Error(w, fullOrClosed, http.StatusServiceUnavailable)
		return
	}
	defer g.serving.Done()
	c := newConnection(g, &h.config)
	c.slot = h.admission.Admit(limit.Address(r, h.config.AddressHeader), func() { go c.drop(websocket.StatusTryAgainLater, fullOrClosed) })
	if c.slot == nil {
		http.Error(w, fullOrClosed, http.StatusServiceUnavailable)
		return
	}
	defer c.slot.Release()
	if h.accept(c, w, r) {
		c.serve(func(ctx context.Context, welcomed func()) { h.session(ctx, c, r, welcomed) })
	}
}

// A request lives as long as its socket, so its address and header may have only so many bytes and lines.
const maxHeaderBytes, maxHeaderLines = 32 << 10, 200

func hasLargeHeader(r *http.Request) bool {
	size, lines := len(r.RequestURI)+len(r.Host), 0
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(value)
			lines++
		}
	}
	return size > maxHeaderBytes || lines > maxHeaderLines
}

// accept gives a connection its socket, or else answers the request.
func (h *handler) accept(c *connection, w http.ResponseWriter, r *http.Request) (accepted bool) {
	// A browser drops a handshake that agrees on nothing, and would never hear that it must reload.
	versions := []string{protocol.Subprotocol}
	for offered := range strings.SplitSeq(r.Header.Get("Sec-WebSocket-Protocol"), ",") {
		offered = strings.TrimSpace(offered)
		if strings.HasPrefix(offered, "orrery.") {
			versions = append(versions, offered)
		}
	}
	c.raw = &rawSocket{connection: c, readTimeout: min(pingEvery, h.config.Idle) + h.config.Idle}
	response := &hijacker{ResponseWriter: w, raw: c.raw}
	options := &websocket.AcceptOptions{Subprotocols: versions, OriginPatterns: h.config.Origins}
	c.countControlFrames(options)
	socket, err := websocket.Accept(response, r, options)
	if response.status == http.StatusForbidden {
		// A browser hides the status from the page, so only the host can tell.
		h.gateway.group.LogRateLimited(slog.LevelWarn,
			"orrery: a page's origin is refused; if it is yours, add its host and port to HandlerConfig.Origins",
			"origin", fmt.Sprintf("%.200s", r.Header.Get("Origin")), "host", fmt.Sprintf("%.200s", r.Host))
	}
	if err != nil {
		return false
	}
	socket.SetReadLimit(-1) // read has its own, to say why it closes
	c.socket = socket
	return true
}

// session lets a player in, and serves their messages.
func (h *handler) session(ctx context.Context, c *connection, r *http.Request, welcomed func()) {
	if c.socket.Subprotocol() != protocol.Subprotocol {
		c.close(protocol.CloseVersion, "this server speaks "+protocol.Subprotocol+"; reload")
		return
	}
	player, ok := h.greet(ctx, c, r)
	if allowance := c.allowance.Load(); allowance != nil {
		defer h.allowances.Close(allowance)
	}
	if !ok {
		c.slot.SetGreeted(false)
		return
	}
	defer h.gateway.players.remove(player, c)
	welcomed()
	c.listen()
}

// longestLogin is the longest that a login waits for its player's allowance.
const longestLogin = time.Second

// greet reads the hello, and lets the player in or closes the connection.
func (h *handler) greet(ctx context.Context, c *connection, r *http.Request) (id string, ok bool) {
	g := h.gateway
	ctx, cancel := context.WithTimeout(ctx, h.config.Idle)
	defer cancel()
	hello, ok := c.read(ctx)
	if !ok {
		return "", false
	}
	if hello.Kind != protocol.Hello {
		c.close(protocol.CloseMalformed, "the first message must be a hello")
		return "", false
	}
	c.login.request, c.login.client = r, hello.Client
	defer g.players.expect(c)()
	granted, excused, err := c.authenticateArrival(ctx, hello.Token)
	if err != nil {
		c.logNotAuthenticated(err)
		if identity.IsRefusal(err) {
			c.close(protocol.CloseUnauthorized, "not authenticated")
		} else {
			c.close(websocket.StatusTryAgainLater, "the token cannot be checked at the moment")
		}
		return "", false
	}
	allowance := h.allowances.Open(granted.Player.ID)
	c.allowance.Store(allowance)
	if wait := allowance.Login(c.raw.unmetered); wait > longestLogin || !c.pause(wait) {
		c.close(websocket.StatusTryAgainLater, "this player has connected too often, or sent too much")
		return "", false
	}
	if !c.slot.Activate() {
		c.close(websocket.StatusTryAgainLater, fullOrClosed)
		return "", false
	}
	c.login.order = g.players.nextLogin(hello.Since)
	if !c.welcome(granted, excused) {
		return "", false
	}
	if h.config.ReplaceLogins {
		g.announceLogin(granted.Player.ID, c.login.order)
	}
	return granted.Player.ID, true
}

// authenticateArrival authenticates a connection that the host expects.
//
// If the player is removed or given roles meanwhile, the answer may be from before a ban, so it asks again. An
// authenticator may make such changes itself, and will then make them again: excused is how many it may have made.
func (c *connection) authenticateArrival(ctx context.Context, token string) (granted identity.Grant, excused int, err error) {
	first, err := c.authenticate(ctx, token)
	if err != nil {
		return identity.Grant{}, 0, err
	}
	excused = c.gateway.players.takeChanges(c, first.Player.ID)
	if excused == 0 {
		return first, 0, nil
	}
	granted, err = c.authenticate(ctx, token)
	if err != nil {
		// The token may be good for one use only. If the player is banned, the next attempt is refused.
		return identity.Grant{}, 0, fmt.Errorf("%w a second time, after a change to the player: %w", identity.ErrUndecided, err)
	}
	return granted, excused, nil
}

// welcome adds the connection to the host's players and sends its first messages, or closes it.
func (c *connection) welcome(granted identity.Grant, excused int) bool {
	g, player := c.gateway, granted.Player
	greeting := protocol.WelcomeMessage{Player: player.ID, Roles: player.Roles, Interval: g.group.Interval, Manifest: g.group.Game.Manifest}
	greeting.Clock, greeting.Sectors = uint64(time.Now().UnixMicro()), g.cluster.Listed()
	greeting.Surfaces = g.group.Game.Surfaces
	// The welcome must be the first message, and is sent only if the player gets in.
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.config.ReplaceLogins && g.players.newestLogin(player.ID).after(c.login.order) {
		c.closeLocked(protocol.CloseRemoved, replacedReason)
		return false
	}
	if err := g.players.add(&player, c, excused); err != nil {
		c.closeLocked(websocket.StatusTryAgainLater, err.Error())
		return false
	}
	c.sendLocked(greeting.Append(nil), nil)
	if c.login.client != "" {
		c.sendLocked(wire.AppendUvarint([]byte{protocol.Login}, c.login.order.since), nil)
	}
	c.login.granted = granted
	c.setAlarmLocked()
	return true
}

// logNotAuthenticated logs at a bounded rate, since anyone can send a bad token.
func (c *connection) logNotAuthenticated(err error) {
	level, message := slog.LevelWarn, "orrery: a player's token cannot be checked"
	if identity.IsRefusal(err) {
		level, message = slog.LevelInfo, "orrery: a player is not authenticated"
	}
	c.gateway.group.LogRateLimited(level, message, "address", c.login.request.RemoteAddr, "error", fmt.Sprintf("%.1000s", err))
}
