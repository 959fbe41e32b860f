package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/internal/protocol"
	"github.com/orrery/orrery/internal/wire"
)

type crowd struct {
	options
	commands      durations
	frames, bytes atomic.Int64
}

// play has the players join over the first second, and each play for the given time.
func (o options) play(out io.Writer) error {
	c, failures := &crowd{options: o}, make([]error, o.Players)
	var group sync.WaitGroup
	for n := range o.Players {
		group.Go(func() {
			time.Sleep(time.Second * time.Duration(n) / time.Duration(o.Players))
			failures[n] = c.player(n)
		})
	}
	group.Wait()
	c.commands.write(out, "commands")
	each := o.For.Seconds() * float64(o.Players)
	fmt.Fprintf(out, "each player gets %.1f frames and %.1f kB a second\n", float64(c.frames.Load())/each, float64(c.bytes.Load())/each/1000)
	return errors.Join(failures...)
}

func (c *crowd) player(n int) error {
	ctx, cancel := context.WithTimeout(context.Background(), c.For+time.Minute)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, c.Play, &websocket.DialOptions{Subprotocols: []string{protocol.Subprotocol}})
	if err != nil {
		return err
	}
	defer socket.CloseNow() //nolint:errcheck // it has played
	socket.SetReadLimit(-1)
	send := func(call protocol.Call) error { return socket.Write(ctx, websocket.MessageBinary, call.Append(nil)) }
	sector := fmt.Sprint(n % c.Sectors)
	if err := errors.Join(send(protocol.Call{Kind: protocol.Hello, Token: fmt.Sprint(n)}), send(protocol.Call{Kind: protocol.Watch, Sector: sector})); err != nil {
		return err
	}
	command := protocol.Call{Kind: protocol.Command, Sector: sector}
	var sent time.Time
	waiting := false
	for end := time.Now().Add(c.For); waiting || time.Now().Before(end); {
		_, message, err := socket.Read(ctx)
		if err != nil {
			return err
		}
		switch r := wire.NewReader(message[1:]); message[0] {
		case protocol.Welcome:
			command.Type = slices.IndexFunc(protocol.ReadGreeting(r).Manifest, func(t *protocol.Type) bool { return t.Name == "load.Steer" })
		case protocol.Frame:
			c.frames.Add(1)
			c.bytes.Add(int64(len(message)))
		case protocol.Result:
			if outcome := protocol.ReadOutcome(r); outcome.Status != protocol.Applied {
				return fmt.Errorf("a command has the status %d: %s", outcome.Status, outcome.Reason)
			}
			c.commands.add(time.Since(sent))
			waiting = false
		}
		if !waiting && time.Since(sent) >= time.Second {
			command.ID, command.Value = command.ID+1, binary.LittleEndian.AppendUint64(nil, math.Float64bits(6*rand.Float64()))
			sent, waiting = time.Now(), true
			if err := send(command); err != nil {
				return err
			}
		}
	}
	return nil
}
