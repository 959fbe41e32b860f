package fleet

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"
	"testing/fstest"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/transform"
)

// The built-in ship has a root, a captain, and each turret with its barrel and gunner.
const turretsPerShip, builtInEntities = 3, 11

// loadModel returns three nodes that use every component that a scene can have.
func loadModel(t *testing.T) *scene.Scene {
	t.Helper()
	model, err := scene.Load(fstest.MapFS{"m": {Data: []byte(`{"asset":{"version":"2.0"},
		"nodes":[{"name":"hull","mesh":0,"children":[2,1]},{"extras":{"hp":3},"translation":[1,2,3]},
			{"matrix":[1,0,0,0, 0.5,1,0,0, 0,0,1,0, 0,0,0,1]}],
		"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],
		"accessors":[{"type":"VEC3","componentType":5126,"count":3,"min":[0,0,0],"max":[1,1,1]}]}`)}}, "m")
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func flown(t *testing.T, config Config, ticks int) *Fleet {
	t.Helper()
	f, err := New(t.Context(), config)
	for ; err == nil && ticks > 0; ticks-- {
		err = f.Step()
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestShipsAndEntitiesAreConserved(t *testing.T) {
	for each, model := range map[int]*scene.Scene{builtInEntities: nil, 4: loadModel(t)} {
		// With 49 sectors, most first meet a ship when one arrives.
		for _, sectors := range []int{1, 2, 3, 4, 7, 12, 49} {
			t.Run(fmt.Sprintf("%d entities, %d sectors", each, sectors), func(t *testing.T) {
				const ships = 10
				f := flown(t, Config{Ships: ships, Sectors: sectors, Model: model}, 0)
				for range 600 {
					if err := f.Step(); err != nil {
						t.Fatal(err)
					}
					if c := f.Census(); c.Ships != ships || c.Entities != ships*each {
						t.Fatalf("census %+v", c)
					}
				}
				if got := f.Census().Handoffs; sectors == 1 && got != 0 || sectors > 1 && got < ships {
					t.Errorf("%d handoffs", got)
				}
				if got := len(places(f)); got != ships {
					t.Errorf("%d distinct ships", got)
				}
			})
		}
	}
}

type course struct{ position, velocity geom.Vec3 }

// places returns each ship's world pose on the whole grid, by number.
func places(f *Fleet) map[int]course {
	all := map[int]course{}
	for i, s := range f.sectors {
		corner := geom.XY(float64(i%f.grid.columns), float64(i/f.grid.columns)).Scale(sectorSize)
		for _, root := range s.rootsByNumber() {
			id, _ := s.ship.Get(root)
			pose, _ := ecs.Of[transform.WorldPose](s.world).Get(root)
			v, _ := ecs.Of[velocity](s.world).Get(root)
			all[id.Number] = course{corner.Add(pose.Translation()), v.Vec3}
		}
	}
	return all
}

func TestShipsFlyStraightRoundTheGrid(t *testing.T) {
	for sectors, shape := range map[int]grid{1: {1, 1}, 5: {5, 1}, 12: {4, 3}} {
		config := Config{Ships: 30, Sectors: sectors}
		start, end := places(flown(t, config, 0)), places(flown(t, config, 10*TickRate))
		size := geom.XY(float64(shape.columns), float64(shape.rows)).Scale(sectorSize)
		for number, c := range start {
			free := c.position.Add(c.velocity.Scale(10))
			want := geom.XY(free.X-math.Floor(free.X/size.X)*size.X, free.Y-math.Floor(free.Y/size.Y)*size.Y)
			if got := end[number].position; got.Sub(want).Length() > 1e-6 {
				t.Errorf("%d sectors: ship %d is at %v, want %v", sectors, number, got, want)
			}
		}
	}
}

func TestReferencesSurviveCrossings(t *testing.T) {
	f := flown(t, Config{Ships: 30, Sectors: 4}, 600)
	if c := f.Census(); c.Handoffs < 2*c.Ships {
		t.Fatalf("too few crossings: %+v", c)
	}
	for _, s := range f.sectors {
		for _, root := range s.rootsByNumber() {
			checkCrew(t, s, root)
		}
	}
}

// checkCrew follows the ring of reliefs from the captain, past every gunner.
func checkCrew(t *testing.T, s *sector, root ecs.Entity) {
	t.Helper()
	id, _ := s.ship.Get(root)
	person, _ := s.crew.Get(id.Captain)
	if person.Post != root || s.reportsTo.SourceCount(id.Captain) != turretsPerShip {
		t.Fatalf("ship %d has lost its captain: %+v", id.Number, person)
	}
	poses := ecs.Of[transform.WorldPose](s.world)
	for range turretsPerShip {
		gunner := person.Relief
		person, _ = s.crew.Get(gunner)
		gun, _ := s.turret.Get(person.Post)
		owner, _ := s.world.Parent(gunner)
		if gun.Gunner != gunner || owner != root || !s.reportsTo.Has(gunner, id.Captain) || !s.attachedTo.Has(gunner, person.Post) {
			t.Fatalf("ship %d: gunner %v is %+v, at %+v", id.Number, gunner, person, gun)
		}
		if want := math.Mod(gun.Rate*person.Skill*10, 2*math.Pi); math.Abs(gun.Angle-want) > 1e-9 {
			t.Errorf("ship %d: a turret is at %v, want %v", id.Number, gun.Angle, want)
		}
		hull, _ := s.local.Get(root)
		mount, _ := s.local.Get(person.Post)
		seat, _ := s.local.Get(gunner)
		got, _ := poses.Get(gunner)
		if want := hull.Matrix().Mul(mount.Matrix()).Mul(seat.Matrix()); got.Translation().Sub(want.Translation()).Length() > 1e-9 {
			t.Errorf("ship %d: a gunner is at %v, want %v", id.Number, got.Translation(), want.Translation())
		}
	}
	if person.Relief != id.Captain {
		t.Errorf("ship %d: the watch does not come back to the captain", id.Number)
	}
}

func TestNewRefuses(t *testing.T) {
	for _, config := range []Config{{}, {Sectors: -1}, {Sectors: MaxSectors + 1}, {Sectors: 1, Ships: -1}} {
		if _, err := New(t.Context(), config); err == nil {
			t.Errorf("%+v was accepted", config)
		}
	}
	if _, err := New(t.Context(), Config{Sectors: 1, Ships: math.MaxInt}); !errors.Is(err, ecs.ErrEntityLimit) {
		t.Errorf("too many ships: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(ctx, Config{Sectors: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context: %v", err)
	}
}
