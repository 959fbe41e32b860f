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
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

var ada, bo = game.Player{ID: "ada"}, game.Player{ID: "bo"}

var east, west, north = geom.XY(1, 0), geom.XY(-1, 0), geom.XY(0, -1)

// sector is one of the arena's, with its walls and no monsters.
type sector struct{ *gametest.Scenario }

func newSector(t *testing.T, name string) sector {
	g, err := Game(shared.Plugin())
	if err != nil {
		t.Fatal(err)
	}
	return sector{gametest.New(t, g, gametest.Named(name)).Seed(func(w *ecs.World) error {
		SeedWalls(w)
		return nil
	})}
}

// join gives a player a hero in the lobby, at a place.
func (s sector) join(player game.Player, x, y float64) ecs.Entity {
	s.Given(game.Joined{Player: player.ID})
	hero, _ := s.World().Lookup(heroKey(player.ID))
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
		"in the open":         {geom.XY(-3, -2), west, geom.XY(-7, -2)},
		"with a forged input": {geom.XY(-3, -2), geom.Vec3{X: -1000, Z: 50}, geom.XY(-7, -2)},
		"along a wall":        {geom.XY(-3, -13.5), geom.XY(-0.6, -0.8), geom.XY(-5.4, -13.5)},
		"into a corner":       {geom.XY(-21, -13), geom.XY(-1, -1), geom.XY(-21.5, -13.5)},
	} {
		s := newSector(t, Lobby)
		hero := s.join(ada, c.from.X, c.from.Y)
		s.hold(ada, shared.Keys{Way: c.way}, 30)
		if got := get[transform.Local](s, hero).Position; !(got.Sub(c.want).Length() < 1e-4) {
			t.Errorf("%s, a hero ends at %v, want %v", name, got, c.want)
		}
	}
}

func TestBoltsWoundUnlessAWallIsInTheWay(t *testing.T) {
	for y, want := range map[float64]int32{-2: 70, -5: 100} {
		s := newSector(t, Lobby)
		s.join(ada, -3, y)
		target := s.join(bo, -12, y)
		s.hold(ada, shared.Keys{Aim: west, Bolt: true}, 30) // it reloads in 10 ticks
		s.hold(ada, shared.Keys{}, 40)
		if got := get[shared.Health](s, target).Left; got != want {
			t.Errorf("at Y = %g the target has %d health, want %d", y, got, want)
		}
	}
}

func TestABeamHitsWhatThePlayerSaw(t *testing.T) {
	for lag, want := range map[int]int{0: 0, 12: 1} {
		s := newSector(t, Lobby)
		s.join(ada, -3, -2)
		s.join(bo, -8, -1)
		s.Watch(ada)
		s.hold(bo, shared.Keys{Way: north}, 20) // he crosses her line of fire in the eighth tick
		s.Lag(ada, shared.Tick*time.Duration(lag))
		if hits := only[shared.Hit](s.hold(ada, shared.Keys{Aim: west, Beam: true}, 1)); len(hits) != want {
			t.Errorf("with a lag of %d ticks the hits are %v, want %d", lag, hits, want)
		}
	}
}

func TestAKillScoresOnceAndTheFallenComeBack(t *testing.T) {
	s := newSector(t, Lobby)
	s.join(ada, -5, -2)
	target := s.join(bo, -8, -2)
	fatal := shared.Hit{By: "ada", Target: target, Damage: 150}
	s.Given(fatal, fatal)
	entry, _ := s.World().Lookup(scoreKey("ada"))
	if kills := get[shared.Score](s, entry).Kills; kills != 1 {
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
	if health.Left != 100 || at.X != -3 || math.Abs(at.Y+4) > 1e-4 {
		t.Errorf("after running from the start, Bo has %v at %v", health, at)
	}
}

func TestMonstersBiteOnlyThoseWhoArePlaying(t *testing.T) {
	s := newSector(t, Lobby)
	s.Seed(func(w *ecs.World) error {
		seedMonsters(w, Lobby)
		return nil
	})
	hero := s.join(ada, -16, -3)
	s.Given(game.Left{Player: "ada"})
	for range 180 {
		s.Tick(shared.Tick).Then()
	}
	s.Given(game.Joined{Player: "ada"})
	if bites := only[shared.Hit](s.hold(ada, shared.Keys{}, 300)); len(bites) == 0 || bites[0].Target != hero {
		t.Errorf("the bites are %v", bites)
	}
}

func TestAPlayerHasOneHeroWhichCrossesBorders(t *testing.T) {
	s := newSector(t, Lobby)
	hero := s.join(ada, -0.2, -2)
	s.hold(ada, shared.Keys{Way: east}, 2)
	if want := []gametest.Message{{To: "north-east", Root: hero}}; !slices.Equal(s.Sent(), want) {
		t.Errorf("the sector has sent %v, want %v", s.Sent(), want)
	}
	s.Seed(func(w *ecs.World) error { return w.Destroy(hero) }) // as if it had left
	for _, s := range []sector{s, newSector(t, "north-east")} {
		s.Given(game.Joined{Player: "ada"})
		if _, found := s.World().Lookup(heroKey("ada")); found {
			t.Error("Ada has a second hero")
		}
	}
}

func TestABeamGoesOnOverABorderAndItsKillIsSentToTheLobby(t *testing.T) {
	lobby, beyond := newSector(t, Lobby), newSector(t, "north-east")
	lobby.join(ada, -3, -2)
	lobby.hold(ada, shared.Keys{Aim: east, Beam: true}, 1)
	if sent := lobby.Sent(); len(sent) != 1 || sent[0].To != "north-east" {
		t.Fatalf("the lobby has sent %v", sent)
	}
	beyond.Seed(func(w *ecs.World) error {
		w.Spawn(shared.Health{Left: shared.BeamDamage}, spatial.Sphere{Radius: 0.5}, transform.At(9, -2, 0))
		return nil
	})
	beyond.Given(lobby.Sent()[0].Event).Tick(shared.Tick)
	if want := []gametest.Message{{To: Lobby, Event: scored{Player: "ada"}}}; !slices.Equal(beyond.Sent(), want) {
		t.Errorf("the sector beyond has sent %v, want %v", beyond.Sent(), want)
	}
}
