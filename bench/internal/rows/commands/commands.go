// Package commands has the row that sends durable commands over WebSocket. The players of both sides
// encode their messages with internal packages, so the game that is measured is apart, in package bank.
package commands

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/coder/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/commands/bank"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/wire"
)

const commandPlayers, commandsInFlight = 64, 32

func commandsEach(size int) int { return max(1, size/100) }

// Count is how many commands a round sends.
func Count(size int) int { return commandPlayers * commandsEach(size) }

// ToHost times deposits to a new durable host in each round.
func ToHost(size int) trial.Round {
	ctx := context.Background()
	connect := func(url string, player int) depositor {
		socket := must.Get(harness.Join(ctx, url, fmt.Sprint(player)))
		return depositor{socket, socket.TypeIndex("bench.Deposit"), func(message []byte) bool {
			return message[0] == protocol.Result && protocol.ReadOutcome(wire.NewReader(message[1:])).Status == protocol.Applied
		}}
	}
	return func(s *trial.Sample) {
		harness.WithHost(bank.Game(), func(h *host.Host, _ string) {
			must.Do(h.Add(ctx, "bank", func(w *ecs.World) error { return bank.Seed(w, commandPlayers) }))
			timeDeposits(s, size, h.Handler(host.HandlerConfig{Rate: 1e9, Authenticate: harness.TrustToken}), connect)
			var total uint64
			must.Do(h.Do(ctx, "bank", func(w *ecs.World) error {
				total = bank.Total(w)
				return nil
			}))
			s.Sum.Add(total)
		})
	}
}

// ToEcho is the baseline: a server that adds up the coins, and sends each message back.
func ToEcho(size int) trial.Round {
	ctx := context.Background()
	connect := func(url string, _ int) depositor {
		return depositor{must.Get(harness.Dial(ctx, url)), 0, func(message []byte) bool { return message[0] == protocol.Command }}
	}
	return func(s *trial.Sample) {
		var total atomic.Uint64
		echo := func(w http.ResponseWriter, r *http.Request) {
			socket, err := websocket.Accept(w, r, nil)
			for err == nil {
				var data []byte
				_, data, err = socket.Read(ctx)
				if err == nil {
					total.Add(binary.LittleEndian.Uint64(data[len(data)-8:]))
					err = socket.Write(ctx, websocket.MessageBinary, data)
				}
			}
		}
		timeDeposits(s, size, http.HandlerFunc(echo), connect)
		s.Sum.Add(total.Load())
	}
}

// timeDeposits connects the players, who run in this process, and times all their commands.
func timeDeposits(s *trial.Sample, size int, handler http.Handler, connect func(url string, player int) depositor) {
	server := httptest.NewServer(handler)
	defer server.Close()
	players := make([]depositor, commandPlayers)
	for n := range players {
		players[n] = connect(server.URL, n)
		defer players[n].socket.Drop()
	}
	s.Time(func() {
		var group errgroup.Group
		for _, player := range players {
			group.Go(func() error { return player.deposit(context.Background(), commandsEach(size)) })
		}
		must.Do(group.Wait())
	})
}

// A depositor is one player's connection.
type depositor struct {
	socket *harness.Socket
	// commandType is the number of the deposit in the server's manifest.
	commandType int
	// isResult reports whether a message says that a command has been carried out.
	isResult func(message []byte) bool
}

// deposit sends so many commands, keeping commandsInFlight of them unanswered.
func (d depositor) deposit(ctx context.Context, commands int) error {
	for sent, answered := 0, 0; answered < commands; {
		if sent < commands && sent-answered < commandsInFlight {
			sent++
			coins := binary.LittleEndian.AppendUint64(nil, uint64(sent))
			call := protocol.Call{Kind: protocol.Command, ID: uint64(sent), Sector: "bank", Type: d.commandType, Value: coins}
			if err := d.socket.Send(ctx, call); err != nil {
				return err
			}
			continue
		}
		_, message, err := d.socket.Read(ctx)
		switch {
		case err != nil:
			return err
		case d.isResult(message):
			answered++
		case message[0] != protocol.Heartbeat:
			return fmt.Errorf("a command was answered with %q", message)
		}
	}
	return nil
}
