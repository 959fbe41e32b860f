package main

import (
	"context"
	"embed"
	"io/fs"
	"log/slog"
	"net/http"
	"sync"

	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/web"
)

// bundle is written by "npm run build -- arena" in web/.
//
//go:embed page
var bundle embed.FS

// routes serves the page, the players' sockets, and the module with which the page predicts.
func routes(ctx context.Context, g *game.Game, h *host.Host) http.Handler {
	page, _ := fs.Sub(bundle, "page") // it fails only for a malformed path
	files := http.FileServerFS(page)
	mux := http.NewServeMux()
	mux.Handle("GET /ws", h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
	mux.Handle("GET /orrery/", predictor(ctx, g))
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; frame-ancestors 'none'")
		w.Header().Set("Cache-Control", "no-cache")
		files.ServeHTTP(w, r)
	})
	return mux
}

// predictor compiles the shared package to WebAssembly in the background. A request for that waits, and the page plays
// without prediction meanwhile.
func predictor(ctx context.Context, g *game.Game) http.HandlerFunc {
	built := sync.OnceValue(func() http.Handler {
		module, err := web.BuildPredictor(ctx, shared.Plugin)
		if err == nil {
			return web.Handler(g, web.Predictor(module))
		}
		if ctx.Err() == nil {
			slog.Error("pages will play without prediction", "error", err)
		}
		return http.NotFoundHandler()
	})
	go built()
	return func(w http.ResponseWriter, r *http.Request) { built().ServeHTTP(w, r) }
}
