package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/orrery/orrery/game"
)

// JWTConfig is host.JWTConfig, which documents it.
type JWTConfig struct {
	Key                    any
	JWKS, Issuer, Audience string
	RolesClaim             []string
	Leeway                 time.Duration
}

// Verifier checks the tokens of one [JWTConfig].
type Verifier struct {
	config JWTConfig
	parser *jwt.Parser
	keyFor func(context.Context, *jwt.Token) (any, error)
}

// NewVerifier fails if config is unsafe or of no use.
func NewVerifier(config JWTConfig) (*Verifier, error) {
	config.RolesClaim = slices.Clone(config.RolesClaim)
	if len(config.RolesClaim) == 0 {
		config.RolesClaim = []string{"roles"}
	}
	switch {
	case (config.Key == nil) == (config.JWKS == ""):
		return nil, errors.New("give either a Key or a JWKS")
	case config.JWKS != "" && (config.Issuer == "" || config.Audience == ""):
		return nil, errors.New("a JWKS needs an Issuer and an Audience, as a provider signs other applications' tokens with the same keys")
	case config.RolesClaim[0] == "user_metadata":
		return nil, errors.New("users can edit their own user_metadata; keep roles in app_metadata")
	case config.Leeway < 0:
		return nil, errors.New("the Leeway is negative")
	}
	v := &Verifier{config: config}
	algorithms, err := v.findKeys()
	if err != nil {
		return nil, err
	}
	v.parser = jwt.NewParser(
		jwt.WithValidMethods(algorithms),
		jwt.WithExpirationRequired(),
		jwt.WithIssuer(config.Issuer),
		jwt.WithLeeway(cmp.Or(config.Leeway, time.Minute)),
	)
	return v, nil
}

// findKeys sets keyFor, and returns the algorithms that the keys may be used with.
func (v *Verifier) findKeys() (algorithms []string, err error) {
	if v.config.JWKS != "" {
		set, err := newKeySet(v.config.JWKS)
		if err != nil {
			return nil, err
		}
		v.keyFor = set.keyFor
		return publicKeyAlgorithms, nil
	}
	key := v.config.Key
	if data, ok := key.([]byte); ok {
		key, err = readKey(data)
		if err != nil {
			return nil, err
		}
	}
	v.keyFor = func(context.Context, *jwt.Token) (any, error) { return key, nil }
	return algorithmsOf(key)
}

// Authenticate is an [Authenticator].
func (v *Verifier) Authenticate(r *http.Request, text string) (game.Player, error) {
	ctx := context.Background()
	if r != nil {
		ctx = r.Context()
	}
	claims := jwt.MapClaims{}
	_, err := v.parser.ParseWithClaims(text, claims, func(token *jwt.Token) (any, error) {
		if err := checkHeader(token.Header); err != nil {
			return nil, err
		}
		return v.keyFor(ctx, token)
	})
	if err != nil {
		return game.Player{}, err
	}
	exp, _ := claims.GetExpirationTime() // the parser has required it
	expires := exp.Add(v.config.Leeway)
	if !time.Now().Before(expires) {
		return game.Player{}, jwt.ErrTokenExpired
	}
	if err := checkAudience(claims, v.config.Audience); err != nil {
		return game.Player{}, err
	}
	id, _ := claims["sub"].(string)
	if id == "" {
		return game.Player{}, fmt.Errorf("%w: sub", jwt.ErrTokenRequiredClaimMissing)
	}
	roles, err := rolesAt(claims, v.config.RolesClaim)
	if err != nil {
		return game.Player{}, err
	}
	ExpireLogin(r, expires)
	return game.Player{ID: id, Roles: roles}, nil
}

// checkHeader refuses a token that needs an extension (RFC 7515, 4.1.11), or that says it is for something
// other than logging in, as a logout token does (RFC 8725, 3.11).
func checkHeader(header map[string]any) error {
	if _, critical := header["crit"]; critical {
		return errors.New(`its header has "crit", and no extension is known here`)
	}
	kind, _ := header["typ"].(string)
	kind = strings.TrimPrefix(strings.ToLower(kind), "application/")
	if strings.HasSuffix(kind, "+jwt") && kind != "at+jwt" {
		return fmt.Errorf("a token of type %.40q is no login", kind)
	}
	return nil
}

func checkAudience(claims jwt.MapClaims, want string) error {
	if claims["aud"] == nil {
		isCognitos := claims["token_use"] == "access" && claims["client_id"] == want
		if want == "" || isCognitos {
			return nil
		}
	}
	audiences, err := claims.GetAudience()
	if err != nil {
		return err
	}
	if want == "" || !slices.Contains(audiences, want) {
		return fmt.Errorf("%w: it is for %q, and JWTConfig.Audience is %q", jwt.ErrTokenInvalidAudience, []string(audiences), want)
	}
	return nil
}

// rolesAt returns the roles in the claim at a path, or none if the token lacks that claim.
func rolesAt(claims map[string]any, path []string) (roles []string, err error) {
	var claim any = claims
	for _, name := range path {
		object, ok := claim.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("%w: the path %q leads through what is no object", jwt.ErrTokenInvalidClaims, path)
		}
		claim = object[name]
		if claim == nil {
			return nil, nil
		}
	}
	list, ok := claim.([]any)
	if !ok {
		list = []any{claim}
	}
	for _, item := range list {
		role, ok := item.(string)
		if !ok {
			return nil, fmt.Errorf("%w: the roles at %q are no string or list of strings", jwt.ErrTokenInvalidClaims, path)
		}
		roles = append(roles, role)
	}
	return roles, nil
}
