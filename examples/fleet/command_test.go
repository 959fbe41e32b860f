package fleet

import (
	"math"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
)

func TestAPlayerSteersOnlyTheirOwnShip(t *testing.T) {
	f := flown(t, Config{Sectors: 4}, 0)
	rejected := func(got game.Result, reason string) {
		t.Helper()
		if got.Status != game.Rejected || !strings.Contains(got.Reason, reason) {
			t.Errorf("got %+v, want a rejection with %q", got, reason)
		}
	}
	if got := f.give("ann", shared.Launch{}); got.Status != game.Applied || f.census().Entities != 1 || f.fly(1).census().Entities != builtInEntities {
		t.Fatalf("%+v gave %+v", got, f.census())
	}
	rejected(f.give("bob", shared.Steer{Speed: 1}), "no ship")
	rejected(f.give("ann", shared.Steer{Speed: shared.MaxSpeed + 1}), "the speed must be")
	rejected(f.give("ann", shared.Steer{Speed: -1}), "the speed must be")
	rejected(f.give("ann", shared.Steer{Heading: 7}), "the heading must be")

	before := f.courses()[-1]
	f.give("ann", shared.Steer{Heading: math.Pi / 2, Speed: 300})
	if after := f.courses()[-1]; after.position != before.position || after.velocity.Sub(geom.XY(0, 300)).Length() > 1e-9 {
		t.Errorf("steering made %+v into %+v", before, after)
	}
	for ticks := 0; len(f.courses()) == 1; ticks++ {
		if must(t, f.Host().Step(t.Context())); ticks > 200 {
			t.Fatal("the ship has not left")
		}
	}
	rejected(f.give("ann", shared.Steer{}), "crossing a border")

	f.fly(0)
	at, _ := f.Host().Locate(shared.ShipKey("ann"))
	rejected(f.give("ann", shared.Launch{}), "a ship already")
	elsewhere, err := f.Host().Submit(t.Context(), at.Sector, host.Command{Player: game.Player{ID: "ann"}, ID: 100, Payload: shared.Launch{}})
	must(t, err)
	rejected(elsewhere, "home sector")
	if got := f.give("ann", shared.Steer{}); got.Status != game.Applied || f.courses()[-1].velocity.Length() != 0 {
		t.Errorf("stopping in the next sector: %+v", got)
	}
}

func TestAShipThatNobodySteersIsScrapped(t *testing.T) {
	f := flown(t, Config{Sectors: 4}, 0)
	for _, player := range []string{"ann", "bob", "cy", "di"} {
		f.give(player, shared.Launch{})
	}
	f.fly(300) // so that some are away from home
	for index := range 4 {
		must(t, f.Host().Do(t.Context(), f.Grid().Place(index).Name(), func(w *ecs.World) error {
			for _, row := range ecs.NewQuery1[adrift](w).All() {
				row.Get().Seconds += scrapAfter.Seconds() - 7
			}
			return nil
		}))
	}
	f.give("ann", shared.Steer{Speed: 300})
	if c := f.fly(60).census(); c.Ships != 4 {
		t.Fatalf("before their time, %d ships are left", c.Ships)
	}
	if c := f.fly(120).census(); c.Ships != 1 || c.Entities != builtInEntities {
		t.Fatalf("after it, there is %+v", c)
	}
	for player, want := range map[string]game.Status{"ann": game.Rejected, "bob": game.Applied, "cy": game.Applied, "di": game.Applied} {
		if got := f.give(player, shared.Launch{}); got.Status != want {
			t.Errorf("%s launches again: %+v", player, got)
		}
	}
}
