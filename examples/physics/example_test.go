package physics_test

import (
	"fmt"
	"log"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/physics"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

// A moving car changes worlds, by a call that knows nothing of physics.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	town, desert := ecs.NewWorld(), ecs.NewWorld()
	for _, w := range []*ecs.World{town, desert} {
		schedule.Of(w).Load(physics.Module(physics.Vec2{Y: -10}))
		_, err := physics.SpawnRoad(w)
		check(err)
	}
	car, err := physics.SpawnCar(town, 0, 5)
	check(err)
	for range 180 {
		check(schedule.Of(town).Step(time.Second / 60))
	}
	before, _ := ecs.Of[physics.Body](town).Get(car)
	fmt.Printf("leaves at %.1f m/s\n", before.State().Def.Velocity.X)

	moved, err := snapshot.Move(town, desert, []ecs.Entity{car})
	check(err)

	after, _ := ecs.Of[physics.Body](desert).Get(moved.Entity(car))
	fmt.Printf("arrives at %.1f m/s\n", after.State().Def.Velocity.X)
	fmt.Println("old body live:", before.Live(), "new body live:", after.Live())
	// Output:
	// leaves at 5.0 m/s
	// arrives at 5.0 m/s
	// old body live: false new body live: true
}

func ExampleNewBody() {
	w := ecs.NewWorld()
	schedule.Of(w).Load(physics.Module(physics.Vec2{Y: -10}))
	ball, err := physics.NewBody(physics.BodyDef{
		Kind:   physics.Dynamic,
		Shapes: []physics.Shape{{Radius: 0.5, Density: 1}},
	})
	if err != nil {
		log.Fatal(err)
	}
	e := w.Spawn(transform.At(0, 20, 0), ball)
	for range 60 {
		if err := schedule.Of(w).Step(time.Second / 60); err != nil {
			log.Fatal(err)
		}
	}
	pose, _ := ecs.Of[transform.Local](w).Get(e)
	fmt.Printf("%.0f m up after a second\n", pose.Position.Y)
	// Output: 15 m up after a second
}
