// Package watch has the rows that measure a hosted sector with players who watch it over WebSocket. They read their
// messages with internal packages, so the game that is measured is apart, in package ships. The store is in memory, as
// a disk would hide what the rows compare.
package watch

import (
	"context"
	"fmt"
	"math"
	"net/http/httptest"
	"runtime"
	"time"

	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/watch/ships"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

const sector = "space"

// Ticks is how many there are in a batch. A round times several batches, and keeps the best.
const Ticks = 10

// Commands is Ticks for commands.
func Commands(size int) int { return min(100, size/2) }

func batches(size int) int { return max(1, size/10_000) }

// watchers is 200 at full size.
func watchers(size int) int { return max(1, size/500) }

// withPlayers calls use with a manual host that has a fleet, once each of its players has a snapshot.
func withPlayers(f ships.Fleet, data store.Store, use func(h *host.Host, players []*player)) {
	ctx := context.Background()
	h := must.Get(host.Start(ctx, host.Config{Game: f.Game(), Store: data, Manual: true, CheckpointEvery: time.Hour}))
	defer must.Close(func() error { return h.Close(ctx) })
	must.Do(h.Add(ctx, sector, f.Seed))
	server := httptest.NewServer(h.Handler(host.HandlerConfig{Rate: 1e9, Authenticate: harness.TrustToken}))
	defer server.Close()
	players := make([]*player, f.Players)
	for n := range players {
		players[n] = join(ctx, server.URL, n)
		defer players[n].leave()
	}
	use(h, players)
}

// timeBest gives a sample the time of the best of some batches of work.
func timeBest(s *trial.Sample, batches int, work func()) {
	runtime.GC()
	s.Cost = math.Inf(1)
	for range batches {
		var one trial.Sample
		one.Time(work)
		s.Cost = min(s.Cost, one.Cost)
	}
}

// Churn is the ticks of a sector under Nearby in which the players' ships move, or a tenth of all if Crowd is set.
type Churn struct{ Crowd bool }

// With times them with one spawn and one destroy in each.
func (c Churn) With(size int) trial.Round { return c.ticks(size, true) }

// Without is the baseline.
func (c Churn) Without(size int) trial.Round { return c.ticks(size, false) }

func (c Churn) ticks(size int, churn bool) trial.Round {
	ctx := context.Background()
	f := ships.Fleet{Entities: size, Players: watchers(size), Nearby: true, Moving: watchers(size), Churn: churn}
	if c.Crowd {
		f.Moving = f.Ships() / 10
	}
	return func(s *trial.Sample) {
		withPlayers(f, store.NewMemory(), func(h *host.Host, players []*player) {
			for _, p := range players {
				go p.listen(ctx)
			}
			timeBest(s, batches(size), func() {
				for range Ticks {
					must.Do(h.Step(ctx))
					must.Do(h.Do(ctx, sector, func(*ecs.World) error { return nil })) // waits for the tick's frames
				}
			})
			for n, p := range players {
				seen := p.finish(ctx)
				must.Do(h.Peek(ctx, sector, func(w *ecs.World) error {
					if least, most := ships.Within(w, n, ships.Sight), ships.Within(w, n, 1.05*ships.Sight); seen < least || seen > most {
						return fmt.Errorf("player %d sees %d entities, want from %d to %d", n, seen, least, most)
					}
					return nil
				}))
				s.Sum.AddCount(seen / input.TreeSize) // which leaves out the one that has been spawned
			}
		})
	}
}

// Command is one player's commands, one at a time, each of which changes a number that they see.
type Command struct{ Nearby bool }

// InLarge times them in a sector of 1,000,000 entities at full size.
func (c Command) InLarge(size int) trial.Round { return c.commands(size, 10*size) }

// InSmall is the baseline, a sector of 1,000.
func (c Command) InSmall(size int) trial.Round { return c.commands(size, size/100) }

func (c Command) commands(size, entities int) trial.Round {
	ctx := context.Background()
	return func(s *trial.Sample) {
		withPlayers(ships.Fleet{Entities: entities, Players: 1, Nearby: c.Nearby}, store.NewMemory(), func(h *host.Host, players []*player) {
			timeBest(s, batches(3*size), func() {
				for range Commands(size) {
					players[0].repair(ctx)
				}
			})
			s.Sum.AddCount(players[0].frames)
			must.Do(h.Peek(ctx, sector, func(w *ecs.World) error {
				s.Sum.AddCount(ships.Health(w))
				return nil
			}))
		})
	}
}
