//go:build !js

package host_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

type (
	gridDeer struct {
		Name string
		Mate ecs.Entity
	}
	// gridSpot is answered with what a validate finds near a place.
	gridSpot struct{ At geom.Vec3 }
)

func gridGame(t *testing.T) *game.Game {
	p := game.NewPlugin("park", "1.0.0")
	game.DefineComponent[gridDeer](p, "Deer", game.Replicated())
	game.Configure[transform.Local](p, game.Replicated(), game.Quantized("Position", 0.5))
	game.Grid(p, "park", game.Cells(1000, 1000, 100), game.Wrapping())
	game.Roam[gridDeer](p)
	game.DefineCommand[gridSpot](p, "Spot")
	game.Handle(p, func(c *game.Check, spot gridSpot) (string, error) {
		hits := c.Space().Within(nil, spot.At, 5, spatial.With[gridDeer]())
		if len(hits) != 1 {
			return "", fmt.Errorf("%d deer", len(hits))
		}
		deer, _ := game.Get[gridDeer](c, hits[0].Entity)
		pose, _ := game.Pose(c, hits[0].Entity)
		key, _ := c.Key(hits[0].Entity)
		return "", fmt.Errorf("%s %s %v %v", deer.Name, key, pose[0][3], hits[0].Ghost)
	}, func(*game.Decision, gridSpot, string) error { return errors.New("unreached") })
	g, err := game.New(p)
	succeed(t, err)
	return g
}

// crossTheSeam has a deer of the first cell walk west, into a cell that does not exist yet. wait returns once done holds.
func crossTheSeam(t *testing.T, s *site, wait func(what string, done func() bool)) {
	const first, last = "park-0-0", "park-999-0"
	var id uint64
	spots := func(sector string, x float64, want string) {
		t.Helper()
		wait(sector+" finds "+want, func() bool {
			id++
			return s.insist(sector, "ada", id, gridSpot{geom.XY(x, 50)}).Reason == want
		})
	}
	var deer ecs.Entity
	s.do(first, func(w *ecs.World) error {
		deer = w.Spawn(transform.At(1, 50, 0), gridDeer{Name: "fawn"})
		return w.SetKey(deer, "deer/1")
	})
	spots(first, 0, "fawn deer/1 1 false")
	s.do(first, func(w *ecs.World) error { return ecs.Of[transform.Local](w).Set(deer, transform.At(-2, 50, 0)) })
	spots(first, 0, "fawn deer/1 -2 true")
	spots(last, 100_000, "fawn deer/1 99998 false")
	s.do(last, func(w *ecs.World) error {
		deer, _ = w.Lookup("deer/1")
		ecs.Of[gridDeer](w).Mut(deer).Name = "stag"
		return nil
	})
	spots(first, 0, "stag deer/1 -2 true")

	// A stored and replicated value may name a ghost.
	s.do(first, func(w *ecs.World) error {
		ghost := spatial.Of(w).Now().Within(nil, geom.XY(0, 50), 5)[0].Entity
		if seen, ok := game.GetGhost[gridDeer](game.SectorOf(w), ghost); !ok || seen.Name != "stag" {
			t.Errorf("a system reads %v", seen)
		}
		w.Spawn(transform.At(50, 101, 0), gridDeer{Name: "doe", Mate: ghost})
		return nil
	})
	wait("the doe has gone north", func() bool { return len(s.Sectors()) == 3 })
	succeed(t, s.Unload(t.Context(), last))
	spots(first, 0, "0 deer")
}

func TestAGridOnAManualHost(t *testing.T) {
	s := startHost(t, host.Config{Game: gridGame(t), Manual: true, Interval: 100 * time.Millisecond})
	crossTheSeam(t, s, func(what string, done func() bool) {
		t.Helper()
		for steps := 0; !done(); steps++ {
			if steps == 40 {
				t.Fatalf("gave up waiting until %s", what)
			}
			succeed(t, s.Step(t.Context()))
		}
	})
}

// slowly is eventually for a test that gives a command at each try.
func slowly(t *testing.T) func(string, func() bool) {
	return func(what string, done func() bool) {
		t.Helper()
		eventually(t, what, func() bool {
			time.Sleep(50 * time.Millisecond)
			return done()
		})
	}
}

func TestAGridOnALiveHost(t *testing.T) {
	t.Parallel()
	crossTheSeam(t, startHost(t, host.Config{Game: gridGame(t)}), slowly(t))
}

func TestClusterCarriesGhostsBetweenHosts(t *testing.T) {
	r, g := newRing(t, patient), gridGame(t)
	a, b := r.join("a", g), r.join("b", g)
	const herd = 3000 // far more than a post holds
	succeed(t, a.Add(t.Context(), "park-0-0", func(w *ecs.World) error {
		for range herd {
			w.Spawn(transform.At(95, 50, 0), gridDeer{Name: "one of many"})
		}
		return nil
	}))
	succeed(t, b.Add(t.Context(), "park-1-0", nil))
	a.sees(map[string]int{"a": 1, "b": 1})
	ghosts := func(want int) func() bool {
		return func() bool {
			found := -1
			for _, s := range []*site{a, b} {
				_ = s.Peek(t.Context(), "park-1-0", func(w *ecs.World) error { // only its host can
					found = len(spatial.Of(w).Now().Within(nil, geom.XY(100, 50), 10, spatial.With[gridDeer]()))
					return nil
				})
			}
			return found == want
		}
	}
	slowly(t)("the herd is seen", ghosts(herd))
	a.tap().mute.Store(true)
	slowly(t)("the herd has expired", ghosts(0))
	a.tap().mute.Store(false)
	slowly(t)("the herd is back", ghosts(herd))
}
