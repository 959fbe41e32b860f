package web

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"reflect"
	"runtime"
	"strings"

	"github.com/orrery/orrery/web/internal/wasmbuild"
	"github.com/orrery/orrery/web/predictor"
)

// BuildPredictor compiles a game's steps to the WebAssembly module with which a page predicts. Give that to [Predictor],
// or let [PredictorFrom] do both.
//
// shared is the function that returns the shared plugin, plugins or game. It is not called here: the module imports its
// package and calls it by name. So it must be an exported, top-level function, and not in package main. Every player
// can download that package and all that it imports, so keep secrets and the server's own rules out of them.
//
// It runs the go command in the current folder, which must be in the game's Go module, and writes nothing there. That
// takes a second or two, and much longer while Go's build cache is empty. The error has the compiler's messages. For a
// server that runs without Go or its source, build the module ahead with the command
// [github.com/orrery/orrery/web/cmd/buildpredictor], and embed it.
func BuildPredictor[F predictor.Shared](ctx context.Context, shared F) ([]byte, error) {
	pkg, function, err := nameOf(reflect.ValueOf(shared))
	var module []byte
	if err == nil {
		module, err = wasmbuild.Build(ctx, pkg, function)
	}
	if err != nil {
		return nil, fmt.Errorf("web: building the predictor: %w", err)
	}
	return module, nil
}

// PredictorFrom is [Predictor] for a server that runs beside its source, as with "go run". It starts [BuildPredictor] in the
// background, which ends early with ctx, and a request for the module waits for that. If it fails, the cause goes to
// slog's default logger, and pages play without prediction.
func PredictorFrom[F predictor.Shared](ctx context.Context, shared F) Option {
	// served is set before built is closed.
	var served http.Handler
	built := make(chan struct{})
	go func() {
		defer close(built)
		wasm, err := BuildPredictor(ctx, shared)
		if err == nil {
			served = compressedFile(wasmType, wasm)
			return
		}
		if ctx.Err() == nil {
			slog.Error("orrery: pages play without prediction", "error", err)
		}
		served = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "the predictor could not be built; the server's log says why", http.StatusInternalServerError)
		})
	}()
	wait := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-built:
			served.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	return Option{func(m *module) { m.predictor = wait }}
}

// nameOf returns the import path and the name by which another package can call a function.
func nameOf(f reflect.Value) (pkg, function string, err error) {
	if f.IsNil() {
		return "", "", errors.New("the function is nil")
	}
	// The linker escapes the dots in a path's last element, so the first one there ends the path.
	symbol := runtime.FuncForPC(f.Pointer()).Name()
	folder, rest := path.Split(symbol)
	last, function, _ := strings.Cut(rest, ".")
	if !token.IsIdentifier(function) || !token.IsExported(function) {
		return "", "", fmt.Errorf("%s is a closure, a method, generic or unexported; give an exported, top-level function of the shared package", symbol)
	}
	if folder+last == "main" {
		return "", "", wasmbuild.ErrMain
	}
	pkg, err = url.PathUnescape(folder + last)
	return pkg, function, err
}
