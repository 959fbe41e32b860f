// Package inputs has the rows that send inputs over WebSocket. The players encode their messages with internal
// packages, so the game that is measured is apart, in package field.
package inputs

import (
	"context"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/inputs/field"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/protocol"
)

const sector = "field"

// A player sends one stream of inputs, each in a message of its own.
type player struct {
	socket  *harness.Socket
	message protocol.InputsMessage
	data    []byte
}

func newPlayer(socket *harness.Socket) *player {
	inputType := max(socket.TypeIndex("field.Move"), 0) // a bare server has no manifest
	return &player{socket: socket, message: protocol.InputsMessage{Sector: sector, Stream: 1, Type: inputType, Inputs: make([]protocol.Input, 1)}}
}

func join(url string, id int) *player {
	return newPlayer(must.Get(harness.Join(context.Background(), url, strconv.Itoa(id))))
}

// send sends the next input.
func (p *player) send() {
	p.message.First++
	number, in := p.message.First, &p.message.Inputs[0]
	in.ViewTime, in.Value = number*1e6/30, in.Value[:0]
	for _, word := range [...]uint32{math.Float32bits(float32(number%7) - 2), math.Float32bits(1), uint32(number)} {
		in.Value = binary.LittleEndian.AppendUint32(in.Value, word)
	}
	p.data = p.message.Append(p.data[:0])
	must.Do(p.socket.Write(context.Background(), websocket.MessageBinary, p.data))
}

func addField(h *host.Host, players int) {
	must.Do(h.Add(context.Background(), sector, func(w *ecs.World) error { return field.Seed(w, players) }))
}

func heroesOf(h *host.Host) (all []field.Hero) {
	must.Do(h.Do(context.Background(), sector, func(w *ecs.World) error {
		all = field.Heroes(w)
		return nil
	}))
	return all
}
