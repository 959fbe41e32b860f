package inputs

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/bench/internal/cputime"
	"github.com/orrery/orrery/bench/internal/datafolder"
	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/inputs/field"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

const interval = time.Second / 30

func players(size int) int { return min(max(size/200, 1), 500) }
func ticks(size int) int   { return min(max(size/1000, 2), 60) }

// Count is how many inputs a round of input-cost sends.
func Count(size int) int { return players(size) * ticks(size) }

// ToHost measures the CPU time in which a host reads, checks, buffers and applies the inputs.
func ToHost(size int) trial.Round {
	return func(s *trial.Sample) {
		datafolder.With(func(data store.Store, _ string) {
			config := host.Config{Game: field.Game(), Store: data, Interval: interval, Logger: slog.New(slog.DiscardHandler)}
			h := must.Get(host.Start(context.Background(), config))
			defer must.Close(func() error { return h.Close(context.Background()) })
			addField(h, players(size))
			play(s, size, h.Handler(host.HandlerConfig{Authenticate: harness.TrustToken}), join, func() []field.Hero { return heroesOf(h) })
		})
	}
}

// ToReader is the baseline: a server that reads each message into memory that it has, and notes the input's number.
func ToReader(size int) trial.Round {
	return func(s *trial.Sample) {
		lasts := make([]atomic.Uint32, players(size))
		var accepted atomic.Int32
		read := func(w http.ResponseWriter, r *http.Request) {
			last, buffer := &lasts[accepted.Add(1)-1], make([]byte, 256)
			socket, err := websocket.Accept(w, r, nil)
			if err != nil {
				return
			}
			defer func() { _ = socket.CloseNow() }()
			for {
				_, message, err := socket.Reader(context.Background())
				if err != nil {
					return
				}
				if n, err := io.ReadFull(message, buffer); errors.Is(err, io.ErrUnexpectedEOF) {
					last.Store(binary.LittleEndian.Uint32(buffer[n-4:]))
				}
			}
		}
		dial := func(url string, _ int) *player { return newPlayer(must.Get(harness.Dial(context.Background(), url))) }
		play(s, size, http.HandlerFunc(read), dial, func() (all []field.Hero) {
			for n := range lasts {
				last := lasts[n].Load()
				all = append(all, field.Hero{Last: last, Count: last})
			}
			return all
		})
	}
}

// play has each player send an input a tick, and measures the rest of the process until every hero has had the last.
func play(s *trial.Sample, size int, handler http.Handler, connect func(url string, id int) *player, look func() []field.Hero) {
	server := httptest.NewServer(handler)
	defer server.Close()
	all := make([]*player, players(size))
	for n := range all {
		all[n] = connect(server.URL, n)
		defer all[n].socket.Drop()
	}
	trial.LiveHeap() // so that the garbage of setting up is not collected in the round

	var heroes []field.Hero
	isBehind := func(h field.Hero) bool { return int(h.Last) < ticks(size) }
	spent := cputime.OfOthers(func() {
		began := time.Now()
		for tick := range ticks(size) {
			for _, p := range all {
				p.send()
			}
			time.Sleep(time.Until(began.Add(time.Duration(tick+1) * interval)))
		}
		for heroes == nil || slices.ContainsFunc(heroes, isBehind) {
			if time.Since(began) > time.Minute {
				must.Do(errors.New("the last inputs have not been applied"))
			}
			time.Sleep(interval)
			heroes = look()
		}
	})
	applied := 0
	for _, h := range heroes {
		s.Sum.AddCount(int(h.Last))
		applied += int(h.Count)
	}
	// A host skips what has piled up while the machine stalled, which must not make it look cheaper.
	s.Cost = float64(spent) * float64(Count(size)) / float64(applied)
}
