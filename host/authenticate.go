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

	"github.com/golang-jwt/jwt/v5"

	"github.com/orrery/orrery/game"
)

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

	_ [0]func() // no program can compare two, so it may gain a field of any type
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
