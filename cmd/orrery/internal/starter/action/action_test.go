package action_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"

	"github.com/orrery/orrery/cmd/orrery/internal/starter/action"
	"github.com/orrery/orrery/cmd/orrery/internal/starter/mygame/walkers"
)

const tick = 50 * time.Millisecond

var ada, bo = game.Player{ID: "ada"}, game.Player{ID: "bo"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// duel returns a sector in which Ada faces Bo from three units away, and their walkers.
func duel(t *testing.T) (s *gametest.Scenario, adas, bos ecs.Entity) {
	t.Helper()
	g, err := game.New(action.Plugins()...)
	must(t, err)
	s = gametest.New(t, g, gametest.Named(walkers.Start)).Seed(action.Build)
	adas, bos = s.Visit(ada.ID), s.Visit(bo.ID)
	s.Given(game.Joined{Player: ada.ID}, game.Joined{Player: bo.ID})
	s.Seed(func(w *ecs.World) error { return ecs.Of[transform.Local](w).Set(bos, transform.At(8, 5, 0)) })
	s.Watch(ada)
	s.Tick(tick)
	return s, adas, bos
}

func position(s *gametest.Scenario, e ecs.Entity) geom.Vec3 {
	pose, _ := ecs.Of[transform.Local](s.World()).Get(e)
	return pose.Position
}

func TestAZapHitsWhatItsPlayerSaw(t *testing.T) {
	s, adas, bos := duel(t)
	for range 3 {
		s.Input(bo, action.Keys{Y: -1}).Tick(tick) // Bo leaves the line of fire
	}
	s.Lag(ada, 3*tick).Input(ada, action.Keys{Zap: true})
	s.Tick(tick).Then(action.Fired{Walker: adas}, action.Struck{Walker: bos}, action.Beaten{})
}

func TestAZapMissesWhatItsPlayerSawLeave(t *testing.T) {
	s, adas, _ := duel(t)
	for range 3 {
		s.Input(bo, action.Keys{Y: -1}).Tick(tick)
	}
	s.Input(ada, action.Keys{Zap: true}).Tick(tick).Then(action.Fired{Walker: adas})
}

func TestAnInputOfAnyLengthGoesOneStride(t *testing.T) {
	for _, length := range []float64{5e-324, 1, math.MaxFloat64} {
		s, adas, _ := duel(t)
		s.Input(ada, action.Keys{X: -length, Y: length}).Tick(tick)
		if gone := position(s, adas).Sub(geom.XY(5, 5)).Length(); !(math.Abs(gone-0.3) < 1e-9) {
			t.Errorf("an input of %v has moved the walker by %v", length, gone)
		}
	}
}

func TestThePillarStopsAWalker(t *testing.T) {
	s, adas, _ := duel(t)
	s.Input(ada, slices.Concat(slices.Repeat([]any{action.Keys{Y: 1}}, 10), slices.Repeat([]any{action.Keys{X: 1}}, 20))...)
	for range 30 {
		s.Tick(tick)
	}
	if at := position(s, adas); at.X < 8.29 || at.X > 8.61 {
		t.Errorf("the walker is at %v", at)
	}
}

func TestAHeldKeyThrowsOneDartWhichStrikesOnce(t *testing.T) {
	s, adas, bos := duel(t)
	var events []game.Event
	for range 10 {
		events = append(events, s.Input(ada, action.Keys{Throw: true}).Tick(tick).Events...)
	}
	if want := []game.Event{action.Fired{Walker: adas}, action.Struck{Walker: bos}, action.Beaten{}}; !slices.Equal(events, want) {
		t.Errorf("the events are %#v", events)
	}
	if at := position(s, bos); at != geom.XY(2, 1) {
		t.Errorf("Bo is at %v", at)
	}
}
