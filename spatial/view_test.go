package spatial_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

func cube(half float64) geom.Box {
	return geom.Box{Min: geom.Vec3{X: -half, Y: -half, Z: -half}, Max: geom.Vec3{X: half, Y: half, Z: half}}
}

func TestSearchesThatMakeNoSenseFindNothing(t *testing.T) {
	w := ecs.NewWorld()
	w.Spawn(transform.At(0, 0, 0))
	w.Spawn(transform.At(0, 0, 0), spatial.Sphere{Radius: inf})
	space, nan, east := spatial.Of(w).Now(), math.NaN(), geom.XY(1, 0)
	for _, c := range []struct {
		view spatial.View
		at   geom.Vec3
		size float64
	}{{space, geom.XY(nan, 0), 1}, {space, geom.XY(inf, 0), inf}, {space, east, nan}, {space, east, -1}, {spatial.View{}, east, 5}} {
		hits := c.view.Within(nil, c.at, c.size)
		hits = c.view.Nearest(hits, c.at, c.size, 3)
		hits = c.view.InBox(hits, geom.Box{Min: c.at, Max: c.at.Add(east.Scale(c.size))})
		if _, ok := c.view.Ray(c.at, east, c.size); ok || len(hits) > 0 {
			t.Errorf("at %v with size %v: found %v, and a ray hits: %v", c.at, c.size, hits, ok)
		}
	}
	for _, direction := range []geom.Vec3{{}, {X: nan}, {X: inf}} {
		if _, ok := space.Ray(east, direction, 1); ok {
			t.Errorf("a ray along %v hits", direction)
		}
	}
	expectHits(t, space.Nearest(nil, east, inf, 0))
	expectHits(t, space.Nearest(nil, east, inf, -1))
}

func TestAnExtentThatMakesNoSenseLeavesAPoint(t *testing.T) {
	w := ecs.NewWorld()
	for _, extent := range []any{
		spatial.Sphere{Radius: math.NaN()}, spatial.Sphere{Radius: -3},
		transform.Bounds{Box: geom.EmptyBox()}, transform.Bounds{Box: cube(math.NaN())},
	} {
		w.Spawn(transform.At(3, 0, 0), extent)
	}
	hits := everything(spatial.Of(w).Now())
	if len(hits) != 4 || slices.ContainsFunc(hits, func(h spatial.Hit) bool { return h.Distance != 3 }) {
		t.Errorf("found %v", hits)
	}
}

func TestHugeAndTinyDistancesAreExact(t *testing.T) {
	w := ecs.NewWorld()
	distances := []float64{0, 5e-324, 1e-200, 1, 1e200, 1e300, math.MaxFloat64}
	var all []ecs.Entity
	for _, x := range distances {
		all = append(all, w.Spawn(transform.At(x, 0, 0)))
	}
	space := spatial.Of(w).Now()
	for n, x := range distances {
		expectHits(t, space.Within(make([]spatial.Hit, 0, 16), geom.Vec3{}, x), all[:n+1]...)
		expectHits(t, space.Nearest(nil, geom.Vec3{}, x, math.MaxInt), all[:n+1]...)
		expectHits(t, space.InBox(nil, cube(x)), all[:n+1]...)
		expectHits(t, space.Nearest(nil, geom.XY(x, 0), inf, 1), all[n])
	}
	expectHits(t, space.InBox(nil, cube(inf)), all...)
}

func TestAnEndlessSlopeIsSolidOnOneSide(t *testing.T) {
	w := ecs.NewWorld()
	ground, pose := cube(inf), transform.At(0, 0, 0)
	ground.Max.Y, pose.Rotation = 0, geom.Heading(math.Pi/4)
	slope := w.Spawn(pose, transform.Bounds{Box: ground})
	space := spatial.Of(w).Now()
	hit, ok := space.Ray(geom.XY(1000, 1010), geom.XY(0, -1), inf)
	if !ok || math.Abs(hit.Distance-10) > 1e-9 || hit.Normal.Sub(geom.XY(-1, 1).Normalize()).Length() > 1e-9 {
		t.Errorf("the ray gives %+v, %v", hit, ok)
	}
	expectHits(t, space.Within(nil, geom.XY(1000, 1010), 7))
	expectHits(t, space.Within(nil, geom.XY(1000, 1010), 7.1), slope)
	expectHits(t, space.InBox(nil, geom.Box{Min: geom.XY(0, 10), Max: geom.XY(9, 20)}))
	expectHits(t, space.InBox(nil, geom.Box{Min: geom.XY(0, 10), Max: geom.XY(11, 20)}), slope)
	expectHits(t, space.InBox(nil, cube(inf)), slope)
}

func TestFlatShapesMeetInThePlane(t *testing.T) {
	w := ecs.NewWorld()
	wall := w.Spawn(transform.At(10, 0, 0), transform.Bounds{Box: geom.Box{Min: geom.XY(-1, -5), Max: geom.XY(1, 5)}})
	for degrees := range 360 {
		ecs.Of[transform.Local](w).Mut(wall).Rotation = geom.Heading(float64(degrees) * math.Pi / 180)
		spatial.Of(w).Update()
		space := spatial.Of(w).Now()
		if _, ok := space.Ray(geom.XY(0, 0.1), geom.XY(1, 0), 10); !ok {
			t.Errorf("at %d° the ray misses", degrees)
		}
		expectHits(t, space.InBox(nil, geom.Box{Min: geom.XY(10.5, 0), Max: geom.XY(20, 1)}), wall)
		expectHits(t, space.Within(nil, geom.XY(10.5, 0), 0), wall)
	}
}

func TestAShearedBoxIsHeldWhole(t *testing.T) {
	w := ecs.NewWorld()
	shear := geom.Affine{{1, 2, 0, 0}, {0, -1, 0, 0}, {0, 0.5, 1, 0}}
	e := w.Spawn(transform.At(0, 0, 0), transform.Offset{Affine: shear}, transform.Bounds{Box: cube(1)})
	for corner := range 8 {
		at := shear.Point(geom.Vec3{X: float64(corner&1*2 - 1), Y: float64(corner&2 - 1), Z: float64(corner&4/2 - 1)})
		expectHits(t, spatial.Of(w).Now().Within(nil, at, 1e-9), e)
	}
}

func TestTiesInACrowdGoToTheLowestIDs(t *testing.T) {
	w := ecs.NewWorld()
	var crowd []ecs.Entity
	for n := range 3000 {
		crowd = append(crowd, w.Spawn(transform.At(5, 5, 0), spatial.Sphere{Radius: float64(n % 2)}))
	}
	space := spatial.Of(w).Now()
	check(t, w.Destroy(crowd[0]))
	check(t, w.Destroy(crowd[1]))
	expectHits(t, space.Within(nil, geom.XY(5, 5), 0), crowd[2:]...)
	expectHits(t, space.Nearest(nil, geom.XY(5, 5), inf, 3), crowd[2:5]...)
	if hit, _ := space.Ray(geom.XY(0, 5), geom.XY(1, 0), 4); hit.Entity != crowd[3] {
		t.Errorf("the ray gives %+v", hit)
	}
}

type Name string

func (n Name) String() string { return string(n) }

func TestFiltersKnowEveryKindOfType(t *testing.T) {
	type Unknown struct{}
	w := ecs.NewWorld()
	ecs.Implement[fmt.Stringer, Name](w)
	plain, named, child := w.Spawn(transform.At(0, 0, 0)), w.Spawn(transform.At(0, 0, 0), Name("Ada")), w.Spawn(transform.At(0, 0, 0))
	check(t, ecs.RelationOf[ecs.ChildOf](w).Add(child, plain))
	space := spatial.Of(w).Now()
	expectHits(t, everything(space, spatial.With[fmt.Stringer]()), named)
	expectHits(t, everything(space, spatial.With[ecs.ChildOf]()), child)
	expectHits(t, everything(space, spatial.With[Unknown]()))
	expectHits(t, everything(space, spatial.Without[Unknown](), spatial.Except(0)), plain, named, child)
	expectHits(t, everything(space, append(make([]spatial.Filter, 20), spatial.Without[Name](), spatial.Except(child))...), plain)
}

// circling returns a world of points, spheres and boxes that move in every tick.
func circling(t *testing.T, history time.Duration) (*ecs.World, func(int)) {
	w, step := scheduled(t, spatial.History(history))
	var all []ecs.Entity
	for n := range 90 {
		extent := []any{Stunned{}, spatial.Sphere{Radius: 1}, transform.Bounds{Box: cube(1)}}[n%3]
		all = append(all, w.Spawn(transform.At(0, 0, 0), Monster{}, extent))
	}
	locals := ecs.Of[transform.Local](w)
	schedule.Of(w).Add("circle").Run(func(now schedule.Tick) {
		for n, e := range all {
			local := locals.Mut(e)
			local.Rotation = geom.Heading(float64(now.Number%8) * math.Pi / 4)
			local.Position = geom.XY(float64(n%10*3), float64(n/10*3)).Add(local.Rotation.Rotate(geom.XY(1, 0)))
		}
	})
	step(40)
	return w, step
}

func TestTheSameCallsGiveTheSameOrder(t *testing.T) {
	a, _ := circling(t, 5*tick)
	b, _ := circling(t, 5*tick)
	first, second := everything(spatial.Of(a).At(38*tick)), everything(spatial.Of(b).At(38*tick))
	if len(first) != 90 || !slices.Equal(first, second) {
		t.Errorf("%v\ndiffers from\n%v", first, second)
	}
}

func TestSearchesAndSteadyUpdatesAllocateNothing(t *testing.T) {
	w, step := circling(t, 5*tick)
	_, stepWithoutHistory := circling(t, 0)
	for _, view := range []spatial.View{spatial.Of(w).Now(), spatial.Of(w).At(38*tick - tick/2)} {
		allocations := testing.AllocsPerRun(5, func() {
			var buffer [100]spatial.Hit
			_, hit := view.Ray(geom.XY(-5, -5), geom.XY(1, 1), inf, spatial.With[Monster](), spatial.Except(1))
			if !hit || len(view.Within(buffer[:0], geom.XY(9, 9), 8, spatial.With[Monster](), spatial.Without[Name]())) == 0 ||
				len(view.Nearest(buffer[:0], geom.XY(9, 9), inf, 20, spatial.Without[Stunned]())) == 0 ||
				len(view.InBox(buffer[:0], cube(12), spatial.With[Monster]())) == 0 {
				t.Error("a search has found nothing")
			}
		})
		if allocations != 0 {
			t.Errorf("the searches allocate %v times", allocations)
		}
	}
	if allocations := testing.AllocsPerRun(20, func() {
		step(1)
		stepWithoutHistory(1)
	}); allocations != 0 {
		t.Errorf("a tick allocates %v times", allocations)
	}
}
