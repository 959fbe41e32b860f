package watch

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/wire"
)

// A player watches the sector. It reads no more of a frame than the entities that come and go, so it costs little.
type player struct {
	socket       *harness.Socket
	link         *link
	repairType   int // its position in the manifest
	frames, seen int
	commands     uint64
	listened     chan error
}

// link is the connection under a socket, which stays open when that is closed.
type link struct{ net.Conn }

func (*link) Close() error { return nil }

// join returns a player who has had a snapshot.
func join(ctx context.Context, url string, number int) *player {
	p := &player{link: &link{}, listened: make(chan error, 1)}
	dial := func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		p.link.Conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return p.link, err
	}
	options := &websocket.DialOptions{Subprotocols: []string{protocol.Subprotocol}}
	dialThrough(options, &http.Client{Transport: &http.Transport{DialContext: dial}})
	conn, _, err := websocket.Dial(ctx, url, options)
	must.Do(err)
	conn.SetReadLimit(-1)
	p.socket = &harness.Socket{Conn: conn}
	must.Do(p.socket.Send(ctx, protocol.Call{Kind: protocol.Hello, Token: fmt.Sprint(number)}))
	_, welcome, err := conn.Read(ctx)
	must.Do(err)
	manifest := protocol.ReadWelcome(wire.NewReader(welcome[1:])).Manifest
	p.repairType = slices.IndexFunc(manifest, func(t *protocol.Type) bool { return t.Name == "ships.Repair" })
	must.Do(p.socket.Send(ctx, protocol.Call{Kind: protocol.Watch, Sector: sector}))
	must.Do(p.readUntil(ctx, protocol.Frame))
	return p
}

// shed frees the buffers of the player's end of the socket. To the host, they go on watching.
func (p *player) shed() {
	p.socket.Drop()
	p.socket = nil
}

func (p *player) leave() { _ = p.link.Conn.Close() }

// readUntil reads messages up to one of a kind.
func (p *player) readUntil(ctx context.Context, kind byte) error {
	for {
		_, message, err := p.socket.Read(ctx)
		if err != nil {
			return err
		}
		if message[0] == protocol.Frame {
			p.count(wire.NewReader(message[1:]))
		}
		if message[0] == kind {
			return nil
		}
	}
}

// count reads the start of a frame, which has no events and no moves.
func (p *player) count(r *wire.Reader) {
	r.Bytes() // the sector
	r.Byte()  // the flags
	for range 5 {
		r.Uvarint() // the tick, the time, the last event, and the lengths of the two lists
	}
	gone := r.Int()
	for range gone {
		r.Uvarint()
	}
	p.frames, p.seen = p.frames+1, p.seen-gone+r.Int()
}

// listen reads until finish is called.
func (p *player) listen(ctx context.Context) { p.listened <- p.readUntil(ctx, protocol.Result) }

// finish returns how many entities a player who listens sees. The result of a command comes behind all their frames.
func (p *player) finish(ctx context.Context) (seen int) {
	p.send(ctx)
	must.Do(<-p.listened)
	return p.seen
}

// repair sends a command, and waits for its result.
func (p *player) repair(ctx context.Context) {
	p.send(ctx)
	must.Do(p.readUntil(ctx, protocol.Result))
}

func (p *player) send(ctx context.Context) {
	p.commands++
	must.Do(p.socket.Send(ctx, protocol.Call{Kind: protocol.Command, ID: p.commands, Sector: sector, Type: p.repairType}))
}
