package main

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// oneStepFromExit returns a game whose next tick ends its first level.
func oneStepFromExit(t *testing.T) *game {
	t.Helper()
	g, err := newGame(io.Discard, []level{{name: "wet", length: 2, rats: 1, damp: true}, {name: "dry", length: 9, rats: 6}})
	must(t, err)
	must(t, g.runner.Step())
	return g
}

func TestOutput(t *testing.T) {
	var out strings.Builder
	must(t, run(&out))
	want := `player 3v0 enters the cellar at tick 0: health 100, lantern 2v0 has oil 20
player 3v0 leaves the cellar at tick 3: health 95, lantern 2v0 has oil 17
  carried 2 entities, cleared 1 reference(s)
player 3v0 enters the tunnel at tick 0: health 95, lantern 2v0 has oil 17
player 3v0 leaves the tunnel at tick 4: health 75, lantern 2v0 has oil 13
  carried 2 entities, cleared 1 reference(s)
player 3v0 enters the tower at tick 0: health 75, lantern 2v0 has oil 13
player 3v0 leaves the tower at tick 2: health 75, lantern 2v0 has oil 11
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestTravellersArriveWhole(t *testing.T) {
	g := oneStepFromExit(t)
	old := g.world
	if p, _ := ecs.Of[Player](old).Get(g.player); p.Foe == 0 || !ecs.Of[Soaked](old).Has(g.player) {
		t.Fatal("the player has nothing to leave behind")
	}
	must(t, g.runner.Step())
	w := g.world
	if w == old || old.Len() != 0 || w.Len() != 8 {
		t.Fatalf("the old level has %d entities and the current one %d, want 0 and 8", old.Len(), w.Len())
	}
	if p, _ := ecs.Of[Player](w).Get(g.player); p != (Player{Health: 95, Light: g.lantern}) {
		t.Errorf("the player is %+v", p)
	}
	if e, _ := w.Lookup("player"); e != g.player {
		t.Errorf("the key names %v", e)
	}
	if parent, _ := w.Parent(g.lantern); parent != g.player {
		t.Errorf("the lantern belongs to %v", parent)
	}
	names, err := w.Components(g.player)
	must(t, err)
	if slices.Contains(names, "Soaked") || slices.Contains(names, "AtExit") {
		t.Errorf("the player brought %v", names)
	}
	must(t, g.runner.Step())
	if pose, _ := ecs.Of[transform.WorldPose](w).Get(g.lantern); pose.Translation() != geom.XY(1.5, 1) {
		t.Errorf("a step into the level, the lantern is at %v", pose.Translation())
	}
}

func TestTheOldTickFinishesFirst(t *testing.T) {
	g := oneStepFromExit(t)
	old := g.world
	schedule.Of(old).Add("last", schedule.In(schedule.Store)).Run(func(schedule.Tick) {
		if g.world != old {
			t.Error("the world changed inside a tick")
		}
		ecs.Of[Lantern](old).Mut(g.lantern).Oil = 77
	})
	must(t, g.runner.Step())
	if l, _ := ecs.Of[Lantern](g.world).Get(g.lantern); g.world == old || l.Oil != 77 {
		t.Errorf("the last system's write did not cross: %+v", l)
	}
}

func TestUnreservedIDsAreTaken(t *testing.T) {
	g := oneStepFromExit(t)
	next, err := g.levels[1].build(nil, func() {})
	must(t, err)
	if _, err := snapshot.Transfer(g.world, next, []ecs.Entity{g.player, g.lantern}); !errors.Is(err, ecs.ErrIDInUse) {
		t.Errorf("got %v, want ErrIDInUse", err)
	}
}

func TestFailedTransitionKeepsTheOldLevel(t *testing.T) {
	g := oneStepFromExit(t)
	old := g.world
	must(t, old.Destroy(g.lantern))
	if err := g.runner.Step(); !errors.Is(err, ecs.ErrDead) {
		t.Errorf("got %v, want ErrDead", err)
	}
	if g.world != old || !old.Alive(g.player) || len(g.levels) != 2 {
		t.Error("the game left the old level")
	}
}
