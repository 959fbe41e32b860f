// Package prediction has the row that counts a predicting client's corrections. It uses the public API, and internal/lag
// for the network.
package prediction

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/orrery/orrery/bench/internal/datafolder"
	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/lag"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/transform"
)

const (
	// The hero runs round the point where four sectors meet, once in lapSteps.
	lapSteps = 120
	speed    = 7.0
	radius   = speed * lapSteps / 60 / (2 * math.Pi)
)

var sectors = []string{"south-west", "south-east", "north-west", "north-east"}

func sectorAt(p geom.Vec3) string {
	at := 0
	if p.X >= 0 {
		at++
	}
	if p.Y >= 0 {
		at += 2
	}
	return sectors[at]
}

// run is the input. Its zero value stands still.
type run struct{ Way geom.Vec3 }

// Steps is how many inputs move the hero.
func Steps(size int) int { return min(max(size/50, lapSteps/3), 2000) }

// Corrections is the row: how many there are in 1,000 steps. The course is run once and every round reports that, since the
// best of several would hide some.
func Corrections(size int) trial.Round {
	once := sync.OnceValue(func() int { return runCourse(Steps(size), 0) })
	return func(s *trial.Sample) { s.Cost = 1000 * float64(once()) / float64(Steps(size)) }
}

// newGame returns the game. Its server also lifts the hero by wind in each tick, which no client can predict.
func newGame(server bool, wind float64) *game.Game {
	p := game.NewPlugin("course", "1.0.0")
	game.Load(p, transform.Module())
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated(), game.Quantized("Position", 0.01), game.Quantized("Rotation", 0.001))
	game.DefineInput[run](p, "Run")
	game.Control(p, func(s *game.Step, hero ecs.Entity, in run) {
		if in == (run{}) {
			return
		}
		pose, _ := game.Get[transform.Local](s, hero)
		pose.Position = pose.Position.Add(in.Way.Scale(speed * s.Delta().Seconds()))
		pose.Rotation = geom.Heading(in.Way.Heading())
		game.Set(s, hero, pose)
	}, game.Predicts[transform.Local]())
	if server {
		game.Load(p, schedule.Module{Name: "borders", Setup: func(s *schedule.Schedule) {
			here, heroes := game.SectorOf(s.World()), ecs.NewQuery1[transform.Local](s.World())
			s.Add("cross").Run(func(schedule.Tick) {
				for hero, row := range heroes.All() {
					row.Get().Position.Z += wind
					if to := sectorAt(row.Get().Position); to != here.Name() {
						here.Handoff(hero, to)
					}
				}
			})
		}})
	}
	return must.Get(game.New(p))
}

// runCourse returns the corrections of a client that steers the hero for so many steps.
func runCourse(steps int, wind float64) (corrections int) {
	datafolder.With(func(data store.Store, _ string) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
		defer cancel()
		h := must.Get(host.Start(ctx, host.Config{
			Game: newGame(true, wind), Store: data, Interval: time.Second / 60, FrameInterval: time.Second / 20, Logger: slog.New(slog.DiscardHandler),
		}))
		defer must.Close(func() error { return h.Close(context.Background()) })
		start := transform.At(radius*math.Cos(math.Pi/4), radius*math.Sin(math.Pi/4), 0)
		for _, name := range sectors {
			must.Do(h.Add(ctx, name, func(w *ecs.World) error {
				if name == sectorAt(start.Position) {
					w.Spawn(game.Controller{Player: "ada"}, start)
				}
				return nil
			}))
		}
		server := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: harness.TrustToken}))
		defer server.Close()
		link := must.Get(lag.Listen(server.Listener.Addr().String(), lag.Delay{RoundTrip: 100 * time.Millisecond, Jitter: 20 * time.Millisecond}, 1))
		defer link.Close()
		c := must.Get(client.Dial(ctx, client.Config{
			URL: "ws://" + link.Addr(), Game: newGame(false, 0), Token: func(context.Context) (string, error) { return "ada", nil },
		}))
		defer c.Close()
		c.Watch(sectorAt(start.Position))
		corrections = steer(ctx, c, steps)
	})
	return corrections
}

// steer runs laps, and waits until the server has the hero where the client has. It fails unless all of that was predicted, and
// the client has followed the hero over the borders.
func steer(ctx context.Context, c *client.Client, steps int) (corrections int) {
	sampled, crossings, sector := 0, 0, ""
	me := must.Get(client.Control(c, func() run {
		if sampled == steps {
			return run{}
		}
		sampled++
		angle := 3*math.Pi/4 + 2*math.Pi*float64(sampled)/lapSteps
		return run{geom.XY(math.Cos(angle), math.Sin(angle))}
	}))
	for arrived := false; !arrived; {
		select {
		case <-c.Ready():
			must.Do(c.Update())
		case <-ctx.Done():
			must.Do(fmt.Errorf("after %d steps: %w", sampled, ctx.Err()))
		}
		if sampled == 0 {
			continue
		}
		if me.Status() != client.Active || me.Prediction() != client.PredictionOn {
			must.Do(fmt.Errorf("the client is %s, and its prediction %s", me.Status(), me.Prediction()))
		}
		mirror, hero := me.Entity()
		if sector != "" && sector != mirror.Sector() {
			crossings++
		}
		sector = mirror.Sector()
		predicted, _ := client.Predicted[transform.Local](me)
		served, ok := ecs.Of[transform.Local](mirror.World()).Get(hero)
		apart := served.Position.Sub(predicted.Position)
		arrived = sampled == steps && ok && math.Hypot(apart.X, apart.Y) < 0.01 && sector == sectorAt(predicted.Position)
	}
	// There are four in a lap. On a machine that stalls, the server skips inputs and the hero cuts corners.
	if least := steps * 2 / lapSteps; crossings < least {
		must.Do(fmt.Errorf("the hero has crossed %d borders, and not %d or more", crossings, least))
	}
	corrections, _ = me.Corrections()
	return corrections
}
