package fleet

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

func TestShipsAndEntitiesAreConserved(t *testing.T) {
	for each, model := range map[int]*scene.Scene{builtInEntities: nil, 4: loadModel(t)} {
		// With 25 sectors, most first meet a ship when one arrives.
		for _, sectors := range []int{1, 2, 3, 4, 7, 25} {
			t.Run(fmt.Sprintf("%d entities, %d sectors", each, sectors), func(t *testing.T) {
				const ships = 10
				f := flown(t, Config{Ships: ships, Sectors: sectors, Model: model}, 0)
				for range 10 {
					if c := f.fly(60).census(); c.Ships != ships || c.Entities != ships*each || len(f.courses()) != ships {
						t.Fatalf("census %+v", c)
					}
				}
				if got := f.census().Handoffs; sectors == 1 && got != 0 || sectors > 1 && got < ships {
					t.Errorf("%d handoffs", got)
				}
			})
		}
	}
}

// ticksShort returns by how many ticks a ship is short of where its first course leads, and how far
// it is from that line.
func ticksShort(grid shared.Grid, start, end course, ticks int) (short, astray float64) {
	gap := start.position.Add(start.velocity.Scale(float64(ticks) / TickRate)).Sub(end.position)
	gap.X = math.Remainder(gap.X, float64(grid.Columns)*shared.SectorSize)
	gap.Y = math.Remainder(gap.Y, float64(grid.Rows)*shared.SectorSize)
	return gap.Dot(start.velocity) / start.velocity.Dot(start.velocity) * TickRate, gap.Cross(start.velocity.Normalize()).Length()
}

func TestShipsFlyStraightRoundTheGrid(t *testing.T) {
	for sectors, shape := range map[int]shared.Grid{1: {Columns: 1, Rows: 1}, 5: {Columns: 5, Rows: 1}, 12: {Columns: 4, Rows: 3}} {
		f := flown(t, Config{Ships: 30, Sectors: sectors}, 0)
		start, end := f.courses(), f.fly(600).courses()
		for number, c := range end {
			// Each crossing takes a tick, unless Halt has finished it.
			short, astray := ticksShort(shape, start[number], c, 600)
			if off := float64(c.crossings) - short; astray > 1e-6 || min(math.Abs(off), math.Abs(off-1)) > 1e-6 {
				t.Errorf("%d sectors: ship %d is %g ticks short and %g astray after %d crossings", sectors, number, short, astray, c.crossings)
			}
		}
	}
}

func TestEveryTickEndsWithShipsInsideTheirSectors(t *testing.T) {
	f := flown(t, Config{Ships: 1000, Sectors: 6}, 0)
	for range 10 {
		must(t, f.Host().Step(t.Context()))
		if len(f.courses()) == 1000 {
			t.Error("no ship is in transit")
		}
	}
}

func TestAShipThatCannotCrossRebounds(t *testing.T) {
	closed := game.NewPlugin("blockade", "1.0.0")
	game.AdmitTree(closed, func(*game.Check, ecs.Entity, string) error { return errors.New("the border is closed") })
	f := start(t, Config{Ships: 1, Sectors: 4}, Options{Plugins: []*game.Plugin{closed}})
	f.eachShip(func(w *ecs.World, root ecs.Entity) {
		ecs.Of[transform.Local](w).Mut(root).Position = geom.XY(shared.SectorSize-1, 3)
		ecs.Of[shared.Velocity](w).Mut(root).Vec3 = geom.XY(4*TickRate, -4*TickRate)
	})
	got := f.fly(1).courses()[0]
	if want := (course{geom.XY(shared.SectorSize-3, 1), geom.XY(-4*TickRate, 4*TickRate), 0}); got != want || f.census().Entities != builtInEntities {
		t.Errorf("the ship is %+v, want %+v", got, want)
	}
}

func TestReferencesSurviveCrossings(t *testing.T) {
	f := flown(t, Config{Ships: 30, Sectors: 4}, 600)
	if c := f.census(); c.Handoffs < 2*c.Ships {
		t.Fatalf("too few crossings: %+v", c)
	}
	f.eachShip(func(w *ecs.World, root ecs.Entity) {
		crossings := get[shared.Ship](w, root).Crossings
		for _, gun := range checkCrew(t, w, root) {
			at := func(ticks int) float64 {
				turned := gun.Rate * get[shared.Crew](w, gun.Gunner).Skill * float64(ticks) / TickRate
				return math.Abs(gun.Angle - math.Mod(turned, 2*math.Pi))
			}
			if min(at(600-crossings), at(601-crossings)) > 1e-9 {
				t.Errorf("after %d crossings a turret is %+v", crossings, gun)
			}
		}
	})
}

// checkCrew follows the ring of reliefs from the captain, past every gunner, and returns their turrets.
func checkCrew(t *testing.T, w *ecs.World, root ecs.Entity) (guns []shared.Turret) {
	t.Helper()
	ship, reportsTo := get[shared.Ship](w, root), ecs.RelationOf[shared.ReportsTo](w)
	person := get[shared.Crew](w, ship.Captain)
	if person.Post != root || reportsTo.SourceCount(ship.Captain) != turretsPerShip {
		t.Errorf("ship %d has lost its captain: %+v", ship.Number, person)
	}
	for range turretsPerShip {
		gunner := person.Relief
		person = get[shared.Crew](w, gunner)
		gun := get[shared.Turret](w, person.Post)
		owner, _ := w.Parent(gunner)
		if gun.Gunner != gunner || gun.Rate == 0 || owner != root || !reportsTo.Has(gunner, ship.Captain) ||
			!ecs.RelationOf[transform.AttachedTo](w).Has(gunner, person.Post) {
			t.Errorf("ship %d: gunner %v is %+v, at %+v", ship.Number, gunner, person, gun)
		}
		pose := func(e ecs.Entity) geom.Affine { return get[transform.Local](w, e).Matrix() }
		got, want := get[transform.WorldPose](w, gunner).Translation(), pose(root).Mul(pose(person.Post)).Mul(pose(gunner)).Translation()
		if got.Sub(want).Length() > 1e-9 {
			t.Errorf("ship %d: a gunner is at %v, want %v", ship.Number, got, want)
		}
		guns = append(guns, gun)
	}
	if person.Relief != ship.Captain {
		t.Errorf("ship %d: the watch does not come back to the captain", ship.Number)
	}
	return guns
}

func TestStepReturnsTheFailureOfASystem(t *testing.T) {
	f := start(t, Config{Ships: 2, Sectors: 2}, Options{Logger: slog.New(slog.DiscardHandler)}).fly(1)
	must(t, f.Host().Do(t.Context(), "1-0", func(w *ecs.World) error {
		schedule.Of(w).Add("mutiny").Run(func(schedule.Tick) { panic("all hands") })
		return nil
	}))
	err := f.Host().Step(t.Context())
	if failed, ok := errors.AsType[*ecs.Error](err); !ok || failed.System != "mutiny" {
		t.Errorf("got %v, want the failure of the system", err)
	}
	if c := f.fly(1).census(); c.Ships != 2 {
		t.Errorf("once the sector is reloaded: %+v", c)
	}
}
