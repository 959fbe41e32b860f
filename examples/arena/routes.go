package main

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/web"
)

// bundle is written by "npm run build -- arena" in web/.
//
//go:embed page
var bundle embed.FS

// routes serves the page, the players' sockets, and the client library with its options.
func routes(g *game.Game, h *host.Host, options ...web.Option) http.Handler {
	page, _ := fs.Sub(bundle, "page") // it fails only for a malformed path
	files := http.FileServerFS(page)
	mux := http.NewServeMux()
	mux.Handle("GET /ws", h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
	mux.Handle("GET /orrery/", web.Handler(g, options...))
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; frame-ancestors 'none'")
		w.Header().Set("Cache-Control", "no-cache")
		files.ServeHTTP(w, r)
	})
	return mux
}
