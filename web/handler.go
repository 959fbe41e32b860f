package web

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the bundle
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/orrery/orrery/game"
)

// bundle is what "npm run build -- --bundle" makes of src/index.ts.
//
//go:embed bundle/client.js
var bundle []byte

// Handler serves two JavaScript modules, under whatever prefix it is mounted at: "client.js" is the
// main entry of @orrery/client, and "game.js" has the descriptors that [Generate] writes for g.
// Browsers ask for them again at each load, so a page always has the server's own. With [ImportFrom],
// "game.js" takes the client from elsewhere. It panics if g is nil.
func Handler(g *game.Game, options ...Option) http.Handler {
	var descriptors bytes.Buffer
	if Generate(&descriptors, g, append([]Option{JavaScript(), ImportFrom("./client.js")}, options...)...) != nil {
		panic("web: Handler needs a game; give it what game.New returns")
	}
	scripts := map[string]http.Handler{"client.js": script(bundle), "game.js": script(descriptors.Bytes())}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch found := scripts[path.Base(r.URL.Path)]; {
		case found == nil:
			http.Error(w, "only client.js and game.js are here", http.StatusNotFound)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "a script can only be read", http.StatusMethodNotAllowed)
		default:
			found.ServeHTTP(w, r)
		}
	})
}

func script(text []byte) http.HandlerFunc {
	tag := fmt.Sprintf(`"%.16x"`, sha256.Sum256(text))
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", "text/javascript; charset=utf-8")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", tag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(text))
	}
}
