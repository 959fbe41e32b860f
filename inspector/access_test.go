package inspector_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/inspector"
	"github.com/orrery/orrery/store"
)

var paths = []string{"", "index.html", "inspector.js", "inspector.css", "icon.svg", "sectors.json", "sector.json", "entities.json", "entity.json", "log.json"}

func TestEveryPathIsForAdminsAndForReading(t *testing.T) {
	r := start(t, host.Config{Manual: true}, fleet(1))
	handler := inspector.Handler(r.Host, inspector.Config{Admin: func(r *http.Request) bool { return r.Header.Get("Role") == "admin" }})
	serve := func(method, path, role string, want int) {
		t.Helper()
		w, request := httptest.NewRecorder(), httptest.NewRequest(method, "/"+path+"?sector=alpha&id="+r.id("Belt"), nil)
		request.Header.Set("Role", role)
		handler.ServeHTTP(w, request)
		policy := w.Header().Get("Content-Security-Policy")
		if w.Code != want || !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s /%s as %s: status %d, want %d; policy %q", method, path, role, w.Code, want, policy)
		}
		if role != "admin" && w.Body.String() != "the inspector is for admins only\n" {
			t.Errorf("/%s tells a stranger %.100q", path, w.Body)
		}
	}
	for _, path := range paths {
		serve("GET", path, "admin", http.StatusOK)
		serve("GET", path, "player", http.StatusForbidden)
		serve("POST", path, "player", http.StatusForbidden)
		serve("POST", path, "admin", http.StatusMethodNotAllowed)
	}
	for _, path := range []string{"nothing", "..", "../handler.go"} {
		serve("GET", path, "admin", http.StatusNotFound)
		serve("GET", path, "player", http.StatusForbidden)
	}

	defer func() {
		if text, _ := recover().(string); !strings.Contains(text, "admin check") {
			t.Errorf("with no check: %q", text)
		}
	}()
	inspector.Handler(r.Host, inspector.Config{})
}

func TestMountsUnderAnyPrefix(t *testing.T) {
	r := start(t, host.Config{Manual: true}, nil)
	mux := http.NewServeMux()
	mux.Handle("/plain/deep/", r.handler)
	mux.Handle("/slash/", http.StripPrefix("/slash/", r.handler))
	mux.Handle("/bare/", http.StripPrefix("/bare", r.handler))
	mux.Handle("/bare", http.StripPrefix("/bare", r.handler))
	server := httptest.NewServer(mux)
	defer server.Close()
	for _, prefix := range []string{"/plain/deep", "/slash", "/bare"} {
		for path, want := range map[string]string{"": "<title>", "/": "<title>", "/sectors.json": `[{"name":"alpha","state":"running"}]`} {
			response, err := http.Get(server.URL + prefix + path)
			must(t, err)
			body, err := io.ReadAll(response.Body)
			must(t, err, response.Body.Close())
			if at := response.Request.URL.Path; !strings.Contains(string(body), want) || !strings.HasPrefix(at, prefix+"/") {
				t.Errorf("%s%s ends at %s with %.100q", prefix, path, at, body)
			}
		}
	}
}

func TestLookingLeavesNoTrace(t *testing.T) {
	g, err := game.New(game.NewPlugin("bare", "1.0.0"))
	must(t, err)
	data := store.NewMemory()
	var e ecs.Entity
	r := start(t, host.Config{Game: g, Store: data, Manual: true}, func(w *ecs.World) error { e = w.Spawn(); return nil })
	// Unloading commits and checkpoints whatever is waiting, so it shows all that a load has caused.
	recordsOfOneLoad := func(look func()) uint64 {
		must(t, r.Unload(t.Context(), "alpha"))
		_, before, err := data.Bounds(t.Context(), "alpha")
		must(t, err, r.DropCursor(t.Context(), "alpha", "none")) // which loads it
		look()
		must(t, r.Unload(t.Context(), "alpha"))
		_, after, err := data.Bounds(t.Context(), "alpha")
		must(t, err)
		return after - before
	}
	alone, watched := recordsOfOneLoad(func() {}), recordsOfOneLoad(func() {
		names := r.get("sector").Names
		r.get("entities")
		r.get("entities", "search", "x", "query", "ChildOf")
		r.ask(http.StatusBadRequest, "entities", "query", "Unknown")
		r.get("entity", "id", e.String())
		r.get("log")
		if after := r.get("sector").Names; !slices.Equal(after, names) || slices.Contains(after, "hierarchy.Name") {
			t.Errorf("the world had %q, and has %q", names, after)
		}
	})
	if alone != watched {
		t.Errorf("a load makes %d records alone, and %d when it is watched", alone, watched)
	}

	_, before, err := data.Bounds(t.Context(), "alpha")
	must(t, err)
	for _, what := range []string{"sector", "entities", "entity"} {
		r.ask(http.StatusConflict, what, "id", e.String())
	}
	r.get("log")
	_, after, err := data.Bounds(t.Context(), "alpha")
	if state := r.Sectors()[0].State; err != nil || after != before || state != host.Unloaded {
		t.Errorf("the unloaded sector is %s, and went from record %d to %d (%v)", state, before, after, err)
	}
}

func TestPeekOutlivesAPanicAndEndsWithTheHost(t *testing.T) {
	r := start(t, host.Config{Manual: true}, fleet(1))
	if _, ok := errors.AsType[*ecs.PanicError](r.Peek(t.Context(), "alpha", func(*ecs.World) error { panic("oops") })); !ok {
		t.Error("the panic was not returned")
	}
	expect(t, r.get("sector").Entities, "6")
	must(t, r.Close(t.Context()))
	r.ask(http.StatusServiceUnavailable, "sector")
}

func TestBadParametersAreNamed(t *testing.T) {
	r := start(t, host.Config{Manual: true}, fleet(1))
	for _, c := range []struct {
		status                  int
		what, name, value, want string
	}{
		{404, "sector", "sector", "alpah", `did you mean "alpha"`},
		{404, "log", "sector", "", "no such sector"},
		{404, "entity", "id", "4000000000v1", "not alive"},
		{400, "entity", "id", "ship", "no entity id"},
		{400, "entities", "limit", "501", "limit must be"},
		{400, "entities", "offset", "-1", "offset must be"},
		{400, "entities", "open", "1v0 x", "no entity id"},
		{400, "entities", "open", strings.Repeat("1v0 ", 501), "at most 500"},
		{400, "entities", "reveal", "", "no entity id"},
		{400, "entities", "query", strings.Repeat("x", 1025), "1024 bytes"},
	} {
		if got := r.ask(c.status, c.what, c.name, c.value).Error; !strings.Contains(got, c.want) {
			t.Errorf("%s=%.20q: %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestWatchingDoesNotUndoAnUnload(t *testing.T) {
	r := start(t, host.Config{Manual: true}, fleet(100))
	for range 20 {
		r.say("load")
		ended := make(chan error, 1)
		go func() {
			var err error
			for err == nil {
				err = r.Peek(t.Context(), "alpha", func(*ecs.World) error { return nil })
			}
			ended <- err
		}()
		must(t, r.Unload(t.Context(), "alpha"))
		if state := r.Sectors()[0].State; state != host.Unloaded {
			t.Fatalf("the sector is %s", state)
		}
		if err := <-ended; !errors.Is(err, host.ErrUnloaded) {
			t.Fatal(err)
		}
	}
}
