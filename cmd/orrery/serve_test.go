package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/orrery/orrery/examples/fleet"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/schedule"
)

const anyPort = "--listen=127.0.0.1:0"

var announcement = regexp.MustCompile(`^The fleet is at (http://127\.0\.0\.1:\d+/)\n`)

// besidesAddress returns what a demo has printed after its address.
func besidesAddress(printed *strings.Builder) string {
	return announcement.ReplaceAllString(printed.String(), "")
}

// unvisited is a listener to which nobody connects. Unlike a socket, it lets a simulated clock run.
type unvisited struct {
	closed context.Context
	close  func()
}

func listenUnvisited(_, _ string) (net.Listener, error) {
	closed, cancel := context.WithCancel(context.Background())
	return unvisited{closed, cancel}, nil
}

func (u unvisited) Accept() (net.Conn, error) { <-u.closed.Done(); return nil, net.ErrClosed }
func (u unvisited) Close() error              { u.close(); return nil }
func (u unvisited) Addr() net.Addr            { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }

// served is a demo that runs in this process.
type served struct {
	url string
	// interrupt returns once the demo has ended.
	interrupt func() outcome
}

func serveDemo(t *testing.T, args ...string) served {
	t.Helper()
	return launchDemo(t, args...)()
}

// launchDemo is serveDemo with the wait for the address left to a function.
func launchDemo(t *testing.T, args ...string) func() served {
	ctx, cancel := context.WithCancel(context.Background())
	var stdout, stderr strings.Builder
	address, status := make(chan string, 1), make(chan int, 1)
	go func() {
		defer close(address)
		status <- run(append([]string{"demo"}, args...), &console{
			stdout: writerFunc(func(text string) error {
				if stdout.WriteString(text); announcement.MatchString(text) {
					address <- announcement.FindStringSubmatch(text)[1]
				}
				return nil
			}),
			stderr: &stderr, listen: net.Listen,
			catchInterrupt: func() (context.Context, context.CancelFunc) { return ctx, cancel },
		})
	}()
	s := served{"", sync.OnceValue(func() outcome {
		cancel()
		code := <-status
		return outcome{besidesAddress(&stdout), stderr.String(), code}
	})}
	t.Cleanup(func() { s.interrupt() })
	return func() served {
		t.Helper()
		if s.url = <-address; s.url == "" {
			t.Fatalf("the demo has not started: %+v", s.interrupt())
		}
		return s
	}
}

func TestTheDemoServesUntilInterrupted(t *testing.T) {
	demo := serveDemo(t, anyPort, "--ships=5")
	for path, want := range map[string]struct {
		status int
		text   string
	}{
		"":                       {200, "<title>Orrery fleet"},
		"healthz":                {200, "ok"},
		"readyz":                 {200, "ready"},
		"metrics":                {200, `orrery_sectors{state="running"} 4`},
		"inspector/sectors.json": {200, `"1-1"`},
		"ws":                     {426, "WebSocket"},
		"assets":                 {404, "not found"},
	} {
		answer, err := http.Get(demo.url + path)
		must(t, err)
		body, err := io.ReadAll(answer.Body)
		must(t, errors.Join(err, answer.Body.Close()))
		if answer.StatusCode != want.status || !strings.Contains(string(body), want.text) {
			t.Errorf("/%s gave %d and %.200q, want %+v", path, answer.StatusCode, body, want)
		}
	}
	if got := demo.interrupt(); got.status != 0 || got.stderr != "" || !strings.HasPrefix(got.stdout, "ships     5\n") {
		t.Errorf("an interrupt gave %+v", got)
	}
}

func TestATakenPortIsAnErrorOnlyIfItWasAskedFor(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = taken.Close() }()
	address, dir := taken.Addr().String(), filepath.Join(t.TempDir(), "data")
	fail(t, "cannot listen on "+address+": bind: ", "demo", "--listen", address, "--data", dir)
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was made")
	}
	for _, bad := range []string{"", "8080", "localhost:"} {
		fail(t, "--listen needs a host and a port", "demo", "--listen="+bad)
	}
	if got := orrery("demo", "--listen", address, "--ships=1", "--ticks=1"); got.status != 0 || !strings.Contains(got.stderr, "ignoring --listen") {
		t.Errorf("with --ticks: %+v", got)
	}

	other, err := listen(nil, address, net.Listen)
	must(t, err)
	if at := other.Addr().String(); at == address || !strings.HasPrefix(at, "127.0.0.1:") {
		t.Errorf("in place of %s it listens on %s", address, at)
	}
	must(t, other.Close())
}

// ask calls a handler with no network.
func ask(handler http.Handler, path string, change func(*http.Request)) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	change(request)
	handler.ServeHTTP(answer, request)
	return answer
}

func startFleet(t *testing.T, plugins ...*game.Plugin) *fleet.Fleet {
	t.Helper()
	f, err := fleet.Start(t.Context(), fleet.Config{Sectors: 1}, fleet.Options{Manual: true, Plugins: plugins, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(func() { _ = f.Close(context.Background()) }) // a test may have broken it
	return f
}

func TestTheInspectorIsForThisMachineOnly(t *testing.T) {
	handler := routes(startFleet(t).Host())
	for _, c := range []struct {
		from, host, forwarded string
		status                int
	}{
		{"127.0.0.1:5", "127.0.0.1:8080", "", 200},
		{"[::1]:5", "[::1]:8080", "", 200},
		{"127.0.0.1:5", "LocalHost", "", 200},
		{"192.0.2.1:5", "localhost:8080", "", 403},
		{"127.0.0.1:5", "localhost.example:8080", "", 403},
		{"127.0.0.1:5", "192.0.2.1:8080", "", 403},
		{"127.0.0.1:5", "", "", 403},
		{"127.0.0.1:5", "localhost", "192.0.2.1", 403},
	} {
		got := ask(handler, "/inspector/sectors.json", func(r *http.Request) {
			r.RemoteAddr, r.Host = c.from, c.host
			r.Header.Set("X-Forwarded-For", c.forwarded)
		})
		if got.Code != c.status {
			t.Errorf("%+v gave %d", c, got.Code)
		}
	}
}

func TestAFailingSectorIsHealthyAndNotReady(t *testing.T) {
	broken, failing := game.NewPlugin("broken", "1.0.0"), make(chan struct{})
	game.Load(broken, schedule.Module{Name: "broken", Setup: func(s *schedule.Schedule) {
		select {
		case <-failing:
			panic("it cannot load again")
		default:
			s.Add("broken.Tick").Run(func(schedule.Tick) { close(failing); panic("it has broken") })
		}
	}})
	f := startFleet(t, broken)
	handler := routes(f.Host())
	get := func(path string) *httptest.ResponseRecorder { return ask(handler, path, func(*http.Request) {}) }
	if got := get("/readyz"); got.Code != 200 {
		t.Fatalf("at first: %d %s", got.Code, got.Body)
	}
	if f.Host().Step(t.Context()) == nil {
		t.Fatal("the tick has not failed")
	}
	if ready, healthy := get("/readyz"), get("/healthz"); ready.Code != 503 || !strings.Contains(ready.Body.String(), "sector 0-0 is reloading") || healthy.Code != 200 {
		t.Errorf("/readyz gave %d %q, and /healthz %d", ready.Code, ready.Body, healthy.Code)
	}
}
