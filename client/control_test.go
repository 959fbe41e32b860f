//go:build !js

package client_test

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/lag"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/transform"
)

// These tests hold what sockets add. Package internal/replication/controller has the hard cases, on virtual time.

type (
	// Pace moves the runner. With Ring it emits a Rang, and with To that hands it off.
	Pace struct {
		By   float64
		Ring bool
		To   string
	}
	Rang struct {
		Runner ecs.Entity
		To     string
	}
)

func (Rang) Audience() game.Audience { return game.Everyone() }

// course is a host whose sector "west" has Ada's runner, behind a slow link.
type course struct {
	*host.Host
	t    *testing.T
	game *game.Game
	link *lag.Link
	data store.Store
	// handler is that of the present host.
	handler atomic.Pointer[http.Handler]
}

func newCourse(t *testing.T) *course {
	t.Parallel()
	p := game.NewPlugin("course", "1.0.0")
	game.Load(p, transform.Module())
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated(), game.Quantized("Position", 0.01))
	game.DefineComponent[Walker](p, "Walker", game.Replicated())
	game.DefineEvent[Rang](p, "Rang")
	game.DefineInput[Pace](p, "Pace")
	game.Control(p, func(s *game.Step, e ecs.Entity, in Pace) {
		pose, _ := game.Get[transform.Local](s, e)
		pose.Position.X += in.By
		game.Set(s, e, pose)
		if in.Ring {
			s.Emit(Rang{e, in.To})
		}
	}, game.Predicts[transform.Local]())
	game.React(p, "cross", func(r *game.Reaction, e Rang) error {
		if e.To != "" {
			r.Handoff(e.Runner, e.To)
		}
		return nil
	})
	g, err := game.New(p)
	must(t, err)
	c := &course{t: t, game: g, data: store.NewMemory()}
	c.start(10 * time.Millisecond)
	t.Cleanup(func() { must(t, c.Close(context.Background())) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*c.handler.Load()).ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	c.link, err = lag.Listen(server.Listener.Addr().String(), lag.Delay{RoundTrip: 20 * time.Millisecond, Jitter: 10 * time.Millisecond}, 1)
	must(t, err)
	t.Cleanup(c.link.Close)
	return c
}

func (c *course) start(tick time.Duration) {
	var err error
	c.Host, err = host.Start(c.t.Context(), host.Config{Game: c.game, Store: c.data, Interval: tick})
	must(c.t, err)
	must(c.t, c.Add(c.t.Context(), "east", nil))
	must(c.t, c.Add(c.t.Context(), "west", func(w *ecs.World) error {
		w.Spawn(game.Controller{Player: "ada"}, Walker{}, transform.At(0, 0, 0))
		return nil
	}))
	ada := func(*http.Request, string) (game.Player, error) { return game.Player{ID: "ada"}, nil }
	handler := c.Handler(host.HandlerConfig{Authenticate: ada})
	c.handler.Store(&handler)
}

// A runner is a client that samples its script, and then the zero input.
type runner struct {
	*client.Client
	t              *testing.T
	me             *client.Controller
	script         []Pace
	effects, facts int
}

func (c *course) join() *runner {
	r := &runner{t: c.t}
	var err error
	r.Client, err = client.Dial(c.t.Context(), client.Config{
		URL: "ws://" + c.link.Addr(), Game: c.game, MinBackoff: time.Millisecond, Logger: slog.New(slog.DiscardHandler),
		OnEvent: func(client.Event) { r.facts++ },
	})
	must(c.t, err)
	c.t.Cleanup(r.Close)
	r.Watch("west")
	r.control()
	return r
}

func (r *runner) control() {
	var err error
	r.me, err = client.Control(r.Client, func() (next Pace) {
		if len(r.script) > 0 {
			next, r.script = r.script[0], r.script[1:]
		}
		return next
	})
	must(r.t, err)
	client.OnEffect(r.me, func(client.Effect[Rang]) { r.effects++ })
	r.until("prediction", func() bool { return r.me.Status() == client.Active })
}

// until updates only when Ready says so.
func (r *runner) until(what string, done func() bool) {
	r.t.Helper()
	timeout := time.After(time.Minute)
	for !done() {
		select {
		case <-r.Ready():
			must(r.t, r.Update())
		case <-timeout:
			r.t.Fatalf("still waiting for %s, and %s", what, r.me.Status())
		}
	}
}

// play samples one input, and waits until the server's runner is in a sector, at an X.
func (r *runner) play(pace Pace, sector string, x float64) {
	r.t.Helper()
	r.script = []Pace{pace}
	r.until("the server", func() bool {
		m, e := r.me.Entity()
		if m == nil || len(r.script) > 0 {
			return false
		}
		pose, ok := ecs.Of[transform.Local](m.World()).Get(e)
		return ok && m.Sector() == sector && math.Abs(pose.Position.X-x) < 0.01
	})
}

func TestControlFollowsItsEntityAcrossBorders(t *testing.T) {
	r := newCourse(t).join()
	motion, west := client.NewMotion(r.Client, client.MotionConfig{}), r.Watch("west")
	r.Unwatch("west")
	if r.Watch("west") != west {
		t.Fatal("the watch of the entity's sector has ended")
	}
	var x float64
	for n, sector := range []string{"east", "west", "east"} {
		x += 1.0 / 3
		r.script = []Pace{{By: 1.0 / 3, Ring: true, To: sector}}
		r.until("the sample", func() bool { return len(r.script) == 0 })
		if pose, _ := client.Predicted[transform.Local](r.me); pose.Position.X != x || r.effects != n+1 || r.facts != n {
			t.Fatalf("at once the runner is at %v, with %d effects and %d facts", pose.Position.X, r.effects, r.facts)
		}
		r.until("the crossing", func() bool {
			if bodies := slices.Collect(client.Bodies[Walker](motion)); len(bodies) != 1 {
				t.Fatalf("the bodies are %+v", bodies)
			}
			m, _ := r.me.Entity()
			return m.Sector() == sector && r.facts == n+1
		})
	}
	r.until("the drawn pose", func() bool {
		pose, ok := motion.Pose(r.me.Entity())
		return ok && pose.Translation().X == x
	})
	if count, last := r.me.Corrections(); count != 0 || r.effects != 3 {
		t.Errorf("there are %d effects and %d corrections, the last %+v", r.effects, count, last)
	}
}

func TestControlGoesOnAfterABreakAndABadInput(t *testing.T) {
	c := newCourse(t)
	r := c.join()
	r.play(Pace{By: 1, Ring: true, To: "east"}, "east", 1)
	c.link.Break()
	r.until("the break", func() bool { return r.me.Status() == client.Searching })
	r.script = []Pace{{By: math.NaN()}, {By: 7, To: string(make([]byte, 300))}}
	r.until("the bad inputs", func() bool { return len(r.script) == 0 })
	r.play(Pace{By: 1}, "east", 2)
	if pose, _ := client.Predicted[transform.Local](r.me); pose.Position.X != 2 || r.effects != 1 {
		t.Errorf("the runner is at %v, with %d effects", pose.Position.X, r.effects)
	}
}

func TestSampleNowTakesOneInputAheadOfItsTick(t *testing.T) {
	c := newCourse(t)
	must(t, c.Close(t.Context()))
	c.start(time.Second)
	r := c.join()
	r.script = make([]Pace, 100)
	r.until("a sample", func() bool { return len(r.script) < 100 })
	before, start := len(r.script), time.Now()
	for range 10 {
		r.me.SampleNow()
		must(t, r.Update())
	}
	if taken, most := before-len(r.script), 2+int(time.Since(start).Seconds()*1.2); taken < 1 || taken > most {
		t.Errorf("ten calls have taken %d inputs", taken)
	}
}

func TestControlNamesACorrection(t *testing.T) {
	c := newCourse(t)
	r := c.join()
	r.until("a correction", func() bool { // a push while the runner is stopped does not count
		must(t, c.Do(t.Context(), "west", func(w *ecs.World) error {
			for _, row := range ecs.NewQuery1[transform.Local](w).All() {
				row.Get().Position.Z++
			}
			return nil
		}))
		count, _ := r.me.Corrections()
		return count > 0
	})
	if _, last := r.me.Corrections(); last != (client.Correction{Type: "transform.Local", Field: "Position.Z"}) {
		t.Errorf("the correction is %+v", last)
	}
}

func TestControlCanBeUnpredictedStoppedAndStartedAgain(t *testing.T) {
	r := newCourse(t).join()
	r.me.SetPrediction(false)
	r.script = []Pace{{By: 1, Ring: true}}
	r.until("the effect", func() bool { return r.effects > 0 })
	if pose, _ := client.Predicted[transform.Local](r.me); r.facts != 1 || pose.Position.X != 1 || r.me.Prediction() != client.PredictionOff {
		t.Errorf("the runner is at %v, with %d facts, and %s", pose.Position.X, r.facts, r.me.Prediction())
	}
	r.me.Stop()
	if m, _ := r.me.Entity(); m != nil || r.me.Status() != client.Stopped {
		t.Errorf("it is %s", r.me.Status())
	}
	if _, err := client.Control(r.Client, func() Rang { return Rang{} }); !errors.Is(err, game.ErrUndeclared) {
		t.Errorf("an event as an input gives %v", err)
	}
	r.control()
	earlier := r.me
	r.control()
	if earlier.Status() != client.Stopped {
		t.Errorf("the earlier controller is %s", earlier.Status())
	}
	r.until("the new stream", func() bool { // inputs of the old one may still be under way, and make it yield for a moment
		r.script = []Pace{{Ring: true}}
		return r.facts > 1
	})
}

func TestControlFindsALateRespawnInASectorThatOnlyItWatches(t *testing.T) {
	c := newCourse(t)
	r := c.join()
	r.play(Pace{By: 1, Ring: true, To: "east"}, "east", 1)
	_, runner := r.me.Entity()
	must(t, c.Do(t.Context(), "east", func(w *ecs.World) error { return w.Destroy(runner) }))
	r.until("the death", func() bool { return r.me.Status() == client.Searching })
	time.Sleep(2100 * time.Millisecond) // longer than a watch lingers
	must(t, r.Update())
	must(t, c.Do(t.Context(), "east", func(w *ecs.World) error {
		w.Spawn(game.Controller{Player: "ada"}, Walker{}, transform.At(5, 0, 0))
		return nil
	}))
	r.play(Pace{}, "east", 5)
}

func TestControlGoesOnAfterARestartWithAnotherTick(t *testing.T) {
	c := newCourse(t)
	r := c.join()
	r.play(Pace{By: 1, Ring: true, To: "east"}, "east", 1)
	must(t, c.Close(t.Context()))
	r.until("the break", func() bool { return r.me.Status() == client.Searching })
	c.start(25 * time.Millisecond)
	r.play(Pace{By: 1, Ring: true}, "east", 2)
	if pose, _ := client.Predicted[transform.Local](r.me); pose.Position.X != 2 || r.effects != 2 || r.facts != 2 {
		t.Errorf("the runner is at %v, with %d effects and %d facts", pose.Position.X, r.effects, r.facts)
	}
}
