package host

import (
	"cmp"
	"net/http"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/server/gateway"
	"github.com/orrery/orrery/internal/server/identity"
)

// HandlerConfig says who may connect to a [Host.Handler], and how much they may do. Only Authenticate must
// be set.
type HandlerConfig struct {
	Authenticate Authenticator
	// Origins lists the hosts, besides the request's own, whose pages may connect. Each is a pattern
	// for path.Match, such as "*.example.com".
	Origins []string
	// AddressHeader names the header, such as "X-Forwarded-For", whose last entry a proxy sets to the player's
	// address. If it is empty, the address is the socket's. It decides only who gives way when places run out.
	AddressHeader string
	// ReplaceLogins has a player's newest login close the older ones, on every host of a cluster. Their clients
	// stop as removed. A client that reconnects is as old as its first connection.
	ReplaceLogins bool

	// MaxConnections is how many authenticated connections the handler may have. Zero means 10,000.
	MaxConnections int
	// MaxPerPlayer is how many connections one player may have. Zero means 16.
	MaxPerPlayer int
	// MaxWatches is how many sectors one connection may watch. Zero means 64.
	MaxWatches int
	// MaxMessage is the most bytes in a player's message. Zero means 128 KiB.
	MaxMessage int
	// Rate is how many messages a second a player may send over all their connections, with bursts of as
	// many. Faster ones wait their turn. Zero means 200. Inputs are counted apart, and may come at this rate or
	// four times a tick, whichever is more.
	Rate float64
	// ByteRate is the same for bytes, with bursts of 16 seconds' worth. Zero means 64 KiB, or 256 bytes for
	// each message of Rate if that is more, and in a game with inputs 320 bytes for each tick besides.
	ByteRate float64
	// Backlog is how many bytes may wait for a slow player before frames are merged. Once as many bytes
	// of events wait too, they are dropped, and the player is sent a snapshot. Zero means 1 MiB.
	Backlog int
	// Idle is how long a player may take to answer a ping, to finish a message or to take one. Zero means 30s.
	Idle time.Duration
}

func (c HandlerConfig) complete() HandlerConfig {
	if c.Authenticate == nil {
		panic("host: HandlerConfig has no Authenticate; give it host.JWT or, to let anyone in, host.Guests")
	}
	if min(c.MaxConnections, c.MaxPerPlayer, c.MaxWatches, c.MaxMessage, c.Backlog) < 0 || min(c.Rate, c.ByteRate) < 0 || c.Idle < 0 {
		panic("host: a limit in HandlerConfig is negative; leave it zero for the default")
	}
	c.MaxConnections, c.MaxPerPlayer, c.MaxWatches = cmp.Or(c.MaxConnections, 10_000), cmp.Or(c.MaxPerPlayer, 16), cmp.Or(c.MaxWatches, 64)
	c.MaxMessage, c.Rate = cmp.Or(c.MaxMessage, 128<<10), cmp.Or(c.Rate, 200)
	c.ByteRate = cmp.Or(c.ByteRate, max(64<<10, 256*c.Rate))
	c.Backlog, c.Idle = cmp.Or(c.Backlog, 1<<20), cmp.Or(c.Idle, 30*time.Second)
	return c
}

// Handler returns the WebSocket endpoint for players, which any server can mount at any path. Its
// connections end when the host is closed. It panics if config has no Authenticate.
func (h *Host) Handler(config HandlerConfig) http.Handler {
	c := config.complete()
	if config.ByteRate == 0 && h.game.HasInputs() {
		c.ByteRate += (protocol.MaxInputSize + 64) / h.group.Interval.Seconds()
	}
	return h.gateway.Handler(gateway.Config{
		Authenticate: identity.Authenticator(c.Authenticate), Origins: c.Origins, AddressHeader: c.AddressHeader, ReplaceLogins: c.ReplaceLogins,
		MaxConnections: c.MaxConnections, MaxPerPlayer: c.MaxPerPlayer, MaxWatches: c.MaxWatches, MaxMessage: c.MaxMessage,
		Rate: c.Rate, ByteRate: c.ByteRate, Backlog: c.Backlog, Idle: c.Idle,
	})
}

// SetRoles changes the roles of a player's open connections. Commands that have yet to run, and the next
// frames, go by the new ones. A later connection gets what the authenticator says, as does a
// renewed token whose roles differ from the last one's.
func (h *Host) SetRoles(player string, roles ...string) { h.gateway.SetRoles(player, roles) }

// RemovePlayer closes a player's connections, with a reason, and tells the clients not to come back. They
// are first sent what is queued for them. Called in an authenticator, it spares the connection that is being authenticated.
func (h *Host) RemovePlayer(player, reason string) { h.gateway.RemovePlayer(player, reason) }
