package controller_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/replication/pilot"
	"github.com/orrery/orrery/transform"
)

func TestLoneMovementIsSmoothAndNeverCorrected(t *testing.T) {
	r, c := play(t)
	r.run(5*time.Second, c.glide(1.2))
	c.expectCorrections(0)
	c.expectEveryInput()
}

func TestAnInputShowsWithinATick(t *testing.T) {
	r, c := play(t)
	c.next.Way = 0
	r.run(time.Second)
	rest := drawn[Trail](c)[0]
	c.next.Way = 1
	r.run(tick + 2*grain)
	if drawn[Trail](c)[0].X <= rest.X {
		t.Error("the hero has not moved")
	}
}

func TestPacingMakesUpForADriftingClock(t *testing.T) {
	for _, rate := range []float64{0.95, 1, 1.05} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			r := newRig(t)
			c := r.open(r.game, "west")
			c.rate = rate
			r.run(5 * time.Second)
			r.sectors["west"].TakeInputCounts()
			most := 0
			r.run(10*time.Second, func() { most = max(most, c.Pilot.Unconsumed()) })
			// The round trip and the wait for a frame take up to 8 ticks. Unpaced, the clocks would part by 25.
			if counts := r.sectors["west"].TakeInputCounts(); counts.Waits > 10 || most > 14 {
				t.Errorf("the server has %+v, and up to %d inputs were unconsumed", counts, most)
			}
			c.expectCorrections(0)
		})
	}
}

func TestAStallStopsTheHeroAndPilesNothingUp(t *testing.T) {
	for _, length := range []time.Duration{200 * time.Millisecond, 600 * time.Millisecond, 4 * time.Second} {
		t.Run(length.String(), func(t *testing.T) {
			r, c := play(t)
			c.stalled = true
			r.run(length)
			if got := c.Pilot.Unconsumed(); got > 75 {
				t.Errorf("%d inputs are unconsumed", got)
			}
			c.stalled = false
			r.run(4 * time.Second)
			if got := c.Pilot.Unconsumed(); got > 12 {
				t.Errorf("%d inputs are still unconsumed", got)
			}
			r.run(time.Second, c.glide(1.2))
			c.expectCorrections(0)
		})
	}
}

func TestAPauseIsNotMadeUp(t *testing.T) {
	r, c := play(t)
	c.paused = true
	r.run(2 * time.Second)
	before := c.next.N
	c.paused = false
	r.run(grain)
	if got := c.next.N - before; got != 1 {
		t.Errorf("%d inputs are sampled at once", got)
	}
	r.run(time.Second)
	c.expectCorrections(0)
}

func TestHandoffsLoseNothingInEitherOrderOfNews(t *testing.T) {
	for name, setUp := range map[string]func(*tab){
		"unwatched":        func(*tab) {},
		"watched":          func(c *tab) { c.watch("east") },
		"west is the late": func(c *tab) { c.watch("east"); c.lateNews["west"] = 120 * time.Millisecond },
		"east is the late": func(c *tab) { c.watch("east"); c.lateNews["east"] = 120 * time.Millisecond },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c := r.open(r.game, "west")
			setUp(c)
			r.run(time.Second)
			var shots []uint32
			fire := func() {
				if c.next.N%3 == 0 && !c.next.Fire {
					c.next.Fire, shots = true, append(shots, c.next.N+1)
				}
			}
			for n := range 6 {
				to := r.names[1-n%2]
				r.handOff(to)
				r.run(600*time.Millisecond+time.Duration(n)*grain, c.glide(1.2), fire)
				if home, _ := c.Pilot.Home(); home != to {
					t.Fatalf("the pilot goes by %s, want %s", home, to)
				}
			}
			r.run(2 * tick)
			c.expectEveryInput()
			c.expectCorrections(0)
			if !slices.Equal(c.shots, shots) {
				t.Errorf("the effects are %v, want %v", c.shots, shots)
			}
		})
	}
}

func TestThePilotFollowsAHeroThatPassesThrough(t *testing.T) {
	r, c := play(t)
	check := c.glide(1.2)
	for _, to := range []string{"east", "west", "east"} {
		r.handOff(to)
		r.run(2*tick, check)
	}
	r.run(time.Second, check)
	c.expectEveryInput()
	c.expectCorrections(0)
}

func TestARefusedHandoffLosesNothing(t *testing.T) {
	r, c := play(t)
	r.handOff("closed")
	r.run(time.Second, c.glide(1.2))
	if home, _ := c.Pilot.Home(); home != "west" || c.Pilot.Needs("closed") {
		t.Errorf("the pilot goes by %q, and is bound for %q", home, c.Pilot.Bound())
	}
	c.expectEveryInput()
	c.expectCorrections(0)
}

func TestTheNewerTabSteersUntilItFallsSilent(t *testing.T) {
	r, first := play(t)
	second := r.open(r.game, "west")
	expect := func(a, b pilot.Status) {
		t.Helper()
		r.run(time.Second)
		r.run(time.Second, func() {
			if first.Pilot.Status() != a || second.Pilot.Status() != b {
				t.Fatalf("at %v the statuses are %d and %d", r.now, first.Pilot.Status(), second.Pilot.Status())
			}
		})
	}
	expect(pilot.Yielded, pilot.Active)
	// The first draws the hero like any other entity, across a border too.
	r.handOff("east")
	r.run(time.Second, func() {
		if heroes := drawn[Trail](first); len(heroes) != 1 || first.Predictor.Hero() != nil {
			t.Fatalf("at %v the first tab draws %v", r.now, heroes)
		}
	})
	second.paused = true
	expect(pilot.Active, pilot.Yielded)
}

func TestABreakStartsANewStream(t *testing.T) {
	r, c := play(t)
	old := c.Pilot.Stream()
	c.reconnect()
	if c.Pilot.Unconsumed() != 0 || c.Pilot.Due(c.now()+time.Second) {
		t.Fatal("inputs outlast a break")
	}
	r.run(time.Second)
	if _, state := c.Pilot.Home(); state.Stream <= old || state.Stream != c.Pilot.Stream() || state.Stopped {
		t.Fatalf("after the stream %d the state is %+v", old, state)
	}
	r.run(time.Second, c.glide(1.2))
	c.expectCorrections(0)
}

func TestARespawnedHeroIsFoundAndDoesNotGlide(t *testing.T) {
	for _, where := range []string{"west", "east"} {
		t.Run(where, func(t *testing.T) {
			r, c := play(t, "east")
			r.run(3 * time.Second)
			r.editHero(func(w *ecs.World, e ecs.Entity) error { return w.Destroy(e) })
			r.edit(where, spawnHero)
			r.run(600*time.Millisecond, func() {
				for _, at := range drawn[Trail](c) {
					if at.X > 2 && at.X < 10 {
						t.Fatalf("at %v a hero is drawn at %v", r.now, at)
					}
				}
			})
			if home, state := c.Pilot.Home(); home != where || state.Consumed == 0 {
				t.Errorf("the pilot goes by %q, with %+v", home, state)
			}
			c.expectCorrections(0)
		})
	}
}

func push(w *ecs.World, e ecs.Entity) error {
	ecs.Of[transform.Local](w).Mut(e).Position.Y++
	return nil
}

func TestAWrongPredictionIsCountedNamedAndEased(t *testing.T) {
	r, c := play(t)
	r.editHero(push)
	last := 0.0
	r.run(time.Second, func() {
		y := drawn[Trail](c)[0].Y
		if y < last || y > last+0.06 {
			t.Fatalf("the hero is drawn at %v after %v", y, last)
		}
		last = y
	})
	c.expectCorrections(1)
	if _, got := c.Predictor.Corrections(); got.Type != "transform.Local" || got.Field != "Position.Y" || math.Abs(last-1) > 1e-3 {
		t.Errorf("the correction is %+v, and the hero is drawn at %v", got, last)
	}

	c.Predictor.Teleport = 0.5
	r.editHero(push)
	r.run(time.Second, func() {
		if y := drawn[Trail](c)[0].Y; y > 1.01 && y < 1.99 {
			t.Fatalf("a teleport passes %v", y)
		}
	})
	c.expectCorrections(2)
}

func TestWithoutPredictionInputsFlowAndEffectsComeOnce(t *testing.T) {
	for _, name := range []string{"switched off", "another step"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var c *tab
			if name == "switched off" {
				c = r.open(r.game, "west", "east")
				c.SetPrediction(0, false)
			} else {
				c = r.open(newGame(t, 2), "west", "east")
			}
			r.run(2 * time.Second)
			c.next.Fire = true
			r.run(3 * tick)
			if c.Predictor.Hero() != nil || len(c.shots) != 0 || c.Predictor.Mismatched() != (name == "another step") {
				t.Fatalf("the hero is %v, and the effects are %v", c.Predictor.Hero(), c.shots)
			}
			check := c.glide(2.5)
			r.run(time.Second, check)
			r.handOff("east")
			r.run(time.Second, check)
			c.expectEveryInput()
			if len(c.shots) != 1 {
				t.Errorf("the effects are %v", c.shots)
			}
		})
	}
}

func TestSwitchingPredictionRepeatsNoEffect(t *testing.T) {
	r, c := play(t)
	for _, on := range []bool{false, true} {
		c.next.Fire = true
		r.run(2 * tick)
		c.SetPrediction(c.now(), on)
		r.run(time.Second)
	}
	if len(c.shots) != 2 || c.Predictor.Hero() == nil {
		t.Errorf("the effects are %v", c.shots)
	}
	c.expectCorrections(0)
}

// flight runs until a bolt's life is well over, and returns how far it was drawn to fly. It fails if that is drawn twice,
// flickers or jerks.
func flight(r *rig, c *tab) (distance float64) {
	ended := false
	r.run(2*boltLife*tick, func() {
		bolts := drawn[Bolt](c)
		if len(bolts) == 0 {
			ended = true
			return
		}
		pace := (bolts[0].Y - distance) / grain.Seconds() / boltSpeed
		if len(bolts) > 1 || ended || distance > 0 && (pace < -0.5 || pace > 2.5) {
			r.t.Fatalf("at %v the bolts are at %v, after %v", r.now, bolts, distance)
		}
		distance = bolts[0].Y
	})
	return distance
}

func TestAPredictedSpawnBecomesTheServers(t *testing.T) {
	const reach = (boltLife - 2) * boltSpeed * float64(tick) / float64(time.Second)
	for _, crossAfter := range []time.Duration{-1, 0, 4 * tick} {
		t.Run(crossAfter.String(), func(t *testing.T) {
			r, c := play(t, "east")
			c.next.Throw = true
			r.run(tick + grain)
			if len(drawn[Bolt](c)) != 1 {
				t.Fatal("the bolt does not show at once")
			}
			if crossAfter >= 0 {
				r.run(crossAfter)
				r.handOff("east")
			}
			if got := flight(r, c); got < reach-0.5 || len(c.Predictor.Spawns()) != 0 {
				t.Errorf("it flies %v of %v, and leaves %d spawns", got, reach, len(c.Predictor.Spawns()))
			}
		})
	}
}

func TestASpawnThatTheServerDoesNotMakeGoesAway(t *testing.T) {
	r, c := play(t)
	r.editHero(func(w *ecs.World, e ecs.Entity) error { return ecs.Of[Jammed](w).Set(e, Jammed{}) })
	c.next.Throw = true
	r.run(tick + grain)
	if got := flight(r, c); got == 0 || got > 3 || len(c.Predictor.Spawns()) != 0 {
		t.Errorf("it flies %v, and leaves %d spawns", got, len(c.Predictor.Spawns()))
	}
}

func TestASpawnThatWasNotPredictedShowsOnce(t *testing.T) {
	r, c := play(t)
	r.editHero(func(w *ecs.World, e ecs.Entity) error { return ecs.Of[Loose](w).Set(e, Loose{}) })
	c.next.Fire = true
	for len(drawn[Bolt](c)) == 0 && r.now < 2*time.Second {
		r.run(grain)
	}
	if got := flight(r, c); got < 7 {
		t.Errorf("it flies %v", got)
	}
}

func TestAnotherEntityGlidesAcrossABorder(t *testing.T) {
	for _, late := range []string{"", "west", "east"} {
		t.Run(late, func(t *testing.T) {
			r, c := play(t, "east")
			c.lateNews[late] = 60 * time.Millisecond
			r.run(2 * time.Second)
			var bolt ecs.Entity
			r.edit("west", func(w *ecs.World) error {
				bolt = w.Spawn(Bolt{Life: 1000}, transform.At(0, 0, 0))
				return nil
			})
			r.run(time.Second)
			r.edit("west", func(w *ecs.World) error {
				game.SectorOf(w).Handoff(bolt, "east")
				return nil
			})
			before := drawn[Bolt](c)[0].Y
			if got, want := flight(r, c)-before, 2*boltLife*tick.Seconds()*boltSpeed; math.Abs(got-want) > 1 {
				t.Errorf("it flies %v, want about %v", got, want)
			}
		})
	}
}

func TestAHurriedInputShowsAtOnceAndGainsNothing(t *testing.T) {
	r, c := play(t)
	c.next.Way = 0
	r.run(time.Second)
	for before := c.next.N; c.next.N == before; {
		r.run(grain)
	}
	rest, first := drawn[Trail](c)[0], c.next.N
	c.next.Way = 1
	c.Pilot.Hurry(c.now())
	r.run(2 * grain)
	if drawn[Trail](c)[0].X <= rest.X {
		t.Error("the hero has not moved")
	}
	r.run(100*tick, c.glide(1.2), func() { c.Pilot.Hurry(c.now()) })
	if got := c.next.N - first; got > 105 {
		t.Errorf("%d inputs are sampled in 100 ticks", got)
	}
	c.expectEveryInput()
	c.expectCorrections(0)
}
