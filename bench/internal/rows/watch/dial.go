//go:build !js

package watch

import (
	"net/http"

	"github.com/coder/websocket"
)

// dialThrough has a socket made by the given client.
func dialThrough(options *websocket.DialOptions, client *http.Client) { options.HTTPClient = client }
