// Drive runs a car in one world, moves it to another at speed, and prints where it is
// and what each world's Box2D holds.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/physics"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

func main() {
	if err := run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "drive:", err)
		os.Exit(1)
	}
}

func run(out io.Writer) error {
	town, desert := ecs.NewWorld(), ecs.NewWorld()
	for _, w := range []*ecs.World{town, desert} {
		schedule.Of(w).Load(physics.Module(physics.Vec2{Y: -10}))
		if _, err := physics.SpawnRoad(w); err != nil {
			return err
		}
	}
	drive := func(where string, w *ecs.World, car ecs.Entity) error {
		report(out, where, w, car)
		for range 180 {
			if err := errors.Join(schedule.Of(town).Step(time.Second/60), schedule.Of(desert).Step(time.Second/60)); err != nil {
				return err
			}
		}
		report(out, where, w, car)
		inTown, _ := ecs.ResourceOf[physics.Census](town).Get()
		inDesert, _ := ecs.ResourceOf[physics.Census](desert).Get()
		fmt.Fprintf(out, "Box2D holds %+v in town and %+v in the desert\n", inTown, inDesert)
		return nil
	}

	car, err := physics.SpawnCar(town, 0, 5)
	if err != nil {
		return err
	}
	if err := drive("town", town, car); err != nil {
		return err
	}
	moved, err := snapshot.Move(town, desert, []ecs.Entity{car})
	if err != nil {
		return err
	}
	return drive("desert", desert, moved.Entity(car))
}

func report(out io.Writer, where string, w *ecs.World, car ecs.Entity) {
	body, _ := ecs.Of[physics.Body](w).Get(car)
	state := body.State()
	fmt.Fprintf(out, "%s: at %.0f m, doing %.1f m/s\n", where, state.Position.X, state.Def.Velocity.X)
}
