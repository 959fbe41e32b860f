package watch

import (
	"context"
	"fmt"

	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/wire"
)

// A player watches the sector. It reads no more of a frame than the entities that come and go, so it costs little.
type player struct {
	socket       *harness.Socket
	repairType   int // its position in the manifest
	frames, seen int
	commands     uint64
	listened     chan error
}

// join returns a player who has had a snapshot.
func join(ctx context.Context, url string, number int) *player {
	joined := must.Get(harness.Join(ctx, url, fmt.Sprint(number)))
	// The manifest is not kept, as it would count towards the heap.
	p := &player{socket: &harness.Socket{Conn: joined.Conn}, repairType: joined.TypeIndex("ships.Repair"), listened: make(chan error, 1)}
	must.Do(p.socket.Send(ctx, protocol.Call{Kind: protocol.Watch, Sector: sector}))
	must.Do(p.readUntil(ctx, protocol.Frame))
	return p
}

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
