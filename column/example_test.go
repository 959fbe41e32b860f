package column_test

import (
	"fmt"

	"github.com/orrery/orrery/column"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
)

type Position struct{ X, Y, Z float64 }

type Velocity struct{ geom.Vec3 }

func Example() {
	w := ecs.NewWorld()
	ball := w.Spawn(Position{Y: 10}, Velocity{geom.Vec3{X: 4}})
	const dt = 0.5
	gravity := geom.Vec3{Y: -8}

	moving := ecs.NewQuery2[Position, Velocity](w)
	for _, chunk := range moving.Chunks() {
		positions, velocities := chunk.Get()
		column.Add(velocities, Velocity{gravity.Scale(dt)})
		column.Scale(velocities, 0.75) // drag
		column.AddScaled(positions, velocities, dt)
	}

	fmt.Println(ecs.Of[Position](w).Get(ball))
	// Output: {1.5 8.5 0} true
}

func ExampleAddScaled() {
	type Point struct{ X, Y float32 }
	points := []Point{{0, 0}, {1, 1}}
	offsets := [][2]float32{{1, 2}, {3, 4}}
	column.AddScaled(points, offsets, -1)
	fmt.Println(points)
	// Output: [{-1 -2} {-2 -3}]
}
