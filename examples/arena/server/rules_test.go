package server

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

var ada, bo, cy = game.Player{ID: "ada"}, game.Player{ID: "bo"}, game.Player{ID: "cy"}

var east, west, north = geom.XY(1, 0), geom.XY(-1, 0), geom.XY(0, -1)

// sector is one cell, alone and with no monsters.
type sector struct{ *gametest.Scenario }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSector(t *testing.T, name string) sector {
	g, err := Game(shared.Plugin(), SeedScenery)
	check(t, err)
	cell, _ := g.CellNamed(name)
	return sector{gametest.New(t, g, gametest.Named(name)).Seed(func(w *ecs.World) error { return SeedScenery(w, cell) })}
}

// join gives a player a hero, at a place.
func (s sector) join(player game.Player, x, y float64) ecs.Entity {
	hero := s.Visit(player.ID)
	ecs.Of[transform.Local](s.World()).Mut(hero).Position = geom.XY(x, y)
	return hero
}

// hold gives a player's input for some ticks, and returns the events.
func (s sector) hold(player game.Player, keys shared.Keys, ticks int) (events []game.Event) {
	for range ticks {
		events = append(events, s.Input(player, keys).Tick(shared.Tick).Events...)
	}
	return events
}

func get[T any](s sector, e ecs.Entity) T {
	value, _ := ecs.Of[T](s.World()).Get(e)
	return value
}

func only[E game.Event](events []game.Event) (found []E) {
	for _, event := range events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func TestRunning(t *testing.T) {
	for name, c := range map[string]struct{ from, way, want geom.Vec3 }{
		"in the open":         {geom.XY(8, 3), west, geom.XY(4, 3)},
		"with a forged input": {geom.XY(8, 3), geom.Vec3{X: -1000, Z: 50}, geom.XY(4, 3)},
		"along a wall":        {geom.XY(8, 1.5), geom.XY(-0.6, -0.8), geom.XY(5.6, 1.5)},
		"into a corner":       {geom.XY(2, 2), geom.XY(-1, -1), geom.XY(1.5, 1.5)},
	} {
		s := newSector(t, "arena-0-0")
		hero := s.join(ada, c.from.X, c.from.Y)
		s.hold(ada, shared.Keys{Way: c.way}, 30)
		if got := get[transform.Local](s, hero).Position; !(got.Sub(c.want).Length() < 1e-4) {
			t.Errorf("%s, a hero ends at %v, want %v", name, got, c.want)
		}
	}
}

func TestBoltsWoundUnlessAWallIsInTheWay(t *testing.T) {
	for y, want := range map[float64]int32{36: 70, 30.5: 100} {
		s := newSector(t, Town)
		s.join(ada, 36, y)
		target := s.join(bo, 27, y)
		s.hold(ada, shared.Keys{Aim: west, Bolt: true}, 30) // it reloads in 10 ticks
		s.hold(ada, shared.Keys{}, 40)
		if got := get[shared.Health](s, target).Left; got != want {
			t.Errorf("at Y = %g the target has %d health, want %d", y, got, want)
		}
	}
}

func TestABeamHitsWhatThePlayerSaw(t *testing.T) {
	for lag, want := range map[int]int{0: 0, 12: 1} {
		s := newSector(t, Town)
		s.join(ada, 36, 36)
		s.join(bo, 31, 37)
		s.Watch(ada)
		s.hold(bo, shared.Keys{Way: north}, 20) // he crosses her line of fire in the eighth tick
		s.Lag(ada, shared.Tick*time.Duration(lag))
		if hits := only[shared.Hit](s.hold(ada, shared.Keys{Aim: west, Beam: true}, 1)); len(hits) != want {
			t.Errorf("with a lag of %d ticks the hits are %v, want %d", lag, hits, want)
		}
	}
}

func TestAKillScoresOnceAndTheFallenComeBack(t *testing.T) {
	s := newSector(t, Town)
	hero := s.join(ada, 34, 36)
	target := s.join(bo, 31, 36)
	fatal := shared.Struck{By: "ada", Target: target, Damage: 150}
	s.Given(fatal, fatal)
	if kills := get[shared.Hero](s, hero).Kills; kills != 1 {
		t.Errorf("Ada has %d kills", kills)
	}
	if events := s.hold(bo, shared.Keys{Aim: east, Beam: true}, 1); len(events) > 0 {
		t.Errorf("a fallen hero has caused %v", events)
	}
	if hits := only[shared.Hit](s.hold(ada, shared.Keys{Aim: west, Beam: true}, 1)); len(hits) > 0 {
		t.Errorf("a fallen hero has stopped a beam: %v", hits)
	}
	s.Wait(heroDowntime).Then(revived{Target: target})
	s.hold(bo, shared.Keys{Way: north}, 15)
	health, at := get[shared.Health](s, target), get[transform.Local](s, target).Position
	if health.Left != 100 || at.X != 36 || math.Abs(at.Y-34) > 1e-4 {
		t.Errorf("after running from the start, Bo has %v at %v", health, at)
	}
}

func TestItemsAreStackedAndUsedUp(t *testing.T) {
	s := newSector(t, Town)
	hero := s.join(ada, 36, 36)
	potion := shared.Use{Kind: shared.Potion}
	s.When(ada, potion).ThenRejected("you have none")
	s.Seed(func(w *ecs.World) error {
		w.Spawn(shared.Loot{Kind: shared.Potion}, transform.At(36, 37, 0))
		w.Spawn(shared.Loot{Kind: shared.Potion}, transform.At(37, 36, 0))
		return nil
	})
	s.hold(ada, shared.Keys{}, 2)
	s.When(ada, potion).ThenRejected("you are not hurt")
	s.When(ada, shared.Use{Kind: "sword"}).ThenRejected("you have none")
	s.Given(shared.Struck{Target: hero, Damage: 70})
	for _, want := range []int32{80, 100} {
		check(t, s.When(ada, potion).Result.Err())
		if got := get[shared.Health](s, hero).Left; got != want {
			t.Errorf("after a potion the health is %d, want %d", got, want)
		}
	}
	s.When(ada, potion).ThenRejected("you have none")
}

func TestPlayersAreSentOnlyWhatIsNear(t *testing.T) {
	s := newSector(t, Town)
	s.join(ada, 25, 25)
	near, far := s.join(bo, 30, 25), s.join(cy, 47, 47)
	s.Tick(shared.Tick)
	watcher := s.Watch(ada)
	s.Given(shared.Struck{Target: near, Damage: 1}, shared.Struck{Target: far, Damage: 1})
	if heard := only[shared.Hit](watcher.Heard()); !slices.Equal(heard, []shared.Hit{{Target: near}}) {
		t.Errorf("Ada has heard %v", heard)
	}
}

func TestPartiesAndGatesMustBeWithinReach(t *testing.T) {
	s := newSector(t, Town)
	s.join(ada, 36, 36)
	s.join(bo, 30, 36)
	s.Tick(shared.Tick)
	s.When(ada, shared.JoinParty{Player: "bo"}).ThenRejected("too far")
	s.When(ada, shared.Travel{}).ThenRejected("no gate")
	s.When(cy, shared.Travel{}).ThenRejected("not here")
}
