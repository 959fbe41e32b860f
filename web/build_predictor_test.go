//go:build !js

package web_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/web"
	"github.com/orrery/orrery/web/internal/rink"
)

// The tests that compile a module are in test/predictor.test.ts.

type factory struct{}

func (factory) Plugin() *game.Plugin { return nil }

func unexported() *game.Plugin { return nil }

func TestBuildPredictorSaysWhatItCannotBuild(t *testing.T) {
	expect := func(shared func() *game.Plugin, want string) {
		t.Helper()
		if _, err := web.BuildPredictor(t.Context(), shared); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	expect(nil, "is nil")
	expect(func() *game.Plugin { return rink.Plugin() }, "is a closure") //nolint:gocritic // the closure is what is tested
	expect(factory{}.Plugin, "a method")
	expect(unexported, "unexported")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := web.BuildPredictor(ctx, rink.Plugin); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled build gives %v", err)
	}
	t.Chdir(t.TempDir())
	expect(rink.Plugin, "must be in the game's Go module")
	t.Setenv("PATH", "")
	expect(rink.Plugin, "install Go, or build the module ahead")
}

func TestThePredictorIsServedCompressedAndFoundByTheInputs(t *testing.T) {
	g, err := game.New(rink.Plugin())
	if err != nil {
		t.Fatal(err)
	}
	module := append([]byte("\x00asm"), make([]byte, 10_000)...)
	h := web.Handler(g, web.Predictor(module))
	get := func(encodings string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/orrery/predictor.wasm", nil)
		r.Header.Set("Accept-Encoding", encodings)
		h.ServeHTTP(w, r)
		if got := fmt.Sprint(w.Header()["Content-Type"], w.Header()["Cache-Control"], w.Header()["Vary"]); got != "[application/wasm] [no-cache] [Accept-Encoding]" {
			t.Errorf("for %q the headers are %s", encodings, got)
		}
		return w
	}
	for _, encodings := range []string{"", "br", "gzip;q=0, br"} {
		if w := get(encodings); !bytes.Equal(w.Body.Bytes(), module) || w.Header().Get("Content-Encoding") != "" {
			t.Errorf("for %q the module is not sent as it is", encodings)
		}
	}
	packed, plainTag := get("br, gzip;q=0.5"), get("").Header().Get("ETag")
	if packed.Header().Get("Content-Encoding") != "gzip" || packed.Body.Len() > 1000 || packed.Header().Get("ETag") == plainTag {
		t.Fatalf("%d bytes are sent with %v", packed.Body.Len(), packed.Header())
	}
	unpacker, err := gzip.NewReader(packed.Body)
	if err != nil {
		t.Fatal(err)
	}
	if unpacked, err := io.ReadAll(unpacker); err != nil || !bytes.Equal(unpacked, module) {
		t.Errorf("the compressed module differs: %v", err)
	}
	if got := ask(h, http.MethodGet, "/predictor.wasm", plainTag).Code; got != http.StatusNotModified {
		t.Errorf("a current copy gives %d", got)
	}

	names := func(h http.Handler) bool {
		return strings.Contains(ask(h, http.MethodGet, "/game.js", "").Body.String(), "predictor.wasm")
	}
	if without := web.Handler(g); !names(h) || names(without) || ask(without, http.MethodGet, "/predictor.wasm", "").Code != http.StatusNotFound {
		t.Error("the module must be named and served only if there is one")
	}
}

func TestAFailedBuildInTheBackgroundIsLoggedAndNotShownToPlayers(t *testing.T) {
	g, err := game.New(rink.Plugin())
	if err != nil {
		t.Fatal(err)
	}
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	w := ask(web.Handler(g, web.PredictorFrom(t.Context(), unexported)), http.MethodGet, "/predictor.wasm", "")
	if w.Code != http.StatusInternalServerError || strings.Contains(w.Body.String(), "unexported") || !strings.Contains(logged.String(), "unexported") {
		t.Errorf("the answer is %d %q, and the log has %q", w.Code, w.Body, &logged)
	}
}

func TestAPredictorMustBeWebAssembly(t *testing.T) {
	defer func() {
		if said := fmt.Sprint(recover()); !strings.Contains(said, "BuildPredictor") {
			t.Errorf("an empty module gives the panic %q", said)
		}
	}()
	web.Predictor(nil)
}
