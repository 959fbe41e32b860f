package watch

import (
	"net/http"

	"github.com/coder/websocket"
)

// dialThrough does nothing in a browser, which makes its own sockets. It is here so that the whole module builds there.
func dialThrough(*websocket.DialOptions, *http.Client) {}
