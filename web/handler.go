package web

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed" // for the bundle
	"fmt"
	"net/http"
	"path"
	"regexp"
	"sync"
	"time"

	"github.com/orrery/orrery/game"
)

// bundle is what "npm run build -- --bundle" makes of src/index.ts.
//
//go:embed bundle/client.js
var bundle []byte

const (
	scriptType    = "text/javascript; charset=utf-8"
	wasmType      = "application/wasm"
	predictorFile = "predictor.wasm"
)

// Predictor has [Handler] serve a module from [BuildPredictor] as "predictor.wasm", compressed. The inputs in
// "game.js" then name it, so client.control finds it with no setting. A bundled page gives its address as the option
// "predictor". Do not change the bytes afterwards. It panics if they are not WebAssembly.
func Predictor(wasm []byte) Option {
	if !bytes.HasPrefix(wasm, []byte("\x00asm")) {
		panic("web: Predictor needs a WebAssembly module; give it what BuildPredictor returns")
	}
	served := compressedFile(wasmType, wasm)
	return Option{func(m *module) { m.predictor = served }}
}

// Handler serves two JavaScript modules, under whatever prefix it is mounted at: "client.js" is the
// main entry of @orrery/client, and "game.js" has the descriptors that [Generate] writes for g.
// Browsers ask for them again at each load, so a page always has the server's own. With [ImportFrom],
// "game.js" takes the client from elsewhere. [PredictorFrom] or [Predictor] adds a third file. It panics if g is nil.
func Handler(g *game.Game, options ...Option) http.Handler {
	var descriptors bytes.Buffer
	if Generate(&descriptors, g, append([]Option{JavaScript(), ImportFrom("./client.js")}, options...)...) != nil {
		panic("web: Handler needs a game; give it what game.New returns")
	}
	files := map[string]http.Handler{"client.js": file(scriptType, bundle), "game.js": file(scriptType, descriptors.Bytes())}
	if served := newModule(options).predictor; served != nil {
		files[predictorFile] = served
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch found := files[path.Base(r.URL.Path)]; {
		case found == nil:
			http.Error(w, "only client.js, game.js and, for a game that predicts, predictor.wasm are here", http.StatusNotFound)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "these files can only be read", http.StatusMethodNotAllowed)
		default:
			found.ServeHTTP(w, r)
		}
	})
}

// file serves some bytes, which a browser may keep for as long as they are current.
func file(contentType string, content []byte) http.HandlerFunc {
	tag := fmt.Sprintf(`"%.16x"`, sha256.Sum256(content))
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", contentType)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", tag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

// compressedFile is like file, but sends gzip to whoever accepts that. It compresses once, when first asked.
func compressedFile(contentType string, content []byte) http.HandlerFunc {
	plain := file(contentType, content)
	compressed := sync.OnceValue(func() http.HandlerFunc {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write(content) // writing to memory cannot fail
		_ = packer.Close()
		return file(contentType, packed.Bytes())
	})
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Vary", "Accept-Encoding")
		if !acceptsGzip.MatchString(r.Header.Get("Accept-Encoding")) {
			plain(w, r)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		compressed()(w, r)
	}
}

// acceptsGzip matches a list of encodings that has gzip, with no weight or one above zero.
var acceptsGzip = regexp.MustCompile(`(?i)(^|,)\s*gzip\s*($|,|;\s*q=[0.]*[1-9])`)
