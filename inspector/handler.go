package inspector

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/host"
)

// dist is what "npm run build" makes of the folder ui.
//
//go:embed dist
var dist embed.FS

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// files has the type of each file in dist. The system's own table may be wrong about them.
var files = map[string]string{
	"index.html":    "text/html; charset=utf-8",
	"inspector.js":  "text/javascript; charset=utf-8",
	"inspector.css": "text/css; charset=utf-8",
	"icon.svg":      "image/svg+xml",
}

const (
	// requestTimeout is the longest that a request may take.
	requestTimeout = 30 * time.Second
	// maxConcurrentLists bounds the memory of requests that go through a whole world.
	maxConcurrentLists = 4
)

type inspector struct {
	host  *host.Host
	admin func(*http.Request) bool
	lists chan struct{} // a semaphore of maxConcurrentLists
	logs  logs
}

// Config is the settings of an inspector. Admin must be set.
type Config struct {
	// Admin is asked about every request, for the page's own files too, and may be called from many
	// goroutines. A request that it refuses gets status 403.
	Admin func(*http.Request) bool
}

// Handler returns the inspector of a host. Mount it under any prefix that ends in a slash, with
// or without http.StripPrefix. It panics if h or the config's Admin is nil.
func Handler(h *host.Host, config Config) http.Handler {
	if h == nil || config.Admin == nil {
		panic("inspector: Handler needs a host and an admin check; to let everyone in, give a check that returns true")
	}
	return &inspector{host: h, admin: config.Admin, lists: make(chan struct{}, maxConcurrentLists), logs: logs{bySector: map[string]sectorLog{}}}
}

// ServeHTTP goes by the last segment of the path alone, as it does not know its prefix.
func (in *inspector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	if !in.admin(r) {
		http.Error(w, "the inspector is for admins only", http.StatusForbidden)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the inspector is read-only", http.StatusMethodNotAllowed)
		return
	}
	switch name := lastSegment(r.URL.Path); name {
	case "":
		servePage(w, r)
	case "sectors.json":
		serveJSON(w, r, in.sectors)
	case "sector.json":
		serveJSON(w, r, in.sector)
	case "entities.json":
		serveJSON(w, r, in.entities)
	case "entity.json":
		serveJSON(w, r, in.entity)
	case "log.json":
		serveJSON(w, r, in.log)
	default:
		serveFile(w, r, name)
	}
}

func lastSegment(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// servePage first sees that the browser's address ends in a slash, as the page's links are relative.
func servePage(w http.ResponseWriter, r *http.Request) {
	path, _, _ := strings.Cut(r.RequestURI, "?")
	if last := lastSegment(path); last != "" && r.URL.Path == "" {
		w.Header().Set("Location", "./"+last+"/")
		w.WriteHeader(http.StatusFound)
		return
	}
	serveFile(w, r, "index.html")
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	data, err := dist.ReadFile("dist/" + name)
	if err != nil || files[name] == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", files[name])
	_, _ = w.Write(data) // it fails only if the browser has gone
}

// errRequest is the cause when a parameter cannot be used.
var errRequest = errors.New("bad request")

// problem is the body of a response to a request that has failed. An error in a query has a position.
type problem struct {
	Error  string `json:"error"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func serveJSON[T any](w http.ResponseWriter, r *http.Request, ask func(context.Context, url.Values) (*T, error)) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	var body any
	status := http.StatusOK
	params, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		err = fmt.Errorf("%w: %w", errRequest, err)
	} else {
		body, err = ask(ctx, params)
	}
	if err != nil {
		status, body = statusOf(err)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // every body can be encoded, so only the connection can fail
}

func statusOf(err error) (status int, p problem) {
	if syntax, ok := errors.AsType[*ecs.ParseError](err); ok {
		return http.StatusBadRequest, problem{syntax.Problem, syntax.Line, syntax.Column}
	}
	switch {
	case errors.Is(err, host.ErrUnavailable), errors.Is(err, host.ErrClosed), errors.Is(err, context.DeadlineExceeded):
		status = http.StatusServiceUnavailable
	case errors.Is(err, errRequest):
		status = http.StatusBadRequest
	case errors.Is(err, host.ErrNoSector), errors.Is(err, ecs.ErrDead):
		status = http.StatusNotFound
	case errors.Is(err, host.ErrUnloaded), errors.Is(err, host.ErrElsewhere):
		status = http.StatusConflict
	default:
		status = http.StatusInternalServerError
	}
	return status, problem{Error: err.Error()}
}
