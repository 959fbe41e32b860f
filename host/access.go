package host

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/orrery/orrery/game"
)

// HandlerConfig says who may connect to a [Host.Handler], and how much they may do. Only Authenticate must
// be set.
type HandlerConfig struct {
	Authenticate Authenticator
	// Origins lists the hosts, besides the request's own, whose pages may connect. Each is a pattern
	// for path.Match, such as "*.example.com".
	Origins []string

	// MaxConnections is for the handler, past which it answers 503. Zero means 10,000.
	MaxConnections int
	// MaxPerPlayer is how many connections one player may have. Zero means 16.
	MaxPerPlayer int
	// MaxWatches is how many sectors one connection may watch. Zero means 64.
	MaxWatches int
	// MaxMessage is the most bytes in a player's message. Zero means 128 KiB.
	MaxMessage int
	// Rate is how many messages a second a connection may send, with bursts of as many. Faster ones
	// wait their turn. Zero means 200.
	Rate float64
	// Backlog is how many bytes may wait for a slow player before frames are merged. Once as many bytes
	// of events wait too, they are dropped, and the player is sent a snapshot. Zero means 1 MiB.
	Backlog int
	// Idle is how long a player may take to say hello, answer a ping or take a message. Zero means 30s.
	Idle time.Duration
}

func (a HandlerConfig) complete() HandlerConfig {
	if a.Authenticate == nil {
		panic("host: HandlerConfig has no Authenticate; give it host.JWT or, to let anyone in, host.Guests")
	}
	if min(a.MaxConnections, a.MaxPerPlayer, a.MaxWatches, a.MaxMessage, a.Backlog) < 0 || a.Rate < 0 || a.Idle < 0 {
		panic("host: a limit in HandlerConfig is negative; leave it zero for the default")
	}
	a.MaxConnections, a.MaxPerPlayer, a.MaxWatches = cmp.Or(a.MaxConnections, 10_000), cmp.Or(a.MaxPerPlayer, 16), cmp.Or(a.MaxWatches, 64)
	a.MaxMessage, a.Rate = cmp.Or(a.MaxMessage, 128<<10), cmp.Or(a.Rate, 200)
	a.Backlog, a.Idle = cmp.Or(a.Backlog, 1<<20), cmp.Or(a.Idle, 30*time.Second)
	return a
}

// Authenticator says who is connecting, from the request and the token that the client has sent. It is
// asked once for each connection, on any goroutine. Its error is logged, and not shown to the player.
type Authenticator func(r *http.Request, token string) (game.Player, error)

// Guests lets anyone in, with no roles. The token is a secret of the guest's own choosing: the same one
// gives the same player, and none gives a new player each time.
func Guests() Authenticator {
	return func(_ *http.Request, token string) (game.Player, error) {
		hash := sha256.Sum256([]byte(cmp.Or(token, rand.Text())))
		return game.Player{ID: fmt.Sprintf("guest-%x", hash[:12])}, nil
	}
}

// JWTConfig says which tokens [JWT] accepts. Only Key must be set.
type JWTConfig struct {
	// Key is a []byte of at least 32 bytes for HMAC, or an RSA, ECDSA or Ed25519 public key. It decides
	// which algorithms count.
	Key any
	// Audience, unless it is empty, must be in the token's "aud".
	Audience string
}

// JWT accepts a JSON Web Token that the key has signed and that has not expired. Its "sub" is the player's
// id, its "roles" a list of roles, and it must have an "exp". JWT panics if the key is of no use.
func JWT(config JWTConfig) Authenticator {
	key, audience := config.Key, config.Audience
	options := []jwt.ParserOption{jwt.WithExpirationRequired(), jwt.WithValidMethods(algorithmsOf(key))}
	if audience != "" {
		options = append(options, jwt.WithAudience(audience))
	}
	parser := jwt.NewParser(options...)
	return func(_ *http.Request, token string) (game.Player, error) {
		var claims struct {
			jwt.RegisteredClaims
			Roles []string `json:"roles"`
		}
		if _, err := parser.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return key, nil }); err != nil {
			return game.Player{}, err
		}
		return game.Player{ID: claims.Subject, Roles: claims.Roles}, nil
	}
}

func algorithmsOf(key any) []string {
	switch key := key.(type) {
	case []byte:
		if len(key) >= 32 {
			return []string{"HS256", "HS384", "HS512"}
		}
	case *rsa.PublicKey:
		return []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"}
	case *ecdsa.PublicKey:
		return []string{"ES256", "ES384", "ES512"}
	case ed25519.PublicKey:
		return []string{"EdDSA"}
	}
	panic(fmt.Sprintf("host: JWT cannot use that %T; give a secret of at least 32 bytes, or an RSA, ECDSA or Ed25519 public key", key))
}
