package spatial_test

import (
	"fmt"
	"log"
	"math"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

type Monster struct{}

func Example() {
	w := ecs.NewWorld()
	hero := w.Spawn(transform.At(0, 0, 0), spatial.Sphere{Radius: 0.5})
	w.Spawn(transform.At(0, 4, 0), spatial.Sphere{Radius: 1}, Monster{})
	w.Spawn(transform.At(9, 0, 0), spatial.Sphere{Radius: 1}, Monster{})
	w.Spawn(transform.At(6, 0, 0), transform.Bounds{Box: geom.Box{Min: geom.XY(-1, -5), Max: geom.XY(1, 5)}}) // a wall

	index := spatial.Of(w)
	index.Update()
	space := index.Now()

	var buffer [16]spatial.Hit
	for _, hit := range space.Within(buffer[:0], geom.XY(0, 0), 5, spatial.With[Monster]()) {
		fmt.Println("a monster at a distance of", hit.Distance)
	}
	if hit, ok := space.Ray(geom.XY(0, 0), geom.XY(1, 0), 50, spatial.Except(hero)); ok {
		fmt.Println("the shot stops at", hit.Point)
	}
	// Output:
	// a monster at a distance of 3
	// the shot stops at {5 0 0}
}

func ExampleView_Nearest() {
	w := ecs.NewWorld()
	for x := range 100 {
		w.Spawn(transform.At(float64(x), 0, 0))
	}
	for _, hit := range spatial.Of(w).Now().Nearest(nil, geom.XY(41.75, 0), math.Inf(1), 3) {
		fmt.Println(hit.Point.X, hit.Distance)
	}
	// Output:
	// 42 0.25
	// 41 0.75
	// 43 1.25
}

func ExampleIndex_At() {
	w := ecs.NewWorld()
	systems := schedule.Of(w)
	systems.Load(spatial.Module(spatial.History(400 * time.Millisecond)))

	runner := w.Spawn(transform.At(10, 0, 0), spatial.Sphere{Radius: 0.25})
	locals := ecs.Of[transform.Local](w)
	systems.Add("run").Run(func(schedule.Tick) { locals.Mut(runner).Position.Y++ })
	for range 10 {
		if err := systems.Step(100 * time.Millisecond); err != nil {
			log.Fatal(err)
		}
	}

	index := spatial.Of(w)
	then := index.At(systems.Now().Time - 250*time.Millisecond)
	_, hitThen := then.Ray(geom.XY(0, 7.5), geom.XY(1, 0), 50)
	_, hitNow := index.Now().Ray(geom.XY(0, 7.5), geom.XY(1, 0), 50)
	fmt.Println(hitThen, hitNow)
	// Output: true false
}
