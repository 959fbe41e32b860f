package fleet

import (
	"context"
	"log/slog"
	"testing"
	"testing/fstest"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/transform"
)

// The built-in ship has a root, a captain, and each turret with its barrel and gunner.
const turretsPerShip, builtInEntities = 3, 11

// loadModel returns three nodes that use every component that a scene can have.
func loadModel(t *testing.T) *scene.Scene {
	t.Helper()
	model, err := scene.ReadFile(fstest.MapFS{"m": {Data: []byte(`{"asset":{"version":"2.0"},
		"nodes":[{"name":"hull","mesh":0,"children":[2,1]},{"extras":{"hp":3},"translation":[1,2,3]},
			{"matrix":[1,0,0,0, 0.5,1,0,0, 0,0,1,0, 0,0,0,1]}],
		"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],
		"accessors":[{"type":"VEC3","componentType":5126,"count":3,"min":[0,0,0],"max":[1,1,1]}]}`)}}, "m")
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testFleet is a manual fleet whose failures end a test.
type testFleet struct {
	*Fleet
	t        *testing.T
	commands uint64
}

// complaints fails a test if the host logs anything.
type complaints struct{ t *testing.T }

func (c complaints) Write(line []byte) (int, error) {
	c.t.Errorf("the host logged %s", line)
	return len(line), nil
}

func start(t *testing.T, config Config, options Options) *testFleet {
	t.Helper()
	if options.Manual = true; options.Logger == nil {
		options.Logger = slog.New(slog.NewTextHandler(complaints{t}, nil))
	}
	f, err := Start(t.Context(), config, options)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close(context.Background())) })
	return &testFleet{Fleet: f, t: t}
}

func flown(t *testing.T, config Config, ticks int) *testFleet {
	t.Helper()
	return start(t, config, Options{}).fly(ticks)
}

// fly steps the fleet and lets it settle.
func (f *testFleet) fly(ticks int) *testFleet {
	f.t.Helper()
	for range ticks {
		must(f.t, f.Host().Step(f.t.Context()))
	}
	must(f.t, f.Halt(f.t.Context()))
	return f
}

func (f *testFleet) census() Census {
	f.t.Helper()
	c, err := f.Census(f.t.Context())
	must(f.t, err)
	return c
}

func (f *testFleet) give(player string, payload any) game.Result {
	f.t.Helper()
	f.commands++
	result, err := f.Submit(f.t.Context(), host.Command{Player: game.Player{ID: player}, ID: f.commands, Payload: payload})
	must(f.t, err)
	return result
}

// eachShip calls visit on the sectors' goroutines, where it must not end the test.
func (f *testFleet) eachShip(visit func(w *ecs.World, root ecs.Entity)) {
	f.t.Helper()
	for index := range f.Grid().Len() {
		must(f.t, f.Host().Do(f.t.Context(), f.Grid().Place(index).Name(), func(w *ecs.World) error {
			transform.Of(w).Propagate()
			for root := range ecs.NewQuery(w, ecs.With[shared.Ship]()).All() {
				visit(w, root)
			}
			return nil
		}))
	}
}

func get[T any](w *ecs.World, e ecs.Entity) T {
	value, _ := ecs.Of[T](w).Get(e)
	return value
}

// course is a ship on the map of the whole grid.
type course struct {
	position, velocity geom.Vec3
	crossings          int
}

// courses returns the ships by number, having checked that each is there once, inside its sector.
func (f *testFleet) courses() map[int]course {
	f.t.Helper()
	all := map[int]course{}
	f.eachShip(func(w *ecs.World, root ecs.Entity) {
		ship, position := get[shared.Ship](w, root), get[transform.WorldPose](w, root).Translation()
		place, _ := ecs.ResourceOf[shared.Place](w).Get()
		if _, twice := all[ship.Number]; twice || !place.Contains(position) {
			f.t.Errorf("ship %d is at %v in %s; seen before: %v", ship.Number, position, place.Name(), twice)
		}
		all[ship.Number] = course{position, get[shared.Velocity](w, root).Vec3, ship.Crossings}
	})
	return all
}
