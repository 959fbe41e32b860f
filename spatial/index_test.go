package spatial_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

const tick = 20 * time.Millisecond

var inf = math.Inf(1)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scheduled returns a world with the module, and a function that runs some ticks.
func scheduled(t *testing.T, options ...spatial.Option) (*ecs.World, func(ticks int)) {
	w := ecs.NewWorld(ecs.OnError(func(err error) { t.Error(err) }))
	schedule.Of(w).Load(spatial.Module(options...))
	return w, func(ticks int) {
		for range ticks {
			check(t, schedule.Of(w).Step(tick))
		}
	}
}

// expectHits compares the entities of some hits, in any order.
func expectHits(t *testing.T, hits []spatial.Hit, want ...ecs.Entity) {
	t.Helper()
	var got []ecs.Entity
	for _, hit := range hits {
		got = append(got, hit.Entity)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("found %v, want %v", got, want)
	}
}

func everything(view spatial.View, filters ...spatial.Filter) []spatial.Hit {
	return view.Within(nil, geom.Vec3{}, inf, filters...)
}

func TestWhatIsAttachedFollowsItsParent(t *testing.T) {
	w := ecs.NewWorld()
	ship, turret := w.Spawn(transform.At(0, 0, 0)), w.Spawn(transform.At(2, 0, 0))
	check(t, transform.Of(w).Attach(turret, ship, transform.KeepLocal))
	space := spatial.Of(w).Now()
	*ecs.Of[transform.Local](w).Mut(ship) = transform.Local{Position: geom.XY(50, 0), Rotation: geom.Heading(math.Pi / 2), Scale: geom.Vec3{X: 2, Y: 2, Z: 2}}
	expectHits(t, space.Within(nil, geom.XY(2, 0), 0), turret)
	spatial.Of(w).Update()
	expectHits(t, space.Within(nil, geom.XY(50, 4), 0.001), turret)
}

func TestWhatHasGoneIsNotFoundEvenBeforeAnUpdate(t *testing.T) {
	w, step := scheduled(t, spatial.History(time.Second))
	other, stepOther := scheduled(t)
	spawn := func() ecs.Entity { return w.Spawn(transform.At(1, 0, 0), spatial.Sphere{Radius: 1}) }
	stays, destroyed, moved, unposed := spawn(), spawn(), spawn(), spawn()
	step(3)
	check(t, w.Destroy(destroyed))
	_, err := snapshot.Move(w, other, []ecs.Entity{moved})
	check(t, err)
	check(t, ecs.Of[transform.Local](w).Remove(unposed))
	w.Spawn() // takes a freed slot
	expectHits(t, everything(spatial.Of(w).Now()), stays)
	expectHits(t, everything(spatial.Of(w).At(tick)), stays)
	stepOther(1)
	if _, ok := spatial.Of(other).Now().Ray(geom.XY(1, 5), geom.XY(0, -1), 5); !ok {
		t.Error("the entity is not found in the world that it has moved to")
	}
	check(t, w.Clear())
	expectHits(t, everything(spatial.Of(w).At(tick)))
}

func TestTheFirstTickAfterALoadFindsEverything(t *testing.T) {
	w, step := scheduled(t)
	e := w.Spawn(transform.At(7, 0, 0), spatial.Sphere{Radius: 1})
	step(10)
	file, err := save.Capture(w)
	check(t, err)

	loaded, step := scheduled(t, spatial.History(time.Second))
	_, err = file.Load(loaded)
	check(t, err)
	var now, before []spatial.Hit
	schedule.Of(loaded).Add("search").Run(func(schedule.Tick) {
		now = spatial.Of(loaded).Now().Within(nil, geom.XY(8, 0), 0)
		before = spatial.Of(loaded).At(5*tick).Within(nil, geom.XY(8, 0), 0)
	})
	step(1)
	expectHits(t, now, e)
	expectHits(t, before, e)
}

func TestWhatAHookSpawnsAfterThePassIsNotFoundAtTheOrigin(t *testing.T) {
	w := ecs.NewWorld()
	index, e := spatial.Of(w), w.Spawn(transform.At(5, 0, 0))
	var late ecs.Entity
	ecs.Of[transform.WorldPose](w).OnSet(func(ecs.Entity, *transform.WorldPose) {
		if late == 0 {
			late = w.Spawn(transform.At(9, 0, 0))
		}
	})
	index.Update()
	expectHits(t, everything(index.Now()), e)
	index.Update()
	expectHits(t, index.Now().Within(nil, geom.XY(9, 0), 0), late)
}

func TestAnIdleWorldStaysIdle(t *testing.T) {
	w, step := scheduled(t, spatial.History(time.Second))
	w.Spawn(transform.At(1, 0, 0))
	step(2)
	if !schedule.Of(w).Idle() {
		t.Error("the module keeps the world ticking")
	}
}

func TestWorkersOfAParallelLoopMaySearch(t *testing.T) {
	type Neighbours struct{ Now, Before int }
	w, step := scheduled(t, spatial.History(time.Second))
	for x := range 200 {
		w.Spawn(transform.At(float64(x), 0, 0), Neighbours{}, Monster{})
	}
	step(1)
	query := ecs.NewQuery2[transform.Local, Neighbours](w)
	schedule.Of(w).Add("count").Run(func(now schedule.Tick) {
		ecs.Parallel(query, 4, func(_ *ecs.Worker, e ecs.Entity, row ecs.Row2[transform.Local, Neighbours]) {
			local, neighbours := row.Get()
			var buffer [4]spatial.Hit
			index := spatial.Of(w)
			neighbours.Now = len(index.Now().Within(buffer[:0], local.Position, 1, spatial.With[Monster](), spatial.Except(e)))
			neighbours.Before = len(index.At(now.Time-2*tick).Within(buffer[:0], local.Position, 1.5))
			local.Position.Y += 1.5
		})
	})
	step(3)
	middle := spatial.Of(w).Now().Nearest(nil, geom.XY(100, 4.5), 0, 1)
	if got, _ := ecs.Of[Neighbours](w).Get(middle[0].Entity); got != (Neighbours{Now: 2, Before: 1}) {
		t.Errorf("got %+v", got)
	}
}
