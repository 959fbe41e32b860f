package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/web"
	"github.com/orrery/orrery/web/internal/testgame"
)

func ask(h http.Handler, method, path, cachedTag string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, nil)
	r.Header.Set("If-None-Match", cachedTag)
	h.ServeHTTP(w, r)
	return w
}

func TestABrowserKeepsAScriptOnlyWhileItIsCurrent(t *testing.T) {
	g, err := testgame.New()
	other, otherErr := game.New(game.NewPlugin("other", "1.0.0"))
	if err != nil || otherErr != nil {
		t.Fatal(err, otherErr)
	}
	for path, withOtherGame := range map[string]int{"/client.js": http.StatusNotModified, "/any/prefix/game.js": http.StatusOK} {
		first := ask(web.Handler(g), http.MethodGet, path, "")
		if h := first.Header(); first.Code != http.StatusOK || h.Get("Cache-Control") != "no-cache" || !strings.HasPrefix(h.Get("Content-Type"), "text/javascript") {
			t.Errorf("%s gives %d with %v", path, first.Code, h)
		}
		tag := first.Header().Get("ETag")
		if got := ask(web.Handler(g), http.MethodGet, path, tag).Code; got != http.StatusNotModified {
			t.Errorf("%s gives %d after a restart", path, got)
		}
		if got := ask(web.Handler(other), http.MethodGet, path, tag).Code; got != withOtherGame {
			t.Errorf("%s gives %d once the game has changed", path, got)
		}
	}
	if got := ask(web.Handler(g, web.Option{}, web.ImportFrom("/lib.js")), http.MethodGet, "/game.js", "").Body.String(); !strings.Contains(got, `from "/lib.js"`) {
		t.Errorf("with ImportFrom, game.js begins %.200q", got)
	}
	if got := ask(web.Handler(g), http.MethodGet, "/other.js", "").Code; got != http.StatusNotFound {
		t.Errorf("another name gives %d", got)
	}
	if got := ask(web.Handler(g), http.MethodPost, "/game.js", "").Code; got != http.StatusMethodNotAllowed {
		t.Errorf("a POST gives %d", got)
	}
}

func TestTheServedDescriptorsAreTheTypedOnesWithoutTypes(t *testing.T) {
	g, err := testgame.New()
	want := regexp.MustCompile(`(?m)\nexport type .*\n|\nexport interface .*\n(  .*\n)*}\n|<[\w, ]+>|: readonly orrery.Descriptor\[]`).
		ReplaceAllString(generate(t, g, err), "")
	want = strings.Replace(want, "@orrery/client", "./client.js", 1)
	if diff := cmp.Diff(want, ask(web.Handler(g), http.MethodGet, "/game.js", "").Body.String()); diff != "" {
		t.Error(diff)
	}
}

func TestAHandlerNeedsAGame(t *testing.T) {
	defer func() {
		if said := fmt.Sprint(recover()); !strings.Contains(said, "Handler needs a game") {
			t.Errorf("no game gives the panic %q", said)
		}
	}()
	web.Handler(nil)
}
