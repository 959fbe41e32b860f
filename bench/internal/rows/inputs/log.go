package inputs

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/inputs/field"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/store"
)

const perSecond = 60

// meter is a store that counts the bytes of its records.
type meter struct {
	store.Store
	logged atomic.Int64
}

func (m *meter) Append(ctx context.Context, log string, sequence uint64, data []byte) error {
	m.logged.Add(int64(len(data)))
	return m.Store.Append(ctx, log, sequence, data)
}

// Logged counts the bytes of a manual host's records as a player joins, watches and steers for a minute. A small size plays
// for less than that.
func Logged(size int) trial.Round {
	seconds := min(max(size/1000, 1), 60)
	return func(s *trial.Sample) {
		ctx, data := context.Background(), &meter{Store: store.NewMemory()}
		h := must.Get(host.Start(ctx, host.Config{
			Game: field.Game(), Store: data, Manual: true, RandomSeed: 1, Interval: time.Second / perSecond, Logger: slog.New(slog.DiscardHandler),
			CheckpointEvery: time.Hour, // the row leaves checkpoints aside, with the records that name them
		}))
		defer must.Close(func() error { return h.Close(ctx) })
		addField(h, 1)
		server := httptest.NewServer(h.Handler(host.HandlerConfig{Rate: 1e9, Authenticate: harness.TrustToken}))
		defer server.Close()

		before := data.logged.Load()
		p := join(server.URL, 0)
		defer p.socket.Drop()
		must.Do(p.socket.Send(ctx, protocol.Call{Kind: protocol.Watch, Sector: sector}))
		must.Do(p.socket.Send(ctx, protocol.Call{Kind: protocol.Control, Sector: sector, On: true}))
		p.await(protocol.Controlled)
		for range seconds {
			for range perSecond {
				p.send()
			}
			// The answer shows that the host has read them.
			must.Do(p.socket.Send(ctx, protocol.Call{Kind: protocol.Locate, ID: 1}))
			p.await(protocol.Answer)
			for range perSecond {
				must.Do(h.Step(ctx))
			}
		}
		if hero := heroesOf(h)[0]; int(hero.Count) != seconds*perSecond {
			must.Do(fmt.Errorf("%d inputs of %d have been applied", hero.Count, seconds*perSecond))
		}
		s.Cost = float64(data.logged.Load() - before)
	}
}

// await reads up to a message of some kind.
func (p *player) await(kind byte) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for {
		_, message, err := p.socket.Read(ctx)
		must.Do(err)
		if message[0] == kind {
			return
		}
	}
}
