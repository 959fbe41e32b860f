package inputs

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"time"

	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/meter"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/inputs/field"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/protocol"
)

const perSecond = 60

// Logged counts the bytes of a manual host's records as a player joins, watches and steers for a minute. A small size plays
// for less than that.
func Logged(size int) trial.Round {
	seconds := min(max(size/1000, 1), 60)
	return func(s *trial.Sample) {
		ctx, data := context.Background(), meter.New()
		h := must.Get(host.Start(ctx, host.Config{
			Game: field.Game(), Store: data, Manual: true, RandomSeed: 1, Interval: time.Second / perSecond, Logger: slog.New(slog.DiscardHandler),
			CheckpointEvery: time.Hour, // the row leaves checkpoints aside, with the records that name them
		}))
		defer must.Close(func() error { return h.Close(ctx) })
		addField(h, 1)
		server := httptest.NewServer(h.Handler(host.HandlerConfig{Rate: 1e9, Authenticate: harness.TrustToken}))
		defer server.Close()

		before := data.Logged()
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
		s.Cost = float64(data.Logged() - before)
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
