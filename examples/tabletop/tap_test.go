//go:build !js

package main

import (
	"bytes"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
)

// tap serves a handler on a port of its own, and keeps every byte that it sends on a WebSocket.
// A server's frames are not masked, and these are not compressed.
type tap struct {
	net.Listener
	url  string
	down atomic.Bool

	mu      sync.Mutex
	sent    []byte
	sockets map[net.Conn]bool
}

func newTap(t *testing.T, handler http.Handler) *tap {
	server := httptest.NewUnstartedServer(nil)
	p := &tap{Listener: server.Listener, sockets: map[net.Conn]bool{}}
	server.Listener = p
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		handler.ServeHTTP(w, r)
	})
	server.Config.ConnState = func(c net.Conn, state http.ConnState) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if state == http.StateHijacked {
			p.sockets[c] = true
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *tap) Accept() (net.Conn, error) {
	c, err := p.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &tapped{c, p}, nil
}

func (p *tap) carried(marker []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return bytes.Contains(p.sent, marker)
}

// cut breaks the sockets, and refuses new ones until down is cleared.
func (p *tap) cut() {
	p.down.Store(true)
	p.mu.Lock()
	defer p.mu.Unlock()
	for c := range p.sockets {
		_ = c.Close() // it may have ended already
	}
}

type tapped struct {
	net.Conn
	tap *tap
}

func (c *tapped) Write(data []byte) (int, error) {
	c.tap.mu.Lock()
	if c.tap.sockets[c] {
		c.tap.sent = append(c.tap.sent, data...)
	}
	c.tap.mu.Unlock()
	return c.Conn.Write(data)
}
