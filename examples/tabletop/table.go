package main

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"io/fs"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/orrery/orrery/examples/tabletop/server"
	"github.com/orrery/orrery/host"
)

// bundle is written by "npm run build -- tabletop" in web/.
//
//go:embed page
var bundle embed.FS

const (
	sector   = "table"
	audience = "tabletop"
	linkLife = 24 * time.Hour
)

// table is a running game with its page. Its state and its secret last as long as the process.
type table struct {
	host    *host.Host
	handler http.Handler
	secret  []byte
}

// openTable starts a game, whose host the caller closes. A seed other than 0 fixes the dice.
func openTable(ctx context.Context, seed uint64) (*table, error) {
	page, err := fs.Sub(bundle, "page")
	if err != nil {
		return nil, err
	}
	g, err := server.Game()
	if err != nil {
		return nil, err
	}
	h, err := host.Start(ctx, host.Config{Game: g, RandomSeed: seed})
	if err != nil {
		return nil, err
	}
	if err := h.Add(ctx, sector, nil); err != nil {
		return nil, errors.Join(err, h.Close(ctx))
	}

	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // it cannot fail
	mux, files := http.NewServeMux(), http.FileServerFS(page)
	mux.Handle("GET /ws", h.Handler(host.HandlerConfig{Authenticate: host.JWT(host.JWTConfig{Key: secret, Audience: audience})}))
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
		files.ServeHTTP(w, r)
	})
	return &table{host: h, handler: mux, secret: secret}, nil
}

// link returns an address that lets its holder in as a player. The token is in the fragment, which
// browsers keep out of requests, and so out of logs.
func (t *table) link(origin, player string, roles ...string) (string, error) {
	claims := jwt.MapClaims{"sub": player, "roles": roles, "aud": audience, "exp": time.Now().Add(linkLife).Unix()}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(t.secret)
	return origin + "/#token=" + token, err
}
