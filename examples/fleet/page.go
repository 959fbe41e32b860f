package fleet

import (
	"embed"
	"net/http"
	"path"
	"strings"
)

// page is what "npm run build -- fleet" makes of web/pages/fleet.
//
//go:embed page
var page embed.FS

// contentTypes goes by extension. The system's own table may be wrong.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Page serves the fleet's map at "/". The map connects to a host.Host.Handler at "ws" beside it,
// as a guest, and takes its figures of the server from "metrics", if that is there.
func Page() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		if name == "" {
			name = "index.html"
		}
		data, err := page.ReadFile("page/" + name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Type", contentTypes[path.Ext(name)])
		header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		_, _ = w.Write(data) // it fails only if the browser has gone
	})
}
